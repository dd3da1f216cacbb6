"""Element types: from NumPy's dtypes to C's, and host data converted to them."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native as c
from ._errors import Error, error, wrong_value
from ._values import TYPES

NUMBER_TYPES: dict[np.dtype[Any], int] = {
    **{np.dtype(word): value for word, value in TYPES.values.items() if word != "struct"},
    np.dtype(bool): c.USMCL_TYPE_UINT8,
}


def packer(form: int, type_: int = 0, size: int = 0, code: str = "Q") -> Callable[[Any], bytes]:
    """A function from a value, of the `struct` module's `code`, to the bytes of a usmcl_arg."""
    return functools.partial(struct.Struct("IIQ" + code).pack, form, type_, size)


class Element(NamedTuple):
    """An element type, with all that an array needs of it worked out once."""

    dtype: np.dtype[Any]
    size: int
    type: int  # a usmcl_type
    pack_pointer: Callable[[int], bytes]

    def pack_rows(self, pointer: int, shape: tuple[int, ...]) -> bytes:
        """Like `pack_pointer`, but it tells of rows of three numbers, which are no float3."""
        if len(shape) > 1 and shape[-1] == 3 and self.dtype in NUMBER_TYPES:
            return packer(c.USMCL_ARG_POINTER, self.type, 3 * self.size)(pointer)
        return self.pack_pointer(pointer)


@contextmanager
def numpy_errors(doing: str) -> Iterator[None]:
    """Turns NumPy's refusal of an input into a usmcl.Error."""
    try:
        yield
    except Error:
        raise
    except TypeError as failure:
        raise error(c.USMCL_ERROR_TYPE, f"cannot {doing}: {failure}") from None
    except (ValueError, OverflowError) as failure:
        raise wrong_value(f"cannot {doing}: {failure}") from None


# By the spelling that the caller used. Only plain numbers: a structured dtype's names can change.
KNOWN_ELEMENTS: dict[object, Element] = {}


def _type_of(dtype: np.dtype[Any]) -> int:
    """A complex number, or a struct of several numbers of one type, counts as a row of that type."""
    if dtype.kind == "c":
        dtype = np.finfo(dtype).dtype
    elif dtype.names and len(parts := {dtype[name].base for name in dtype.names}) == 1:
        (part,) = parts
        if dtype.itemsize > part.itemsize > 0 and dtype.itemsize % part.itemsize == 0:
            dtype = part
    return NUMBER_TYPES.get(dtype, c.USMCL_TYPE_STRUCT)


def element_of(spelling: Any) -> Element:
    """The element for anything that names a dtype, in the machine's byte order."""
    with numpy_errors(f"use {spelling!r} as a dtype"):
        dtype = np.dtype(spelling)
    if dtype.hasobject or not dtype.itemsize:
        raise error(c.USMCL_ERROR_TYPE, f"dtype {dtype} is not plain data of a fixed size")
    if dtype.subdtype:
        message = f"dtype {dtype} is an array: use {dtype.base}, and end the shape with {dtype.shape}"
        raise error(c.USMCL_ERROR_TYPE, message)
    # isnative overlooks the byte order of fields that are arrays.
    if dtype.names or not dtype.isnative:
        dtype = dtype.newbyteorder("=")
    type_ = _type_of(dtype)
    element = Element(dtype, dtype.itemsize, type_, packer(c.USMCL_ARG_POINTER, type_, dtype.itemsize))
    if dtype.kind in "biufc" and isinstance(spelling, str | type | np.dtype) and not dtype.metadata:
        KNOWN_ELEMENTS[spelling] = element
    return element


def host_array(data: Any, dtype: Any = None) -> NDArray[Any]:
    """Any data as a C-contiguous array in the machine's byte order. A `dtype` casts as NumPy does."""
    with numpy_errors("make an array of the data"):
        array = np.asarray(memoryview(data) if isinstance(data, bytes) and not dtype else data, dtype)
        return np.asarray(array, element_of(array.dtype).dtype, order="C")


def _of_objects(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same layout of fields, in which every number stays as it was given."""
    if dtype.names:
        return np.dtype(
            [(name, _of_objects(dtype[name].base), dtype[name].shape) for name in dtype.names]
        )
    return np.dtype(object)


def _check_fields(given: NDArray[Any], dtype: np.dtype[Any]) -> None:
    for name in dtype.names or ():
        _check_fields(given[name], dtype[name].base)
    if dtype.kind in "biu":
        converted(given.tolist() if given.dtype.hasobject else given, dtype)


def converted(data: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Like `host_array`, but the only change that a number may suffer is a float's rounding."""
    if isinstance(data, np.ndarray) and data.dtype == dtype:
        return np.asarray(data, order="C")
    if dtype.kind not in "biufc":
        if getattr(data, "dtype", dtype).names != dtype.names:
            raise error(c.USMCL_ERROR_TYPE, f"cannot store {data.dtype} in an array of {dtype}")
        result = host_array(data, dtype)
        if dtype.names:
            is_numpy = isinstance(data, np.ndarray | np.void)
            _check_fields(np.asarray(data, None if is_numpy else _of_objects(dtype)), dtype)
        return result
    with numpy_errors(f"convert the data to {dtype}"), np.errstate(invalid="ignore"):
        given = np.asarray(data)
        whole_numbers = given.dtype.hasobject and all(isinstance(each, int) for each in given.flat)
        if not whole_numbers and given.dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf"):
            raise error(c.USMCL_ERROR_TYPE, f"cannot store {given.dtype} in an array of {dtype}")
        # From `data`, since NumPy guesses float64 for a list that holds both small and huge integers.
        result = np.asarray(data, dtype, order="C")
        if dtype.kind in "biu" and (changed := result != given).any():
            raise wrong_value(f"{given[changed].flat[0]} does not fit an array of {dtype}")
    return result
