"""Says what each Python value is, as the bytes of a usmcl_arg. The library checks and converts it."""

from __future__ import annotations

import ctypes
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native as c
from ._array import Array
from ._elements import NUMBER_TYPES, element_of, host_array, packer
from ._errors import error, wrong_value
from ._info import ParameterInfo
from ._values import address, natural

SIZE = ctypes.sizeof(c.usmcl_arg)
_NUMBER_FORMS = {
    "b": (c.USMCL_ARG_UINT, "?7x"),
    "i": (c.USMCL_ARG_INT, "q"),
    "u": (c.USMCL_ARG_UINT, "Q"),
    "f": (c.USMCL_ARG_FLOAT, "d"),
}
_pack_pointer = packer(c.USMCL_ARG_POINTER)
_pack_natural = packer(c.USMCL_ARG_UINT)


@dataclass(frozen=True)
class Local:
    """The argument for a `local` pointer: `nbytes` of memory for each work-group."""

    nbytes: int

    def __post_init__(self) -> None:
        natural(self.nbytes, "nbytes")


def _number_packer(dtype: np.dtype[Any]) -> Callable[[Any], bytes]:
    form, code = _NUMBER_FORMS[dtype.kind]
    return packer(form, NUMBER_TYPES[dtype], 0, code)


# For the exact types whose whole value fits in the usmcl_arg.
PACKERS: dict[type, Callable[[Any], bytes]] = {
    int: packer(c.USMCL_ARG_INT, code="q"),
    float: packer(c.USMCL_ARG_FLOAT, code="d"),
    type(None): lambda _: _pack_pointer(0),
    Local: lambda local: packer(c.USMCL_ARG_LOCAL, 0, local.nbytes)(0),
    **{np.dtype(code).type: _number_packer(np.dtype(code)) for code in "?bBhHiIlLqQefd"},
}
# The types of which a value is an address, when the parameter is a pointer.
ADDRESS_TYPES = (int, np.uintp)


def pack_number(value: Any) -> bytes:
    if isinstance(value, np.generic) and type(value) in PACKERS:
        return PACKERS[type(value)](value)
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= (whole := int(value)) < 2**64:
            raise wrong_value(f"{value} does not fit in 64 bits")
        return _pack_natural(whole) if whole >= 2**63 else PACKERS[int](whole)
    if isinstance(value, numbers.Real):
        return PACKERS[float](float(value))
    raise error(c.USMCL_ERROR_TYPE, f"a {type(value).__name__} cannot be passed to a kernel")


class Arguments:
    """Packs arguments of any type, and holds the memory that they point at."""

    def __init__(self) -> None:
        self.packed = b""
        self.during_call: list[object] = []
        self.during_run: list[object] = []

    def add(self, value: Any, parameter: ParameterInfo | None) -> None:
        """`parameter` is the one that gets the value, if it is known to point at global memory."""
        self.packed += self._pack(value, parameter)

    def _pack(self, value: Any, parameter: ParameterInfo | None) -> bytes:
        if isinstance(value, Array):
            self.during_call.append(value._hold())
            return value._element.pack_rows(value._ptr, value._shape)
        if isinstance(value, ctypes.c_void_p) or (parameter and type(value) in ADDRESS_TYPES):
            return _pack_pointer(address(value, "a pointer"))
        if parameter and isinstance(value, np.ndarray):
            return self._pack_host_pointer(value, parameter)
        if value is None or isinstance(value, Local):
            return PACKERS[type(value)](value)
        if isinstance(value, ctypes.Structure | ctypes.Union | bytes):
            type_ = c.USMCL_TYPE_UNKNOWN if isinstance(value, bytes) else c.USMCL_TYPE_STRUCT
            return self._pack_data(c.USMCL_ARG_BYTES, type_, np.frombuffer(bytes(value), np.uint8))
        if isinstance(value, tuple | list):
            return self._pack_vector(_lanes(value))
        if isinstance(value, complex | np.complexfloating):
            return self._pack_vector(np.array([value.real, value.imag]))
        if isinstance(value, np.ndarray | np.void | ctypes.Array | ctypes._SimpleCData):
            data = host_array(value)
            if data.dtype.kind == "V":
                return self._pack_data(c.USMCL_ARG_BYTES, element_of(data.dtype).type, data)
            if data.ndim == 0 and data.dtype.kind in "biufc":
                return self._pack(data[()], None)
            return self._pack_vector(data)
        return pack_number(value)

    def _pack_vector(self, data: NDArray[Any]) -> bytes:
        if data.dtype not in NUMBER_TYPES or data.ndim != 1:
            message = f"a vector is a row of real numbers, not {data.shape} of {data.dtype}"
            raise error(c.USMCL_ERROR_TYPE, message)
        return self._pack_data(c.USMCL_ARG_VECTOR, NUMBER_TYPES[data.dtype], data)

    def _pack_data(self, form: int, type_: int, data: NDArray[Any]) -> bytes:
        self.during_call.append(data)
        return packer(form, type_, data.nbytes)(data.ctypes.data)

    def _pack_host_pointer(self, array: NDArray[Any], parameter: ParameterInfo) -> bytes:
        """The library takes it if it is a view of pointer memory, or the device reaches all memory."""
        element = element_of(array.dtype)
        if not array.flags.c_contiguous or element.dtype != array.dtype:
            raise wrong_value("the NumPy array is strided or byte-swapped: pass ctx.array() of it")
        if not (
            array.flags.writeable or "const" in parameter.qualifiers or parameter.space != "global"
        ):
            raise wrong_value("the NumPy array is read-only, and the kernel may write to it")
        self.during_run.append(array)
        return element.pack_rows(array.ctypes.data, array.shape)


def _lanes(values: tuple[Any, ...] | list[Any]) -> NDArray[Any]:
    # NumPy would round a mix of small and huge integers to float64.
    huge = all(isinstance(each, int) and each >= 0 for each in values) and any(v >> 63 for v in values)
    return host_array(values, np.uint64 if huge else None)
