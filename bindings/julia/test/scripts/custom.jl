# Built-in kernels, on the custom device that the strict layer plays.

using USMCL, Test

include("../asserts.jl")

const ctx = Context("custom")

@testset "built-in kernels are listed, run, and refuse a range above their maximum" begin
    @test ctx.device.built_ins == ["strict.ramp.$(n)d" for n in 1:3]
    kernel = build(ctx, ctx.device.built_ins; format = :built_in)["strict.ramp.2d"]
    out = zeros(ctx, UInt32, 3, 2)
    kernel(out; size = (3, 2))
    @test vec(Array(out)) == 0:5
    width, height, depth = USMCL.max_size(kernel)
    @test depth == 1
    @refused kernel(out; size = (width + 1, 1)) "$(width + 1)" "$width"
end

println("passed")
