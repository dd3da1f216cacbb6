"""Shapes, slices, dtypes, and host data in all its forms. NumPy gives the expected values."""

import array

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import fails

GRID = np.arange(24, dtype="f4").reshape(2, 3, 4)
PADDED = np.dtype([("tag", "u1"), ("value", "f8"), ("pair", "i2", 2)], align=True)


def test_an_array_describes_itself_as_numpy_would(ctx):
    x = ctx.array(GRID)
    for name in ("shape", "dtype", "ndim", "size", "nbytes"):
        assert getattr(x, name) == getattr(GRID, name)
    assert (len(x), x.kind, x.context) == (2, "device", ctx)
    assert [row.get().tolist() for row in x] == GRID.tolist()
    assert ctx.empty(np.int32(3)).dtype == np.empty(3).dtype


def test_an_array_may_have_no_dimensions(ctx):
    x = ctx.array(np.float32(1.5))
    x.set(2.5)
    assert (x.shape, x.get().shape, x.get()) == ((), (), 2.5)
    with fails(TypeError, "no length"):
        len(x)


@pytest.mark.parametrize(
    "data",
    [
        [[1, 2], [3, 4]],
        range(5),
        array.array("h", [1, -2]),
        GRID[:, ::2, ::-1],
        np.asfortranarray(GRID),
        np.broadcast_to(np.int8(3), (2, 5)),
        np.frombuffer(b"\0" + GRID.tobytes(), "f4", offset=1),
        GRID.astype(">f8"),
        np.array([(1, [2, 3])], [("a", "u1"), ("b", ">i4", 2)]),
        np.array([(1, 2.5, [3, 4])] * 3, PADDED),
        np.array([True, False]),
        np.array([1 + 2j], ">c8"),
        np.array(["2001-02-03"], "M8[D]"),
    ],
)
def test_any_host_data_arrives_with_its_values(ctx, data):
    native = np.asarray(data).astype(np.asarray(data).dtype.newbyteorder("="))
    x = ctx.array(data)
    assert x.dtype == native.dtype
    assert np.array_equal(x.get(), native)
    y = ctx.zeros(native.shape, np.asarray(data).dtype)
    y.set(data)
    assert np.array_equal(y.get(), native)


@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_every_scalar_dtype_makes_the_round_trip(ctx, data):
    np.testing.assert_array_equal(ctx.array(data.T).get(), data.T)


def test_bytes_become_an_array_of_bytes(ctx):
    assert ctx.array(b"ab\0").get().tolist() == [97, 98, 0]


def test_a_stated_dtype_casts_as_numpy_does(ctx):
    assert ctx.array([1.75, -2.75], "i2").get().tolist() == [1, -2]
    assert ctx.array(ctx.array([1.75]), "i2").get().tolist() == [1]


@pytest.mark.parametrize(
    ("dtype", "data"),
    [
        ("f4", [1, 0.1]),
        ("u1", [0, 255]),
        ("i4", [2.0, -3.0]),
        ("u8", [2**63 + 1, 1]),
        ("f8", [10**30, 1]),
    ],
)
def test_set_converts_numbers_that_fit(ctx, dtype, data):
    x = ctx.empty(2, dtype)
    x.set(data)
    assert x.get().tolist() == np.array(data, dtype).tolist()


@pytest.mark.parametrize(
    ("data", "built_in", "words"),
    [
        ([1.5, 2], ValueError, "1.5 does not fit"),
        ([256, 0], ValueError, "256"),
        (np.array([0, -1]), ValueError, "-1 does not fit"),
        (np.array([0, np.nan]), ValueError, "nan does not fit"),
        ([1j, 0], TypeError, "complex"),
        (["1", "2"], TypeError, "U1"),
        ([None, 1], TypeError, "object"),
        ([[1], [1, 2]], ValueError, "inhomogeneous"),
        ([1, 2, 3], ValueError, r"\(2,\) from \(3,\)"),
        (1, ValueError, "fill"),
    ],
)
def test_set_refuses_data_that_it_would_change(ctx, data, built_in, words):
    x = ctx.array([8, 9], "u1")
    with fails(built_in, words):
        x.set(data)
    assert x.get().tolist() == [8, 9]


def test_fill_refuses_a_value_that_it_would_change(ctx):
    x = ctx.empty(2, "u4")
    with fails(ValueError, "-1"):
        x.fill(-1)
    with fails(TypeError, "one element"):
        x.fill([1, 2])


def test_structured_data_must_have_the_same_fields(ctx):
    with fails(TypeError, "cannot store"):
        ctx.empty(1, [("a", "i4"), ("b", "i4")]).set(np.zeros(1, [("b", "i4"), ("a", "i4")]))


def test_reshape_gives_a_view(ctx):
    x = ctx.array(GRID)
    assert x.reshape(-1, 4).shape == x.reshape((6, 4)).shape == (6, 4)
    x.reshape(-1)[4:8].fill(-1)
    assert x.get()[0, 1].tolist() == [-1] * 4
    with fails(ValueError, "24"):
        x.reshape(5, -1)


ENDS = st.none() | st.integers(-5, 5)
INDEX = st.integers(-2, 1) | st.builds(slice, ENDS, ENDS, st.sampled_from([None, 1, 2, -1]))


@settings(max_examples=300)
@given(st.lists(INDEX | st.just(slice(None)), max_size=3).map(tuple))
def test_an_index_picks_what_numpy_does_or_is_refused(ctx, key):
    x, expected = ctx.array(GRID), GRID[key]
    if expected.ndim == 0:
        with fails(TypeError, "single element"):
            x[key]
    elif expected.flags.c_contiguous:
        np.testing.assert_array_equal(x[key].get(), expected, strict=True)
    else:
        with fails(ValueError, "contiguous"):
            x[key]


@pytest.mark.parametrize(
    ("key", "built_in"),
    [
        (2, IndexError),
        ((0, 0, 0, 0), IndexError),
        ([0], TypeError),
        (True, TypeError),
        (0.0, TypeError),
    ],
)
def test_a_bad_index_is_refused(ctx, key, built_in):
    with fails(built_in, "ind(ex|ices)"):
        ctx.array(GRID)[key]
