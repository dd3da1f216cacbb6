# PoCL and Intel's runtime in one process, with USMCL_CHECK on.

using USMCL, Test

include("../asserts.jl")

@testset "first discovery from 8 tasks finds both devices" begin
    @test all(==(2), fetch.([Threads.@spawn length(USMCL.devices()) for _ in 1:8]))
end

const contexts = [Context("pocl"), Context("intel")]
const programs = [build(ctx, "kernel void add(global int *a) { a[get_global_id(0)] += 1; }")
                  for ctx in contexts]

@testset "an array goes back and forth between platforms" begin
    @test contexts[1].device.platform != contexts[2].device.platform
    a = Int32[0, 10]
    for side in (1, 2, 1, 2)
        a = USMArray(contexts[side], a)
        programs[side].add(a; size = 2)
    end
    @test Array(a) == [4, 14]
end

include("../ext_platforms.jl")

@testset "the checking mode names a kernel that writes past an array" begin
    a = zeros(contexts[1], Int32, 4)
    @refused (programs[1].add(a; size = 5); finish(contexts[1])) "ERROR_CHECK" "add"
end

# The child has one thread, so it must not compile or collect: it runs this function alone.
function status_in_child(handle)
    child = @ccall fork()::Cint
    child == 0 && @ccall _exit(USMCL.Native.usmcl_context_wait(handle, 0)::Cint)::Cvoid
    status = Ref{Cint}()
    @ccall waitpid(child::Cint, status::Ptr{Cint}, 0::Cint)::Cint
    return status[] >> 8
end

@testset "a forked child gets an error, and does not hang" begin
    finish(contexts[2])
    @test status_in_child(USMCL.usmcl_handle(contexts[2])) == USMCL.Native.USMCL_ERROR_FORKED
end

println("passed")
