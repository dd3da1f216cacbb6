# The contender that calls OpenCL from Julia with ccall, on :usm, :svm or :buffer memory.

include("workloads.jl")

const CL = "libOpenCL.so.1"
const Handle = Ptr{Cvoid}
const CL_PLATFORM_NAME, CL_DEVICE_NAME, CL_DEVICE_EXTENSIONS = 0x0902, 0x102B, 0x1030
const CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_TYPE_ALL, CL_MEM_READ_WRITE = 0x1053, 0xFFFFFFFF, 1

struct Raw{memory}
    device::Handle
    context::Handle
    queue::Handle
    kernel::Handle
    usm_alloc::Handle
    usm_copy::Handle
    usm_set::Handle
end

check(status::Int32) = status == 0 || error("OpenCL gave ", status)
made(handle::Handle) = handle == C_NULL ? error("OpenCL made no object") : handle

function absent(reason)
    answer("absent", reason)
    exit()
end

function text(query)
    bytes = zeros(UInt8, 1 << 16)
    check(query(length(bytes), bytes))
    return GC.@preserve bytes unsafe_string(pointer(bytes))
end

platform_name(platform) = text((room, out) -> @ccall CL.clGetPlatformInfo(
    platform::Handle, CL_PLATFORM_NAME::UInt32, room::Csize_t, out::Handle, C_NULL::Handle)::Int32)
device_info(device, name, room, out) = @ccall CL.clGetDeviceInfo(
    device::Handle, name::UInt32, room::Csize_t, out::Handle, C_NULL::Handle)::Int32
device_text(device, name) = text((room, out) -> device_info(device, name, room, out))

function find_device()
    found, count = fill(C_NULL, 16), Ref{UInt32}()
    check(@ccall CL.clGetPlatformIDs(16::UInt32, found::Ptr{Handle}, count::Ref{UInt32})::Int32)
    for platform in found[1:count[]]
        occursin(ENV["BENCH_PLATFORM"], platform_name(platform)) || continue
        check(@ccall CL.clGetDeviceIDs(platform::Handle, CL_DEVICE_TYPE_ALL::UInt64, 16::UInt32,
                                       found::Ptr{Handle}, count::Ref{UInt32})::Int32)
        for device in found[1:count[]]
            name = device_text(device, CL_DEVICE_NAME)
            occursin(ENV["BENCH_DEVICE"], name) && return platform, device
        end
    end
    error("there is no device named ", ENV["BENCH_DEVICE"])
end

function open_device(memory)
    platform, device = find_device()
    if memory == :usm
        occursin("cl_intel_unified_shared_memory", device_text(device, CL_DEVICE_EXTENSIONS)) ||
            absent("the device has no USM")
    elseif memory == :svm
        svm = UInt64[0]
        device_info(device, CL_DEVICE_SVM_CAPABILITIES, 8, svm) == 0 && svm[1] != 0 ||
            absent("the device has no SVM")
    end
    context = made(@ccall CL.clCreateContext(C_NULL::Handle, 1::UInt32, device::Ref{Handle},
                                             C_NULL::Handle, C_NULL::Handle, C_NULL::Handle)::Handle)
    queue = made(@ccall CL.clCreateCommandQueue(context::Handle, device::Handle, 0::UInt64,
                                                C_NULL::Handle)::Handle)
    program = made(@ccall CL.clCreateProgramWithSource(
        context::Handle, 1::UInt32, [SOURCE]::Ptr{Cstring}, C_NULL::Handle, C_NULL::Handle)::Handle)
    check(@ccall CL.clBuildProgram(program::Handle, 0::UInt32, C_NULL::Handle, ""::Cstring,
                                   C_NULL::Handle, C_NULL::Handle)::Int32)
    kernel = made(@ccall CL.clCreateKernel(program::Handle, "accumulate"::Cstring,
                                           C_NULL::Handle)::Handle)
    names = ("clDeviceMemAllocINTEL", "clEnqueueMemcpyINTEL", "clSetKernelArgMemPointerINTEL")
    usm = map(names) do name
        memory == :usm || return C_NULL
        @ccall CL.clGetExtensionFunctionAddressForPlatform(platform::Handle, name::Cstring)::Handle
    end
    return Raw{memory}(device, context, queue, kernel, usm...)
