"""The array interface, the buffer protocol and DLPack."""

import gc
import sys
import threading
import types

import numpy as np
import pytest
from support import Gate, fails


def by_buffer(x):
    if sys.version_info < (3, 12):
        pytest.skip("Python classes have the buffer protocol from 3.12 on")
    return np.asarray(memoryview(x))


def by_interface(x):
    return np.asarray(types.SimpleNamespace(__array_interface__=x.__array_interface__, holds=x))


ROUTES = [lambda x: x.numpy(), np.asarray, by_buffer, by_interface, np.from_dlpack]


@pytest.mark.parametrize("route", ROUTES)
def test_a_view_waits_and_makes_no_copy(ctx, prog, visible, route):
    x = ctx.zeros((3, 2), "i4", kind=visible)
    prog.add(x, 5, size=6)
    view = route(x[1:])
    assert (view.ctypes.data, view.dtype, view.tolist()) == (x.ptr + 8, x.dtype, [[5, 5], [5, 5]])
    if view.flags.writeable or route is not np.from_dlpack:  # before NumPy 2.2.5, that is read-only
        view[1] = 7
        prog.add(x, 1, size=6)
        assert x.get().tolist() == [[6, 6], [6, 6], [8, 8]]


@pytest.mark.parametrize("route", ROUTES)
def test_a_view_waits_for_work_that_is_held_back(fresh, visible, route, background):
    x, gate = fresh.zeros(2, kind=visible), Gate(fresh, fresh.queue())
    x.fill_async(1, queue=gate.queue)
    threading.Timer(0.03, gate.open).start()
    assert route(x).tolist() == [1, 1]


@pytest.mark.parametrize("route", ROUTES)
def test_a_view_keeps_its_memory_past_free_and_no_longer(fresh, visible, route):
    x = fresh.array(np.arange(100), kind=visible)
    view = route(x)[10:]
    x.free()
    del x
    gc.collect(0)
    assert fresh.stats().live_bytes == 800
    assert view.tolist() == list(range(10, 100))
    del view
    assert fresh.stats().live_bytes == 0


@pytest.mark.parametrize(
    ("route", "built_in"),
    [
        *zip(ROUTES, [TypeError, TypeError, BufferError, AttributeError, BufferError], strict=True),
        (np.array, TypeError),
        (np.sum, TypeError),
    ],
)
def test_device_memory_refuses_a_view_and_says_what_to_call(ctx, route, built_in):
    with fails(built_in, r"get\(\)"):
        route(ctx.zeros(3))


@pytest.mark.parametrize(
    "dtype",
    [
        "f2",
        "c16",
        "?",
        "S5",
        "M8[s]",
        "u1,f8",
        np.dtype("u1,f8,u1", align=True),
        {"names": ["a"], "formats": ["f4"], "itemsize": 16},
        {"names": ["a", "b"], "formats": ["u1", "u1"], "offsets": [1, 0]},
    ],
)
def test_asarray_keeps_the_exact_dtype(ctx, visible, dtype):
    x = ctx.zeros(2, dtype, kind=visible)
    view = np.asarray(x)
    assert (view.dtype, view.shape, view.ctypes.data) == (np.dtype(dtype), (2,), x.ptr)


def test_np_array_makes_a_copy(ctx, visible):
    x = ctx.zeros(2, kind=visible)
    np.array(x)[:] = 1
    assert np.asarray(x, "i2").tolist() == [0, 0]
