# The work that usmcl and raw ccall both do from Julia, and a Julia worker's talk with measure.py.
# A contender defines upload, download, run_kernel and wait_for for its own state.

const SOURCE = read(ENV["BENCH_KERNELS"], String)

function answer(words...)
    println(join(words, " "))
    flush(stdout)
end

function launch_batches(state, first, second, n, pairs, batches)
    for _ in 1:batches
        for _ in 1:pairs
            run_kernel(state, first..., 2f0, n)
            run_kernel(state, second..., 3f0, n)
        end
        wait_for(state)
    end
end

function seconds(state, first, second, n, pairs, batches)
    return @elapsed launch_batches(state, first, second, n, pairs, batches)
end

# Of the launches alone: a wait may allocate.
function heap_bytes(state, first, second, n, pairs, batches)
    bytes = 0
    for _ in 1:pairs*batches
        bytes += @allocated run_kernel(state, first..., 2f0, n)
        bytes += @allocated run_kernel(state, second..., 3f0, n)
    end
    wait_for(state)
    return bytes
end

function sample(measure, state, n, pairs, batches)
    b, c = Float32.((0:n-1) .% 7), Float32.((0:n-1) .% 3 .+ 1)
    first, second = [map(data -> upload(state, data), (zero(b), b, c)) for _ in 1:2]
    amount = measure(state, first, second, n, pairs, batches)
    for (set, scalar) in ((first, 2), (second, 3))
        if download(state, set[1], n) != pairs * batches .* (b .+ scalar .* c)
            println(stderr, "wrong result of the launches with ", scalar)
            exit(1)
        end
    end
    return amount
end

function serve(state)
    measure = Dict("launches" => seconds, "heap" => heap_bytes)[ARGS[2]]
    n, batch = parse.(Int, ARGS[3:4])
    sample(measure, state, n, 1, 1)
    answer("ready")
    for line in eachline(stdin)
        count = parse(Int, line)
        answer(sample(measure, state, n, batch ÷ 2, count), batch * count)
    end
end
