# The contender that calls usmcl from Julia, with every option at its default.

using USMCL

include("workloads.jl")

upload(state, data) = USMArray(state.ctx, data)
download(state, array, n) = Array(array)
run_kernel(state, a, b, c, scalar, n) = state.prog.accumulate(a, b, c, scalar; size = n)
wait_for(state) = finish(state.ctx)

let ctx = Context()
    serve((; ctx, prog = build(ctx, SOURCE)))
end
