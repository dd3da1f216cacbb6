# Describes Julia values as usmcl_args. The library checks and converts them.

"""
    USMCL.Local(bytes)
    USMCL.Local(T, count)

The argument for a kernel's `local` pointer: that much local memory for each work-group.
"""
struct Local
    bytes::UInt64
    Local(bytes::Integer) = new(natural(UInt64, bytes, "the size of local memory"))
end

Local(::Type{T}, count::Integer) where {T} = Local(widemul(Base.elsize(Array{T}), count))

const Signed64 = Union{Int8,Int16,Int32,Int64}
const Unsigned64 = Union{Bool,UInt8,UInt16,UInt32,UInt64}
const Primitive = Union{Signed64,Unsigned64,Float16,Float32,Float64}

# A tuple, a complex number or another struct of several numbers of one type counts as a row of them.
Base.@assume_effects :foldable function type_code(::Type{T}) where {T}
    parts = isbitstype(T) ? fieldtypes(T) : ()
    is_row = length(parts) > 1 && parts[1] <: Primitive && all(==(parts[1]), parts)
    return is_row ? type_code(parts[1]) : Native.USMCL_TYPE_STRUCT
end
type_code(::Type{Cvoid}) = Native.USMCL_TYPE_UNKNOWN
type_code(::Type{Bool}) = Native.USMCL_TYPE_UINT8
type_code(::Type{<:Ptr}) = Native.USMCL_TYPE_UINT64
type_code(::Type{<:Enum{T}}) where {T} = type_code(T)
type_code(::Type{Tuple{T,Vararg{T,N}}}) where {T<:Primitive,N} = type_code(T)
for T in (Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float16, Float32, Float64)
    @eval type_code(::Type{$T}) = $(getglobal(Native, Symbol("USMCL_TYPE_", uppercase(string(T)))))
end

# Every literal is an Int or a Float64, so those two say nothing of what a kernel with no signature takes.
stated_type(::Union{Int,Float64}) = Native.USMCL_TYPE_UNKNOWN
stated_type(number) = type_code(typeof(number))

# A value that the library reads through its address.
struct Boxed{T}
    form::Int
    value::Base.RefValue{T}
end

# ---- First step: a value that has to stay alive during the call ----

prepare(value::Union{Primitive,Ptr,Nothing,Local,USMArray}) = value
prepare(value::Enum) = Integer(value)
prepare(value::Integer) = typemin(Int64) <= value < 0 ? Int64(value) :
                          0 <= value <= typemax(UInt64) ? UInt64(value) : missing
prepare(value::Real) = Float64(value)
prepare(value::Base.RefValue) = prepare_bytes(value[])
prepare(value::Tuple{Real,Vararg{Real}}) = prepare_vector(promote(map(prepare, value)...))
prepare(value::AbstractRange) = missing
prepare(value) = prepare_bytes(value)

prepare_vector(lanes) = missing
prepare_vector(lanes::Tuple{Vararg{Primitive}}) = Boxed(Native.USMCL_ARG_VECTOR, Ref(lanes))

prepare_bytes(value) =
    isbits(value) && sizeof(typeof(value)) > 0 ? Boxed(Native.USMCL_ARG_BYTES, Ref(value)) : missing

# ---- Second step: its description, with the form 0 if it cannot be passed ----

describe(form, type, size, bits::UInt64) =
    Native.usmcl_arg(form % UInt32, type % UInt32, size % UInt64, Native.usmcl_value(bits))

describe(::Missing) = describe(0, 0, 0, UInt64(0))
describe(::Nothing) = describe(C_NULL)
describe(memory::Local) = describe(Native.USMCL_ARG_LOCAL, 0, memory.bytes, UInt64(0))
describe(number::Signed64) = describe(Native.USMCL_ARG_INT, stated_type(number), 0, number % UInt64)
describe(number::Unsigned64) = describe(Native.USMCL_ARG_UINT, stated_type(number), 0, UInt64(number))
describe(number::AbstractFloat) =
    describe(Native.USMCL_ARG_FLOAT, stated_type(number), 0, reinterpret(UInt64, Float64(number)))
describe(pointer::Ptr{T}) where {T} =
    describe(Native.USMCL_ARG_POINTER, type_code(T), isbitstype(T) ? Base.elsize(Array{T}) : 0,
             UInt64(pointer))

# The library could not tell: the address of a freed array may be another array's by now.
function describe(a::USMArray{T,N}) where {T,N}
    is_live(a._hold) || return describe(missing)
    # Columns of three numbers are no float3.
    T <: Primitive && N > 1 && size(a, 1) == 3 && return describe(Ptr{NTuple{3,T}}(a._pointer))
    return describe(a._pointer)
end

describe(boxed::Boxed{T}) where {T} =
    describe(boxed.form, type_code(T), sizeof(T), UInt64(pointer_from_objref(boxed.value)))

is_passable(argument::Native.usmcl_arg) = argument.form != 0

# Completes "... but got".
complaint(::USMArray) = "an array that was freed"
complaint(value::Integer) = "$value, which does not fit 64 bits"
complaint(::SubArray{T,N,<:USMArray}) where {T,N} = "a view that is not contiguous"
complaint(value::AbstractArray) = "a $(typeof(value)); copy it to the device with USMArray(ctx, a)"
complaint(value) = "a $(typeof(value)), which is no number, tuple, pointer, USMArray or isbits struct"
