# C's enumerations as symbols: USMCL_ALLOC_WRITE_COMBINED is :write_combined.

const Enumeration = Vector{Pair{Symbol,UInt32}}

function enumeration(prefix::String)
    members = Enumeration()
    for name in string.(names(Native; all = true))
        startswith(name, prefix) || continue
        word = lowercase(chopprefix(name, prefix))
        push!(members, Symbol(word) => getglobal(Native, Symbol(name)))
    end
    return sort!(members; by = last)
end

const ACCESSES = enumeration("USMCL_ACCESS_")
const ADVICE = enumeration("USMCL_ADVICE_")
const ALLOC_FLAGS = enumeration("USMCL_ALLOC_")
const DEVICE_TYPES = enumeration("USMCL_DEVICE_")
const FEATURES = enumeration("USMCL_FEATURE_")
const FORMATS = enumeration("USMCL_FORMAT_")
const KINDS = filter(member -> first(member) !== :unknown, enumeration("USMCL_KIND_"))
const QUALIFIERS = enumeration("USMCL_QUALIFIER_")
const REPORT_FORMATS = enumeration("USMCL_REPORT_")
const SPACES = enumeration("USMCL_SPACE_")
const TYPES = enumeration("USMCL_TYPE_")

function encode(members::Enumeration, name::Symbol, what::String)
    for (known, value) in members
        known === name && return value
    end
    choices = join(repr.(first.(members)), ", ", " or ")
    refuse(Native.USMCL_ERROR_VALUE, what, " must be ", choices, ", not ", repr(name))
end

encode_set(members::Enumeration, name::Symbol, what::String) = encode(members, name, what)
encode_set(members::Enumeration, names, what::String) =
    mapreduce(name -> encode(members, name, what), |, names; init = UInt32(0))

# A newer library may give a value that has no name here.
function decode(members::Enumeration, value::UInt32)
    index = findfirst(member -> last(member) == value, members)
    return index === nothing ? :unknown : first(members[index])
end

decode_set(members::Enumeration, bits::UInt32) =
    Set{Symbol}(name for (name, bit) in members if bits & bit != 0)
