"""Allocation, pointer queries, copies, fills and the pool."""

import numpy as np
import pytest
import usmcl
from support import fails, need

pytestmark = pytest.mark.filterwarnings("ignore::usmcl.HintWarning")


def test_write_combined_device_memory_is_described_from_its_first_and_last_byte(ctx):
    x = ctx.empty(1000, "u1", flags="write_combined")
    expected = usmcl.PointerInfo("device", x.ptr, 1000, ctx.device, {"write_combined"})
    assert ctx.pointer_info(x) == ctx.pointer_info(x.ptr + 999) == expected


def test_only_host_memory_has_no_device(ctx, kind):
    info = ctx.pointer_info(ctx.empty(1, kind=kind))
    assert (info.kind, info.device) == (kind, None if kind == "host" else ctx.device)


def test_null_foreign_and_freed_pointers_are_unknown(fresh):
    host = np.zeros(4)
    freed = fresh.empty(4).ptr
    for pointer in (0, None, host.ctypes.data, freed):
        assert fresh.pointer_info(pointer) == usmcl.PointerInfo(None, 0, 0, None, set())


@pytest.mark.parametrize("alignment", [4096, 2**21])
def test_alignment_is_honoured(ctx, kind, alignment):
    arrays = [ctx.empty(10, kind=kind, alignment=alignment) for _ in range(3)]
    assert [x.ptr % alignment for x in arrays] == [0, 0, 0]


@pytest.mark.parametrize("flags", [[], ["place_host"], ["place_device", "dedicated"] * 2])
def test_shared_memory_takes_flags(ctx, flags):
    need(ctx, "shared")
    x = ctx.array([1, 2], kind="shared", flags=flags)
    assert ctx.pointer_info(x).flags == set(flags)
    assert x.get().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "built_in", "words"),
    [
        ({"shape": -1}, ValueError, "not -1"),
        ({"shape": (-2, -3)}, ValueError, "not -2"),
        ({"shape": 2.0}, TypeError, "not float"),
        ({"shape": None}, TypeError, "not NoneType"),
        ({"shape": 2**61 + 1}, MemoryError, f"{2**64 + 8} bytes"),
        ({"shape": (2**32, 2**32)}, MemoryError, f"{2**67} bytes"),
        ({"dtype": "float33"}, TypeError, "float33"),
        ({"dtype": object}, TypeError, "object"),
        ({"dtype": "S"}, TypeError, "fixed size"),
        ({"dtype": "4f4"}, TypeError, r"end the shape with \(4,\)"),
        ({"kind": "unknown"}, ValueError, "'host', 'device', 'shared'"),
        ({"kind": ["host"]}, ValueError, "'host', 'device', 'shared'"),
        ({"flags": "fast"}, ValueError, "'dedicated'"),
        ({"alignment": 48}, ValueError, "48"),
        ({"alignment": 2**32 + 64}, ValueError, "alignment"),
    ],
)
def test_a_bad_allocation_is_refused_with_its_cause(ctx, arguments, built_in, words):
    with fails(built_in, words):
        ctx.empty(**{"shape": 1, **arguments})


def test_an_allocation_above_the_maximum_is_a_memory_error(ctx):
    size = ctx.device.max_allocation + 1
    with fails(MemoryError, str(size)):
        ctx.empty(size, "u1")


def test_sizes_and_offsets_past_four_gibibytes_are_whole(fresh):
    size = 5 * 2**30
    if fresh.device.max_allocation < size:
        pytest.skip("the device's largest allocation is under 5 GiB")
    x = fresh.empty(size, "u1")
    assert fresh.pointer_info(x.ptr + size - 1).size == size
    x[-4:].set([1, 2, 3, 4])
    assert x[-4:].get().tolist() == [1, 2, 3, 4]


def test_misuse_names_its_cause_and_leaves_the_context_working(ctx, kind):
    x, y = ctx.zeros(10, "u1", kind=kind), ctx.empty(10, kind=kind)
    y.free()
    with fails(ValueError, "already freed"):
        y.free()
    with fails(ValueError, "interior"):
        x[2:].free()
    with fails(ValueError, "11", "10"):
        ctx.copy(x.ptr, np.ones(11, "u1"))
    queue = ctx.queue()
    queue.release()
    with fails(ValueError, "released"):
        x.fill_async(1, queue=queue)
    assert x.get().tolist() == [0] * 10


