# Extension functions by name. This describes Julia values; the library checks and converts them.

include("khronos.jl")

"""
    ctx.ext

Every OpenCL extension function and constant, as properties: `ctx.ext.clMemFreeINTEL(ctx, p)`. Reading a
function that the device lacks is an error, and `hasproperty` says whether it has one.
"""
struct Extensions
    context::Context
end

"An extension function that a context's device has. It has an `extension`, and an `address` for `ccall`."
struct ExtensionFunction <: Function
    context::Context
    text::String
    address::Ptr{Cvoid}
    info::Native.usmcl_function_info
end

function ExtensionFunction(ctx::Context, text::String)
    '\0' in text && refuse(Native.USMCL_ERROR_VALUE, repr(text), " holds a NUL character")
    return ExtensionFunction(ctx, text, result(Native.usmcl_function_address, C_NULL, Own(ctx), text),
                             result(Native.usmcl_function_describe, Native.usmcl_function_info(), text))
end

"""
    USMCL.declare(ctx.ext, extension, prototype)

An extension function that usmcl's headers lack, from its extension's name and its C prototype.
"""
declare(ext::Extensions, extension::AbstractString, prototype::AbstractString) =
    ExtensionFunction(getfield(ext, :context), "$extension: $prototype")

function Base.getproperty(ext::Extensions, name::Symbol)
    startswith(String(name), "CL_") || return ExtensionFunction(getfield(ext, :context), String(name))
    return get(Khronos.CONSTANTS, name) do
        refuse(Native.USMCL_ERROR_NOT_FOUND, "the extensions have no constant named ", name)
    end
end

function Base.propertynames(::Extensions)
    names, count = Ref{Ptr{Cstring}}(), Ref{Csize_t}()
    check(Native.usmcl_function_names(names, count))
    return [Symbol.(read_strings(names[], count[])); sort!(collect(keys(Khronos.CONSTANTS)))]
end

Base.hasproperty(ext::Extensions, name::Symbol) =
    haskey(Khronos.CONSTANTS, name) ||
    Native.usmcl_function_address(Own(getfield(ext, :context)), name, Ref(C_NULL)) == Native.USMCL_SUCCESS

Base.propertynames(::ExtensionFunction) = (:address, :extension)
Base.getproperty(f::ExtensionFunction, name::Symbol) =
    name === :extension ? unsafe_string(f.info.extension) : getfield(f, name)

Base.show(io::IO, ext::Extensions) = print(io, getfield(ext, :context), ".ext")
Base.show(io::IO, f::ExtensionFunction) = print(io, unsafe_string(f.info.prototype))
Base.show(io::IO, ::MIME"text/plain", f::ExtensionFunction) = print(io, documentation(f))
Base.Docs.getdoc(f::ExtensionFunction, _...) = Text(documentation(f))

documentation(f::ExtensionFunction) =
    string(unsafe_string(f.info.prototype), "\n\nFrom ", unsafe_string(f.info.extension), ".",
           f.info.is_query == 0 ? "" : " Leave the last three arguments out to get the value.")

# ---- Arguments. `kept` receives what must stay alive during the call. ----

const Listed = Union{Tuple,Pair,AbstractArray,AbstractDict}

# Only plain numbers have a type that is worth checking.
span(address::Ptr, bytes::Integer, ::Type{T}) where {T} =
    describe(Native.USMCL_ARG_BYTES, T <: Primitive && T !== UInt8 ? type_code(T) : 0, bytes,
             UInt64(address))

extension_item(object::Object) = describe(Native.USMCL_ARG_HANDLE, 0, 0, UInt64(usmcl_handle(object)))
extension_item(a::USMArray) = span(pointer(a), sizeof(a), eltype(a))
extension_item(f::Base.CFunction) = describe(f.ptr)
function extension_item(value)
    argument = describe(value isa Union{Real,Enum,Ptr,Nothing} ? prepare(value) : missing)
    is_passable(argument) && return argument
    value isa Integer && refuse(Native.USMCL_ERROR_VALUE, "got ", complaint(value))
    refuse(Native.USMCL_ERROR_TYPE, "a ", typeof(value), " cannot be passed here")
end

flatten!(items, value) = push!(items, extension_item(value))
flatten!(items, a::USMArray) = push!(items, extension_item(a))
flatten!(items, list::Listed) = foldl(flatten!, list; init = items)

