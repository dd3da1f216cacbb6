# What contexts, queues, events, programs and kernels share: a checked handle of the C library, in the
# field `_handle`, and an OpenCL object behind it.

abstract type Object end

# Gives ccall an object's usmcl handle, and has it keep the object alive for the call.
struct Own{T<:Object}
    object::T
end

usmcl_handle(object::Object) = getfield(object, :_handle)
usmcl_handle(::Nothing) = C_NULL

Base.cconvert(::Type{Ptr{Cvoid}}, own::Own) = own
Base.unsafe_convert(::Type{Ptr{Cvoid}}, own::Own) = usmcl_handle(own.object)

# The library ignores a handle that was already released, so this needs no state.
release_quietly(object::Object) = Native.usmcl_handle_release_quiet(Own(object))

managed(object::Object) = finalizer(release_quietly, object)

"""
    USMCL.release(object)

Release a context, queue, event or program now, instead of when it is collected. It never waits: queued
commands still run, and what was made from the object stays valid.
"""
function release end

raw_handle(object::Object, which::Int) = result(Native.usmcl_handle_raw, C_NULL, Own(object), which)
raw_handle(object::Object) = raw_handle(object, raw_type(object))

Base.getproperty(object::Object, name::Symbol) =
    name === :handle ? raw_handle(object) : getfield(object, name)
Base.propertynames(::Object) = (:handle,)

# A user's own ccall gets the OpenCL object.
Base.cconvert(::Type{Ptr{Cvoid}}, object::Object) = object
Base.unsafe_convert(::Type{Ptr{Cvoid}}, object::Object) = raw_handle(object)

# A second object with the same handle would lose it when the first is collected.
Base.deepcopy_internal(object::Object, ::IdDict) = object

Serialization.serialize(::Serialization.AbstractSerializer, object::Object) =
    refuse(Native.USMCL_ERROR_TYPE, typeof(object), " cannot be serialized; make one where it is needed")

Base.broadcastable(object::Object) = Ref(object)
Base.show(io::IO, object::Object) = print(io, typeof(object), "()")
