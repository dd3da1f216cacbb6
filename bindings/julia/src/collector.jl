# When Julia's collector must not run, and when it must.

const DRIVER_CALLS = Threads.Atomic{Int}(0)

# Wraps the calls that may open a driver or run its compiler. Drivers replace the SIGSEGV handler
# during them, until the library puts it back. A collection stops other threads by making them fault, so
# one that started in that window would kill the process.
function driver_call(f)
    disable_sigint() do
        Threads.atomic_add!(DRIVER_CALLS, 1)
        enabled = GC.enable(false)
        try
            f()
        finally
            GC.enable(enabled)
            Threads.atomic_sub!(DRIVER_CALLS, 1)
        end
    end
end

driver_result(call::F, arguments::Vararg{Any,N}) where {F,N} =
    driver_call(() -> result(call, arguments...))

# Bytes that unreachable arrays may hold, beyond as many as are reachable, before a full collection.
const GARBAGE_ALLOWANCE = 256 * 2^20

# Overlapping builds could keep the collector off for ever, so give up on them after this many seconds.
const DRIVER_PATIENCE = 30

function await_driver_calls()
    deadline = time() + DRIVER_PATIENCE
    while DRIVER_CALLS[] > 0 && time() < deadline
        Libc.systemsleep(0.001)
        GC.safepoint()
    end
end

function live_bytes_quietly(ctx::Context)
    info = Ref(Native.usmcl_pool_info())
    Native.usmcl_pool_describe(Own(ctx), info)
    return info[].live_bytes % Int
end

# The pool calls this from inside usmcl_alloc, so it must neither throw nor yield.
function collect_garbage(data::Ptr{Cvoid}, short::Int32)
    ctx = unsafe_pointer_to_objref(data)::Context
    drop_finished_copies()
    if short == 0
        GC.gc(false)
        # An array that outlives one quick pass is old, and no later quick pass looks at it.
        live = live_bytes_quietly(ctx)
        live <= 2 * (@atomic ctx._survivors min live)[2] + GARBAGE_ALLOWANCE && return
    else
        await_driver_calls()
    end
    GC.gc(true)
    @atomic ctx._survivors = live_bytes_quietly(ctx)
    return
end

# The pool needs no reference to `ctx`: whoever allocates keeps it alive.
function attach_collector(ctx::Context)
    callback = @cfunction(collect_garbage, Cvoid, (Ptr{Cvoid}, Int32))
    check(Native.usmcl_pool_set_collector(Own(ctx), callback, pointer_from_objref(ctx)))
    return ctx
end
