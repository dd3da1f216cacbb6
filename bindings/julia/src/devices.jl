# The devices of all drivers.

"""
    USMCL.Device

A device's description. `index` counts from 0, as the selector `"#N"` does. The `_access` fields are the
driver's own USM claims; [`kind_info`](@ref) says what usmcl offers.
"""
struct Device
    index::Int
    name::String
    platform::String
    vendor::String
    version::String
    driver_version::String
    type::Symbol
    compute_units::Int
    global_memory::Int
    max_allocation::Int
    host_access::Set{Symbol}
    device_access::Set{Symbol}
    shared_access::Set{Symbol}
    cross_device_access::Set{Symbol}
    system_access::Set{Symbol}
    extensions::Dict{String,VersionNumber}
    built_ins::Vector{String}
end

function read_extension(device::Integer, index::Integer)
    info = result(Native.usmcl_extension_describe, Native.usmcl_extension_info(), device, index)
    packed = info.version
    return unsafe_string(info.name) => VersionNumber(packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff)
end

function read_device(index::Integer)
    info = result(Native.usmcl_device_describe, Native.usmcl_device_info(), index)
    texts = (info.name, info.platform, info.vendor, info.version, info.driver_version)
    accesses = (info.host_access, info.device_access, info.shared_access, info.cross_device_access,
                info.system_access)
    built_ins = Ref{Ptr{Cstring}}()
    count = result(Native.usmcl_device_built_ins, Csize_t(0), index, built_ins)
    return Device(index, map(unsafe_string, texts)..., decode(DEVICE_TYPES, info.type),
                  info.compute_units, info.global_memory, info.max_allocation,
                  map(bits -> decode_set(ACCESSES, bits), accesses)...,
                  Dict(read_extension(index, i) for i in 0:Int(info.extension_count)-1),
                  read_strings(built_ins[], count))
end

"""
    USMCL.devices() -> Vector{Device}

The devices of all installed drivers.
"""
function devices()
    count = driver_result(Native.usmcl_device_count, UInt32(0))
    return Device[read_device(index) for index in 0:Int(count)-1]
end

"""
    USMCL.report(; format = :text) -> String

Describe the loader, drivers and devices, and what is wrong with them, as `:text` or `:json`.
"""
function report(; format::Symbol = :text)
    code = encode(REPORT_FORMATS, format, "format")
    # The text belongs to the thread, so copy it before anything can yield.
    return driver_call(() -> unsafe_string(result(Native.usmcl_report_get, Cstring(C_NULL), code)))
end

Base.:(==)(a::Device, b::Device) = a.index == b.index
Base.hash(device::Device, seed::UInt) = hash(device.index, hash(Device, seed))

Base.show(io::IO, device::Device) =
    print(io, "Device(#", device.index, ": ", device.name, " on ", device.platform, ")")