extension_argument(value, parameter, kept) = extension_item(value)
extension_argument(a::USMArray, parameter, kept) = extension_item(a)

function extension_argument(list::Listed, parameter, kept)
    # A typed input is converted. Anything else that lies in memory goes as it is, and may be written.
    is_typed_input = parameter.size > 0 && parameter.qualifiers & Native.USMCL_QUALIFIER_CONST != 0
    if !is_typed_input && list isa StridedArray && isbitstype(eltype(list)) && !(eltype(list) <: Pair)
        strides(list) == Base.size_to_strides(1, size(list)...) ||
            refuse(Native.USMCL_ERROR_VALUE, "the array is not contiguous")
        return span(pointer(list), length(list) * Base.elsize(list), eltype(list))
    end
    items = flatten!(Native.usmcl_arg[], list)
    push!(kept, items)
    return describe(Native.USMCL_ARG_LIST, 0, sizeof(items), UInt64(pointer(items)))
end

function extension_argument(place::Base.RefValue{T}, parameter, kept) where {T}
    isbitstype(T) || refuse(Native.USMCL_ERROR_TYPE, "a Ref needs an isbits type, not ", T)
    return span(pointer_from_objref(place), sizeof(T), T)
end

function extension_argument(text::AbstractString, parameter, kept)
    bytes = push!(Vector{UInt8}(String(text)), 0)
    push!(kept, bytes)
    return span(pointer(bytes), length(bytes), UInt8)
end

# A Device has no handle, so the context's stands for it.
own_device(ctx::Context, value) = value
own_device(ctx::Context, device::Device) =
    device.index == ctx.device.index ? ctx :
    refuse(Native.USMCL_ERROR_VALUE, repr(device.name), " is not this context's device")

function extension_argument(f::ExtensionFunction, index::Int, value, kept)
    # The library refuses any extra arguments by their count.
    index > f.info.parameter_count && return describe(C_NULL)
    parameter = result(Native.usmcl_function_parameter, Native.usmcl_parameter_info(), f.text, index - 1)
    try
        return extension_argument(own_device(f.context, value), parameter, kept)
    catch failure
        failure isa Error || rethrow()
        refuse(failure.status, unsafe_string(f.info.name), ", argument ", index, " (",
               unsafe_string(parameter.type_name), " ", unsafe_string(parameter.name), "): ",
               failure.message)
    end
end

# ---- The call ----

function query_value(bytes::Vector{UInt8}, type::UInt32, ::Nothing)
    type == Native.USMCL_TYPE_UINT32 && return only(reinterpret(UInt32, bytes))
    type == Native.USMCL_TYPE_UINT64 && return only(reinterpret(UInt64, bytes))
    return bytes
end

function query_value(bytes::Vector{UInt8}, ::UInt32, ::Type{T}) where {T}
    isbitstype(T) && sizeof(T) > 0 && length(bytes) % sizeof(T) == 0 ||
        refuse(Native.USMCL_ERROR_VALUE, "cannot read the value's ", length(bytes), " bytes as ", T)
    return collect(reinterpret(T, bytes))
end

function (f::ExtensionFunction)(@nospecialize(values...); eltype::Union{Type,Nothing} = nothing)
    eltype === nothing || (f.info.is_query != 0 && length(values) < f.info.parameter_count) ||
        refuse(Native.USMCL_ERROR_TYPE, "eltype is only for a query that returns its value")
    kept, output = Any[values], Ref(Native.usmcl_arg())
    GC.@preserve kept begin
        arguments = Native.usmcl_arg[extension_argument(f, index, value, kept)
                                     for (index, value) in enumerate(values)]
        check(Native.usmcl_function_call(Own(f.context), f.text, arguments, length(arguments), output))
    end
    returned = output[]
    if returned.form == Native.USMCL_ARG_BYTES
        # The bytes belong to the thread, so they are copied before anything can yield.
        bytes = copy(unsafe_wrap(Array, Ptr{UInt8}(returned.value.pointer), returned.size))
        return query_value(bytes, returned.type, eltype)
    end
    returned.form == Native.USMCL_ARG_POINTER && return returned.value.pointer
    returned.form == Native.USMCL_ARG_INT && return returned.value.integer
    returned.form == Native.USMCL_ARG_UINT && return returned.value.natural
    returned.form == Native.USMCL_ARG_FLOAT && return returned.value.real
    return nothing
end
