"""Ownership of C handles and allocations.

The finalizers here are the library's quiet functions themselves, with no Python code around them.
So they cannot raise, need no module that the interpreter may have torn down, and cannot swallow a
Ctrl-C, which Python delivers to whatever Python code runs next and drops if that is a __del__."""

from __future__ import annotations

import functools
from collections.abc import Callable
from ctypes import byref, c_void_p
from types import MethodType
from typing import NoReturn

from . import _native as c
from ._errors import error
from ._library import check, lib, untyped


class Handle(c_void_p):
    """A usmcl handle that is released when it is dropped. A second release does no harm."""

    __slots__ = ()
    __del__ = property(functools.partial(MethodType, untyped("usmcl_handle_release_quiet")))


class Allocation:
    """The one owner of an allocation, held by every array and view of it."""

    __slots__ = ("__del__",)
    __del__: Callable[[], object]


class Unpicklable:
    """Refuses pickle and copy, which would make a second owner or a handle into another process."""

    __slots__ = ("__weakref__",)
    _instead = "make another where it is needed"

    def __reduce__(self) -> NoReturn:
        message = f"a usmcl.{type(self).__name__} cannot be pickled or copied: {self._instead}"
        raise error(c.USMCL_ERROR_TYPE, message)


class Object(Unpicklable):
    """An object that owns a handle. A new one is empty, for a C call to fill."""

    __slots__ = ("_handle",)

    def __init__(self) -> None:
        self._handle = Handle()


def raw(handle: Handle, which: int) -> int:
    """The OpenCL object behind a handle; `which` is a usmcl_raw."""
    result = c_void_p()
    check(lib.usmcl_handle_raw(handle, which, byref(result)))
    return result.value or 0
