# Helpers that need no device, for the test files and the scripts.

# Passes if the code throws a USMCL.Error whose status name or message holds all the words.
macro refused(code, words...)
    assertion = Expr(:macrocall, Symbol("@test"), __source__, :(says(failure_of(() -> $code), $(words...))))
    return esc(assertion)
end

function failure_of(f)
    try
        f()
        "no failure"
    catch failure
        failure isa USMCL.Error || rethrow()
        failure.status_name * " " * failure.message
    end
end

says(text, words...) = all(word -> occursin(word, text), words)

live(context) = USMCL.stats(context).live_allocations

# Runs `f` on a stack of its own, so that no stale slot keeps what it made alive.
in_task(f) = fetch(schedule(Task(f)))