end

take(raw::Raw{:usm}, size) = @ccall $(raw.usm_alloc)(
    raw.context::Handle, raw.device::Handle, C_NULL::Handle, size::Csize_t, 0::UInt32,
    C_NULL::Handle)::Handle
take(raw::Raw{:svm}, size) = @ccall CL.clSVMAlloc(
    raw.context::Handle, CL_MEM_READ_WRITE::UInt64, size::Csize_t, 0::UInt32)::Handle
take(raw::Raw{:buffer}, size) = @ccall CL.clCreateBuffer(
    raw.context::Handle, CL_MEM_READ_WRITE::UInt64, size::Csize_t, C_NULL::Handle,
    C_NULL::Handle)::Handle

transfer(raw::Raw{:usm}, to, from, size) = @ccall $(raw.usm_copy)(
    raw.queue::Handle, 1::UInt32, to::Handle, from::Handle, size::Csize_t,
    0::UInt32, C_NULL::Handle, C_NULL::Handle)::Int32
transfer(raw::Raw{:svm}, to, from, size) = @ccall CL.clEnqueueSVMMemcpy(
    raw.queue::Handle, 1::UInt32, to::Handle, from::Handle, size::Csize_t,
    0::UInt32, C_NULL::Handle, C_NULL::Handle)::Int32
transfer(raw::Raw{:buffer}, to::Handle, from, size) = @ccall CL.clEnqueueWriteBuffer(
    raw.queue::Handle, to::Handle, 1::UInt32, 0::Csize_t, size::Csize_t, from::Handle,
    0::UInt32, C_NULL::Handle, C_NULL::Handle)::Int32
transfer(raw::Raw{:buffer}, to::Vector, from, size) = @ccall CL.clEnqueueReadBuffer(
    raw.queue::Handle, from::Handle, 1::UInt32, 0::Csize_t, size::Csize_t, to::Handle,
    0::UInt32, C_NULL::Handle, C_NULL::Handle)::Int32

function upload(raw, data)
    array = made(take(raw, sizeof(data)))
    check(transfer(raw, array, data, sizeof(data)))
    return array
end

function download(raw, array, n)
    data = zeros(Float32, n)
    check(transfer(raw, data, array, sizeof(data)))
    return data
end

set_value(raw, index, value::T) where {T} = @ccall CL.clSetKernelArg(
    raw.kernel::Handle, index::UInt32, sizeof(T)::Csize_t, value::Ref{T})::Int32
set_array(raw::Raw{:buffer}, index, array) = set_value(raw, index, array)
set_array(raw::Raw{:usm}, index, array) =
    @ccall $(raw.usm_set)(raw.kernel::Handle, index::UInt32, array::Handle)::Int32
set_array(raw::Raw{:svm}, index, array) =
    @ccall CL.clSetKernelArgSVMPointer(raw.kernel::Handle, index::UInt32, array::Handle)::Int32

function run_kernel(raw, a, b, c, scalar, n)
    check(set_array(raw, 0, a))
    check(set_array(raw, 1, b))
    check(set_array(raw, 2, c))
    check(set_value(raw, 3, scalar))
    check(@ccall CL.clEnqueueNDRangeKernel(
        raw.queue::Handle, raw.kernel::Handle, 1::UInt32, C_NULL::Handle, n::Ref{Csize_t},
        C_NULL::Handle, 0::UInt32, C_NULL::Handle, C_NULL::Handle)::Int32)
end

wait_for(raw) = check(@ccall CL.clFinish(raw.queue::Handle)::Int32)

serve(open_device(Symbol(ARGS[1])))
