"""Threads, timeouts, Ctrl-C and signals."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import Gate, fails, need
from usmcl import _library

# Each takes a context and an array of four ints in host memory.
WAITS = {
    "context": lambda ctx, x: ctx.finish(),
    "queue": lambda ctx, x: ctx.default_queue.finish(60),
    "event": lambda ctx, x: ctx.default_queue.mark().wait(),
    "elapsed": lambda ctx, x: ctx.queue(timing=True).mark().elapsed(ctx.default_queue.mark()),
    "get": lambda ctx, x: x.get(),
    "set": lambda ctx, x: x.set([0] * 4),
    "fill": lambda ctx, x: x.fill(0),
    "numpy": lambda ctx, x: x.numpy(),
    "asarray": lambda ctx, x: np.asarray(x),
    "array": lambda ctx, x: ctx.array([1]),
    "zeros": lambda ctx, x: ctx.zeros(1),
}


@pytest.fixture
def busy_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_one_kernel_launched_from_eight_threads_gives_right_results(ctx, prog, busy_switching):
    def work(number):
        queue = ctx.queue() if number % 2 else None
        y, host = ctx.zeros(9, "i4"), np.empty(9, "i4")
        for _ in range(100):
            prog.add(y, number, size=8, queue=queue)
            ctx.copy_async(ctx.empty(1), [1.0], queue=queue)
        ctx.copy_async(host, y, queue=queue).wait()
        return host.tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[100 * number] * 8 + [0] for number in range(8)]


def test_first_discovery_from_eight_threads_finds_the_devices(run):
    run("""
        import threading, usmcl
        from concurrent.futures import ThreadPoolExecutor
        barrier = threading.Barrier(8)
        def discover(_):
            barrier.wait()
            return usmcl.devices()
        found = list(ThreadPoolExecutor(8).map(discover, range(8)))
        assert found[0] and found == [found[0]] * 8
        """)


def test_a_wait_in_c_releases_the_gil_and_holds_no_lock(ctx, background):
    # One endless call, since a sliced wait would let other threads run between its slices anyway.
    with ThreadPoolExecutor(1) as pool:
        with Gate(ctx):
            waiting = pool.submit(_library.lib.usmcl_context_wait, ctx._handle, 20 * 10**9)
            with pytest.raises(TimeoutError):
                waiting.result(0.05)
            ctx.empty(4).fill_async(1)
        assert waiting.result() == 0


@pytest.mark.parametrize("timeout", [0, 0.07])
def test_a_wait_times_out_and_the_work_goes_on(ctx, prog, background, timeout):
    y = ctx.zeros(4, "i4")
    with Gate(ctx) as gate:
        event = prog.add(y, 1, size=4)
        for wait in (ctx.finish, gate.queue.finish, event.wait):
            with fails(TimeoutError, f"{timeout} s"):
                wait(timeout=timeout)
    event.wait(float("inf"))
    assert y.get().tolist() == [1] * 4


@pytest.mark.parametrize(
    ("timeout", "built_in"), [(-1, ValueError), (np.nan, ValueError), ("1", TypeError)]
)
def test_a_bad_timeout_is_refused(ctx, timeout, built_in):
    with fails(built_in, "timeout"):
        ctx.finish(timeout)


@pytest.mark.parametrize("name", WAITS)
def test_ctrl_c_interrupts_a_wait_and_leaves_the_context_usable(
    ctx, prog, background, monkeypatch, name
):
    need(ctx, "host")
    x = ctx.zeros(4, "i4", kind="host")
    slices = []

    def spy(wait):
        def spied(handle, timeout_ns):
            slices.append(timeout_ns)
            if len(slices) == 2:
                threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
            return wait(handle, timeout_ns)

        return spied

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with Gate(ctx), monkeypatch.context() as patch:
        prog.add(x, 1, size=4)
        for function in ("usmcl_context_wait", "usmcl_queue_wait", "usmcl_event_wait"):
            patch.setattr(_library.lib, function, spy(getattr(_library.lib, function)))
        with pytest.raises(KeyboardInterrupt):
            WAITS[name](ctx, x)
    signal.signal(signal.SIGINT, previous)
    assert all(0 <= timeout_ns <= 100_000_000 for timeout_ns in slices)
    assert x.get().tolist() == [1] * 4


@pytest.mark.parametrize("whole_context", [True, False])
def test_work_queued_during_a_long_wait_does_not_prolong_it(
    ctx, background, monkeypatch, whole_context
):
    event_wait, later = _library.lib.usmcl_event_wait, []

    def queue_more_work_between_slices(handle, timeout_ns):
        if not later:
            later.append(Gate(ctx))
            first.open()
        return event_wait(handle, timeout_ns)

    monkeypatch.setattr(_library.lib, "usmcl_event_wait", queue_more_work_between_slices)
    first = Gate(ctx)
    (ctx if whole_context else first.queue).finish()
    with later[0]:
        assert not first.is_closed


def test_finalizers_run_no_python_code_that_could_swallow_a_ctrl_c(fresh):
    things = [fresh.empty(1), fresh.queue(), fresh.queue().mark()]
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    del things
    sys.setprofile(None)
    assert calls == []
    assert fresh.stats().live_allocations == 0


def test_pythons_signal_handlers_survive_opening_a_driver_and_building(run):
    run("""
        import signal, usmcl
        from support import SOURCE
        numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2]
        seen = []
        for number in numbers:
            signal.signal(number, lambda number, frame: seen.append(number))
        ctx = usmcl.Context()
        ctx.build(SOURCE).add(ctx.zeros(1, "i4"), 1, size=1).wait()
        for number in numbers:
            signal.raise_signal(number)
        assert seen == numbers, seen
        # PoCL's own handler for SIGFPE must stay, or this would end the process.
        divide = ctx.build("kernel void k(global int *y, int n) { y[0] /= n; y[1] = 1; }").k
        divide(y := ctx.array([6, 0], "i4"), 0, size=1)
        assert y.get()[1] == 1
        """)
