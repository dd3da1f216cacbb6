"""The context: one device, with its memory, queues and programs."""

from __future__ import annotations

import ctypes
import functools
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from ctypes import byref, c_size_t, c_void_p
from types import MethodType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _copy, _info, _interop, _profile, _program
from . import _native as c
from . import _values as v
from ._array import Array
from ._basecontext import BaseContext
from ._elements import KNOWN_ELEMENTS, converted, element_of, host_array
from ._errors import error
from ._handles import Allocation, Object, raw
from ._info import Device, KindInfo, PointerInfo, PoolInfo, describe, record
from ._library import check, lib, untyped
from ._profile import Profile
from ._program import Code, Path, Program
from ._queue import After, Event, Queue
from ._quick import accelerator
from ._shapes import shape_of
from ._steps import alloc_step, allocate
from ._tokens import release_ended

if TYPE_CHECKING:
    from ._ext import Extensions

Shape: TypeAlias = int | Sequence[int]
Flags: TypeAlias = str | Iterable[str] | None

_new, _init = object.__new__, Array.__init__
_free_quiet = untyped("usmcl_free_quiet")
# Finding one is quicker than making one, and a program asks for few different sizes.
_size_t = functools.lru_cache(maxsize=1024)(c_size_t)
_KINDS = v.KINDS.values


def _alloc_options(alignment: int | None, flags: Flags) -> object:
    alignment = 0 if alignment is None else v.natural(alignment, "alignment", 32)
    size = ctypes.sizeof(c.usmcl_alloc_options)
    return byref(c.usmcl_alloc_options(size, alignment, v.ALLOC_FLAGS.bits(flags, "each flag")))


