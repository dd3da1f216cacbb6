"""Shapes, and the contiguous parts that an index picks from them."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from . import _native as c
from ._elements import numpy_errors
from ._errors import error, wrong_value
from ._values import natural, several


def shape_of(shape: Any) -> tuple[int, ...]:
    """A shape, from one length or several."""
    lengths = [shape] if shape is None else several(shape, str)
    return tuple(natural(length, "a length in shape", 63) for length in lengths)


def reshaped(shape: tuple[int, ...], wanted: tuple[Any, ...]) -> tuple[int, ...]:
    """The shape that NumPy's reshape would give."""
    with numpy_errors("reshape"):
        # Elements of no bytes take no memory.
        return tuple(np.empty(shape, "V0").reshape(*wanted).shape)


def _positions(index: Any, length: int) -> range | int:
    try:
        if isinstance(index, slice):
            return range(length)[index]
        if not isinstance(index, bool):
            return range(length)[operator.index(index)]
    except IndexError:
        message = f"index {index} is out of bounds for a length of {length}"
        raise error(c.USMCL_ERROR_VALUE, message, IndexError) from None
    except (TypeError, ValueError):
        pass
    message = f"an Array takes integers and slices as indices, not {index!r}: index get() or numpy()"
    raise error(c.USMCL_ERROR_TYPE, message)


def part(shape: tuple[int, ...], key: Any) -> tuple[int, tuple[int, ...]]:
    """The offset in elements, and the shape, of the part that `key` picks."""
    indices = key if isinstance(key, tuple) else (key,)
    if len(indices) > len(shape):
        message = f"{len(indices)} indices are too many for the shape {shape}"
        raise error(c.USMCL_ERROR_VALUE, message, IndexError)
    first = last = 0
    lengths = []
    ascending = True
    for axis, length in enumerate(shape):
        picked = _positions(indices[axis] if axis < len(indices) else slice(None), length)
        if isinstance(picked, int):
            picked = range(picked, picked + 1)
        else:
            lengths.append(len(picked))
        first = first * length + picked.start
        last = last * length + (picked[-1] if picked else 0)
        ascending &= picked.step > 0 or len(picked) == 1
    if not lengths:
        message = "an Array gives no single element: index its get() or numpy(), or take x[i : i + 1]"
        raise error(c.USMCL_ERROR_TYPE, message)
    count = math.prod(lengths)
    if not count:
        # The end of an allocation may be the start of its neighbour.
        return 0, tuple(lengths)
    if not ascending or last - first + 1 != count:
        raise wrong_value(
            f"{key!r} picks no contiguous part of the shape {shape}: index get() or numpy()"
        )
    return first, tuple(lengths)
