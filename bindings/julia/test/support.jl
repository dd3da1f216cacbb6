# What the test files share: one context and program, capabilities, and plain OpenCL calls.

include("asserts.jl")
include("opencl.jl")

const ctx = Context()
const SOURCE = read(joinpath(@__DIR__, "kernels.cl"), String)
const prog = build(ctx, SOURCE)

function offers(context, kind)
    try
        USMCL.kind_info(context, kind)
        true
    catch failure
        failure isa USMCL.Error && failure.status_name == "USMCL_ERROR_UNSUPPORTED" || rethrow()
        false
    end
end

const KINDS = filter(kind -> offers(ctx, kind), [:host, :device, :shared])
const VISIBLE = setdiff(KINDS, [:device])

storable(kind) = kind in KINDS && :storable in USMCL.kind_info(ctx, kind).features
has_extension(name) = haskey(ctx.device.extensions, name)
has_usm() = has_extension("cl_intel_unified_shared_memory")

# `if needs(...)` guards the tests of a capability, and counts them as skipped where it is lacking.
function needs(present::Bool, what::String)
    present || @testset("the device lacks $what", begin @test_skip false end)
    return present
end

# Holds back everything that `f` puts on `queue` until `f` ends, or until it calls `open`.
function gated(f, context, queue = context.default_queue)
    gate = OpenCL.close_gate(context, queue)
    opened = Ref(false)
    open() = opened[] || (opened[] = true; OpenCL.open_gate(gate))
    try
        f(open)
    finally
        open()
    end
end
