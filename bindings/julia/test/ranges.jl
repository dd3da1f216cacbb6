# The shapes of launches.

function visits(dims; range...)
    counts = zeros(ctx, Int32, dims)
    prog.visit(counts, size(counts, 1), size(counts, 2); range...)
    return Array(counts)
end

@testset "each item of $size runs exactly once" for size in
        ((1,), (257,), (10007,), (131, 67), (7, 11, 13))
    @test all(==(1), visits(size; size))
end

@testset "an offset shifts the global ids" begin
    @test visits((5,); size = 2, offset = 3) == [0, 0, 0, 1, 1]
    @test visits((3, 3); size = (2, 1), offset = (1, 2)) == [0 0 0; 0 0 1; 0 0 1]
end

@testset "a size of 0 runs nothing, and gives a usable event" begin
    @test visits((2, 2); size = (2, 0)) == zeros(2, 2)
    @test wait(launch(prog.add, zeros(ctx, Int32, 1), 1; size = 0)) === nothing
end

@testset "a required group size is honoured" begin
    out = zeros(ctx, Int32, 8)
    prog.fours(out; size = 8)
    @test Array(out) == fill(4, 8)
    @refused prog.fours(out; size = 8, local_size = 2) "fours" "4" "2"
end

@testset "a wrong range is refused with its numbers" begin
    a = zeros(ctx, Int32, 1)
    @refused prog.add(a, 1; size = (1, 1, 1, 1)) "dimensions" "4"
    @refused prog.add(a, 1; size = ()) "dimensions" "0"
    @refused prog.add(a, 1; size = -1) "size" "-1"
    @refused prog.add(a, 1; size = 1000, local_size = 64) "1000" "64"
    @refused prog.add(a, 1; size = 2^20, local_size = 2^20) "1048576"
    @refused prog.add(a, 1; size = (4, 4), local_size = 2) "local_size 2" "(4, 4)"
    @test_throws UndefKeywordError prog.add(a, 1)
    @test Array(a) == [0]
end
