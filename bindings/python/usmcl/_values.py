"""Checks Python values on their way to C, where ctypes would cut or misread them without a word."""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Iterable
from typing import Any

from . import _native as c
from ._errors import wrong_type, wrong_value


def natural(value: Any, name: str, bits: int = 64) -> int:
    """An integer that fits an unsigned C type."""
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None
    if not 0 <= number < 1 << bits:
        raise wrong_value(f"{name} must be from 0 to 2**{bits} - 1, not {number}")
    return number


def address(value: Any, name: str) -> int:
    """A raw pointer or OpenCL handle, from an integer, None, a c_void_p or a PyOpenCL object."""
    value = value.value if isinstance(value, ctypes.c_void_p) else getattr(value, "int_ptr", value)
    return 0 if value is None else natural(value, name)


def encode(text: object, name: str) -> bytes:
    """A C string."""
    if not isinstance(text, str):
        raise wrong_type(name, "a string", text)
    if "\0" in text:
        raise wrong_value(f"{name} must not hold a NUL character: {text!r}")
    return text.encode(errors="replace")


def encode_path(path: object, name: str) -> bytes:
    """A C string that names a file."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise wrong_type(name, "a path", path)
    if b"\0" in (encoded := os.fsencode(path)):
        raise wrong_value(f"{name} must not hold a NUL character: {path!r}")
    return encoded


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def several(values: Any, *single: type) -> list[Any]:
    """A list, from an iterable or from one item. The types in `single` count as one item."""
    if values is None:
        return []
    if not isinstance(values, Iterable) or isinstance(values, single) or not getattr(values, "ndim", 1):
        return [values]
    return list(values)


class Names:
    """A C enum, spelled as its constants are but in lower case and without their prefix."""

    def __init__(self, prefix: str) -> None:
        self.values: dict[str, int] = {
            name.removeprefix(prefix).lower(): value
            for name, value in vars(c).items()
            if name.startswith(prefix) and not name.endswith("_UNKNOWN")
        }

    def value(self, word: object, name: str) -> int:
        if not isinstance(word, str) or word not in self.values:
            raise wrong_value(
                f"{name} must be one of {', '.join(map(repr, self.values))}, not {word!r}"
            )
        return self.values[word]

    def bits(self, words: object, name: str) -> int:
        return sum({self.value(word, name) for word in several(words, str)})

    def word(self, value: int) -> str | None:
        return next((word for word, known in self.values.items() if known == value), None)

    def words(self, bits: int) -> frozenset[str]:
        return frozenset(word for word, bit in self.values.items() if bits & bit)


ACCESS = Names("USMCL_ACCESS_")
ADVICE = Names("USMCL_ADVICE_")
ALLOC_FLAGS = Names("USMCL_ALLOC_")
DEVICE_TYPES = Names("USMCL_DEVICE_")
FEATURES = Names("USMCL_FEATURE_")
FORMATS = Names("USMCL_FORMAT_")
KINDS = Names("USMCL_KIND_")
QUALIFIERS = Names("USMCL_QUALIFIER_")
REPORT_FORMATS = Names("USMCL_REPORT_")
SPACES = Names("USMCL_SPACE_")
TYPES = Names("USMCL_TYPE_")