class Context(BaseContext):
    """One device, with its memory and queues.

    `device` is a `Device`, a type ("gpu", "cpu"), all or part of a platform's or a device's name, or
    "#N". Without it, $USMCL_DEVICE selects, or else the best device is taken. `large_allocations`
    lifts the limit of about 4 GiB on Intel's GPUs, and does nothing elsewhere. `profile` keeps the
    figures for `profile()`."""

    __slots__ = ("_free",)

    def __init__(
        self,
        device: str | Device | None = None,
        *,
        large_allocations: bool = False,
        profile: bool = False,
    ) -> None:
        super().__init__()
        if isinstance(device, Device):
            device = f"#{device.index}"
        selector = None if device is None else v.encode(device, 'device, such as "gpu" or "#0",')
        flags = c.USMCL_CONTEXT_LARGE_ALLOCATIONS if large_allocations else 0
        flags |= c.USMCL_CONTEXT_PROFILE if profile else 0
        check(lib.usmcl_context_open(selector, flags, byref(self._handle)))
        self._set_up()

    @classmethod
    def adopt(cls, raw_context: Any, raw_device: Any = None) -> Context:
        """Wraps and retains a cl_context, given as an integer or a PyOpenCL object.

        `raw_device` picks one of its devices, if it has several."""
        self = cls.__new__(cls)
        Object.__init__(self)
        handles = v.address(raw_context, "raw_context"), v.address(raw_device, "raw_device")
        check(lib.usmcl_context_adopt(*handles, byref(self._handle)))
        self._set_up()
        return self

    def _set_up(self) -> None:
        super()._set_up()
        self._free = functools.partial(_free_quiet, self._handle)
        self._show_warning()

    def release(self) -> None:
        """Lets go of the context now, without waiting. NumPy views of its memory stay valid."""
        check(lib.usmcl_context_release(self._handle))

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *exception: object) -> None:
        # Not the quiet form, which skips USMCL_CHECK's leak report. The block may have released it.
        lib.usmcl_context_release(self._handle)

    def __repr__(self) -> str:
        device = getattr(self, "_device", None)
        return f"<usmcl.Context on {device.name} ({device.platform})>" if device else "<usmcl.Context>"

    @property
    def handle(self) -> int:
        """The raw cl_context."""
        return raw(self._handle, c.USMCL_RAW_CONTEXT)

    @property
    def device_handle(self) -> int:
        """The raw cl_device_id."""
        return raw(self._handle, c.USMCL_RAW_DEVICE)

    @property
    def platform_handle(self) -> int:
        """The raw cl_platform_id."""
        return raw(self._handle, c.USMCL_RAW_PLATFORM)

    @property
    def ext(self) -> Extensions:
        """Every OpenCL extension function and constant, by name."""
        # Its tables are large, and most programs never need them.
        from ._ext import Extensions

        return Extensions(self)

    def profile(self) -> Profile:
        """Waits, then gives the totals for each kernel and each sort of copy, fill and migration.

        The context needs `profile=True`, or $USMCL_PROFILE."""
        self.finish()
        return _profile.read(self._handle)

    # Memory

    def empty(
        self,
        shape: Shape,
        dtype: DTypeLike = float,
        *,
        kind: str = "device",
        alignment: int | None = None,
        flags: Flags = None,
    ) -> Array:
        """Allocates an uninitialised array of a `kind`: "device", "host" or "shared".

        `flags` are any of "dedicated", "write_combined", "place_host" and "place_device"."""
        try:
            element, code = KNOWN_ELEMENTS[dtype], _KINDS[kind]
        except (KeyError, TypeError):
            element = None
        if element is None:
            element, code = element_of(dtype), v.KINDS.value(kind, "kind")
        array: Array
        if accelerator and alignment is None and flags is None:
            array = accelerator.empty(self, shape, element, kind, code)
            if array is not None:
                return array
        lengths: tuple[int, ...]
        if type(shape) is int and shape >= 0:
            lengths, size = (shape,), shape * element.size
        else:
            lengths = shape_of(shape)
            size = math.prod(lengths) * element.size
        if size > sys.maxsize:
            message = f"shape {lengths} of {element.dtype} needs {size} bytes, which no device has"
            raise error(c.USMCL_ERROR_OUT_OF_MEMORY, message)
        options = None if alignment is None and flags is None else _alloc_options(alignment, flags)
        # The owner comes first, so that a Ctrl-C after the call cannot lose the memory.
        pointer, owner = c_void_p(), Allocation()
        owner.__del__ = MethodType(self._free, pointer)
        if status := alloc_step(self._handle, code, _size_t(size), options, byref(pointer), None):
            if status == c.USMCL_AGAIN:
                status = allocate(self._handle, code, _size_t(size), options, byref(pointer))
            check(status)
        if options is not None:
            self._show_warning()
        array = _new(Array)  # a call of the class costs a tenth of this method
        _init(array, self, owner, pointer.value, lengths, element, kind, True)  # type: ignore[arg-type]
        return array

    def zeros(
        self,
        shape: Shape,
        dtype: DTypeLike = float,
        *,
        kind: str = "device",
        alignment: int | None = None,
        flags: Flags = None,
        queue: Queue | None = None,
    ) -> Array:
        """Like `empty`, then a blocking fill with zero bytes."""
        array = self.empty(shape, dtype, kind=kind, alignment=alignment, flags=flags)
        array._fill(b"\0", queue)
        return array

    def empty_like(
        self,
        model: Array | ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        kind: str | None = None,
        alignment: int | None = None,
        flags: Flags = None,
    ) -> Array:
        """Like `empty`, with the shape of `model`, and unless they are given its dtype and kind."""
        if kind is None:
            kind = model.kind if isinstance(model, Array) else "device"
        like = model if isinstance(model, Array | np.ndarray) else host_array(model)
        dtype = like.dtype if dtype is None else dtype
        return self.empty(like.shape, dtype, kind=kind, alignment=alignment, flags=flags)

    def zeros_like(
        self,
        model: Array | ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        kind: str | None = None,
        alignment: int | None = None,
        flags: Flags = None,
        queue: Queue | None = None,
    ) -> Array:
        """Like `empty_like`, then a blocking fill with zero bytes."""
        array = self.empty_like(model, dtype, kind=kind, alignment=alignment, flags=flags)
        array._fill(b"\0", queue)
        return array

    def array(
        self,
        data: Array | ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        kind: str = "device",
        alignment: int | None = None,
        flags: Flags = None,
        queue: Queue | None = None,
    ) -> Array:
        """Like `empty`, then a blocking copy of an `Array` or of anything that np.asarray takes."""
        if isinstance(data, Array) and dtype is not None and element_of(dtype).dtype != data.dtype:
            data = data.get(queue=queue if data._context is self else None)
        source: Array | NDArray[Any]
        if isinstance(data, Array):
            source = data
        else:
            source = host_array(data) if dtype is None else converted(data, element_of(dtype).dtype)
        array = self.empty(source.shape, source.dtype, kind=kind, alignment=alignment, flags=flags)
        self.copy(array, source, queue=queue)
        return array

    def wrap(
        self,
        pointer: Any,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        *,
        owner: object = None,
    ) -> Array:
        """An array over memory that it does not own. It and its views keep `owner` alive.

        `pointer` is a PyOpenCL array; or, with a shape and a dtype, an address, a buffer or SVM."""
        pointer, given, type_, borrowed = _interop.resolve(self, pointer, shape, dtype, owner)
        start, lengths, element = v.address(pointer, "pointer"), shape_of(given), element_of(type_)
        info = self.pointer_info(start)
        if info.kind is None:
            raise error(c.USMCL_ERROR_POINTER, f"{start:#x} is not pointer memory of this context")
        size, room = math.prod(lengths) * element.size, info.base + info.size - start
        if size > room:
            message = f"{size} bytes run past the end of the allocation, {room} bytes after {start:#x}"
            raise error(c.USMCL_ERROR_POINTER, message)
        keep = owner._hold() if isinstance(owner, Array) else (owner,)
        return Array(self, (keep, borrowed), start, lengths, element, info.kind, False)

    def copy(
        self,
        destination: _copy.Side,
        source: _copy.Side | ArrayLike,
        nbytes: int | None = None,
        *,
        queue: Queue | None = None,
    ) -> None:
        """Waits for `queue`, or for all, then copies between arrays, NumPy arrays or raw pointers.

        Without `nbytes` it copies all the elements. With it, it copies bytes whatever their types."""
        _copy.run(self, destination, source, nbytes, queue)

    def copy_async(
        self,
        destination: _copy.Side,
        source: _copy.Side | ArrayLike,
        nbytes: int | None = None,
        *,
        queue: Queue | None = None,
        after: After = None,
    ) -> Event:
        """Queues a `copy`, and keeps its NumPy arrays alive until it ends."""
        return _copy.start(self, destination, source, nbytes, queue, after)

    def pointer_info(self, pointer: Array | int | None) -> PointerInfo:
        """Describes the allocation around any pointer; `kind` is None if it is not this context's."""
        start = pointer.ptr if isinstance(pointer, Array) else v.address(pointer, "pointer")
        info = describe(c.usmcl_pointer_info, lib.usmcl_pointer_query, self._handle, start)
        device = None
        if info.device >= 0:
            device = self._device if info.device == self._device.index else _info.device(info.device)
        flags = v.ALLOC_FLAGS.words(info.flags)
        return PointerInfo(v.KINDS.word(info.kind), info.base or 0, info.size, device, flags)

    def kind_info(self, kind: str) -> KindInfo:
        """Says how a kind of memory is provided. If the device cannot have it, the error says why."""
        code = v.KINDS.value(kind, "kind")
        info = describe(c.usmcl_kind_info, lib.usmcl_kind_describe, self._handle, code)
        return record(KindInfo, info, features=v.FEATURES.words(info.features))

    def stats(self) -> PoolInfo:
        """Gives the pool's figures."""
        release_ended()
        return record(PoolInfo, describe(c.usmcl_pool_info, lib.usmcl_pool_describe, self._handle))

    def trim(self) -> None:
        """Gives the pool's idle blocks back to the driver."""
        check(lib.usmcl_pool_trim(self._handle))

    def set_idle_limit(self, nbytes: int) -> None:
        """Caps the idle memory that the pool keeps for reuse."""
        check(lib.usmcl_pool_set_idle_limit(self._handle, v.natural(nbytes, "nbytes")))

    # Programs

    def build(
        self,
        code: Code,
        options: str | Iterable[str] = "",
        *,
        format: str | None = None,
        include_paths: Path | Iterable[Path] = (),
        constants: Mapping[int, float] | None = None,
        compile_only: bool = False,
    ) -> Program:
        """Builds a program from one piece of code or several.

        Strings are "source", pathlib paths are a "file" and bytes are "spirv", unless `format` says
        one of these, "binary" or "built_in". `constants` specialise SPIR-V. `compile_only` makes an
        object for `link`."""
        return _program.build(self, code, options, format, include_paths, constants, compile_only)

    def link(self, objects: Iterable[Program], options: str | Iterable[str] = "") -> Program:
        """Links programs that were built with `compile_only`."""
        return _program.link(self, objects, options)