def test_every_use_of_a_freed_array_is_refused(ctx, prog, visible):
    x = ctx.empty(4, "i4", kind=visible)
    keeps_the_memory = x[:]
    x.free()
    for use in (
        x.get,
        x.numpy,
        x.prefetch,
        lambda: x.ptr,
        lambda: x[1:],
        lambda: x.fill(0),
        lambda: x.set([1, 2, 3, 4]),
        lambda: np.asarray(x),
        lambda: ctx.array(x),
        lambda: prog.add(x, 1, size=4),
        lambda: prog.add(keeps_the_memory, 1, size=4, uses=[x]),
    ):
        with fails(ValueError, "freed"):
            use()


def test_zeros_clears_reused_memory(fresh, kind):
    fresh.array(np.ones(1001, "u1"), kind=kind).free()
    assert not fresh.zeros(1001, "u1", kind=kind).get().any()


def test_empty_arrays_do_everything(ctx, prog, kind):
    x = ctx.zeros((0, 3), "i4", kind=kind)
    x.fill(1)
    x.set(np.empty((0, 3)))
    ctx.copy_async(x, ctx.empty(0, "i4")).wait()
    prog.add(x, 1, size=0).wait()
    assert x.get().shape == (0, 3)
    assert kind == "device" or x.numpy().shape == (0, 3)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("u1", 7),
        ("f2", 0.5),
        ("c16", 1 - 2j),
        ("u8", 2**64 - 1),
        ("S3", b"abc"),
        ("u1,f8,S4", (1, 2, b"x")),
    ],
)
def test_a_slice_is_filled_with_any_element(ctx, kind, dtype, value):
    x, expected = ctx.zeros(9, dtype, kind=kind), np.zeros(9, dtype)
    x[1:4].fill(value)
    x[5:8].fill_async(value)
    expected[1:4] = expected[5:8] = value
    assert x.get().tobytes() == expected.tobytes()


def test_copies_go_between_arrays_host_arrays_and_pointers(ctx, kind):
    x, y, host = ctx.array(np.arange(8), kind=kind), ctx.zeros(8, int), np.zeros(8, int)
    ctx.copy(y[:4], x[4:])
    ctx.copy(y.ptr + 32, x.ptr, nbytes=16)
    ctx.copy_async(y[6:], [-1, -2])
    ctx.copy_async(host, y).wait()
    assert host.tolist() == [4, 5, 6, 7, 0, 1, -1, -2]


def test_copies_go_between_contexts(ctx, prog, fresh):
    x = ctx.array([1, 2], "i4")
    prog.add(x, 10, size=2)
    y = fresh.array(x)
    assert (y.context, y.get().tolist()) == (fresh, [11, 12])


def test_a_bad_copy_is_refused_and_changes_nothing(ctx):
    x = ctx.array(np.arange(8))
    frozen = np.zeros(8, int)
    frozen.flags.writeable = False
    for arguments, built_in, words in [
        ((x[:4], x[2:6]), ValueError, "overlap"),
        ((x[:2], x[4:], 24), ValueError, "24 bytes runs past the end of the destination's 16"),
        ((x, np.zeros(1), 16), ValueError, "16 bytes runs past the end of the source's 8"),
        ((x, np.zeros(7, int)), ValueError, "7 elements into 8"),
        ((np.zeros(8), x), TypeError, "int64 into float64"),
        ((np.zeros(8, object), x, 64), TypeError, "object"),
        ((np.zeros(16, int)[::2], x), ValueError, "contiguous"),
        ((frozen, x), ValueError, "writable"),
        (([0] * 8, x), TypeError, "not list"),
        ((x.ptr, x.ptr + 32), ValueError, "nbytes"),
        ((x.ptr, x.ptr + 32, -1), ValueError, "nbytes"),
        ((x, 0), ValueError, "NULL"),
    ]:
        with fails(built_in, words):
            ctx.copy(*arguments)
    assert x.get().tolist() == list(range(8))


def test_the_pool_counts_trims_and_keeps_to_its_limit(fresh):
    x = fresh.empty(1 << 20, "u1")
    assert (fresh.stats().live_bytes, fresh.stats().live_allocations) == (1 << 20, 1)
    del x
    assert fresh.stats().live_bytes == 0
    assert fresh.stats().idle_bytes >= 1 << 20
    fresh.trim()
    assert fresh.stats().reserved_bytes == 0
    fresh.set_idle_limit(0)
    fresh.empty(1 << 20, "u1")
    assert fresh.stats() == usmcl.PoolInfo(0, 0, 0, 0, 0, 0)
