# For scripts/platforms.jl: USM by name, on its two contexts in turn.

@testset "USM is allocated, queried and freed by name on each platform in turn" begin
    e = contexts[1].ext
    combined = e.CL_MEM_ALLOC_FLAGS_INTEL => e.CL_MEM_ALLOC_WRITE_COMBINED_INTEL
    cases = [(ctx, properties) for properties in (nothing, combined) for ctx in contexts]
    pointers = [ctx.ext.clHostMemAllocINTEL(ctx, properties, 1000, 1) for (ctx, properties) in cases]
    for ((ctx, properties), p) in zip(cases, pointers)
        info(what) = ctx.ext.clGetMemAllocInfoINTEL(ctx, p, what)
        @test info(e.CL_MEM_ALLOC_TYPE_INTEL) == e.CL_MEM_TYPE_HOST_INTEL
        @test info(e.CL_MEM_ALLOC_SIZE_INTEL) == 1000
        @test info(e.CL_MEM_ALLOC_FLAGS_INTEL) == (properties === nothing ? 0 : 1)
        ctx.ext.clMemBlockingFreeINTEL(ctx, p)
        @test info(e.CL_MEM_ALLOC_TYPE_INTEL) == e.CL_MEM_TYPE_UNKNOWN_INTEL
    end
    @refused e.clHostMemAllocINTEL(contexts[2], nothing, 8, 0) "belongs to the platform"
    @refused e.clDeviceMemAllocINTEL(contexts[1], contexts[2].device, nothing, 8, 0) "not this context's"
end
