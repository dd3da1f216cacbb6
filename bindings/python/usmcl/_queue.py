"""Queues, events, waits, and the host memory that queued commands still use."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import math
import numbers
import time
from collections.abc import Callable, Iterable, Iterator
from ctypes import byref
from typing import Any, TypeAlias

from . import _native as c
from ._errors import error, wrong_type, wrong_value
from ._handles import Handle, Object, raw
from ._library import check, immortal, lib
from ._values import several

# Python sees Ctrl-C only between C calls, so none of them waits for longer than this.
_SLICE_NS = 50_000_000
# A sweep of `_in_flight` ends at this many unfinished commands, so its cost does not grow with them.
_SWEEP_MISSES = 8


def _seconds(timeout: object) -> float:
    if not isinstance(timeout, numbers.Real):
        raise wrong_type("timeout", "a number of seconds or None", timeout)
    if not float(timeout) >= 0:
        raise wrong_value(f"timeout must be 0 or more seconds, not {timeout}")
    return float(timeout)


def wait(
    function: Callable[[Handle, int], int],
    handle: Handle,
    timeout: float | None,
    mark: Callable[[Handle, object], int] | None = None,
) -> None:
    """Calls one of the library's timed waits until it ends, or `timeout` seconds have passed.

    Each call covers the work queued by then, so a busy thread could keep it going for ever. After
    the first, `mark` therefore gives an event to wait for instead."""
    left = math.inf if timeout is None else _seconds(timeout)
    deadline = time.monotonic() + left
    while (status := function(handle, int(min(left * 1e9, _SLICE_NS)))) == c.USMCL_ERROR_TIMEOUT:
        if (left := deadline - time.monotonic()) <= 0:
            raise error(status, f"the work did not end within {timeout} s; it is still running")
        if mark:
            event = Handle()
            check(mark(handle, byref(event)))
            function, handle, mark = lib.usmcl_event_wait, event, None
    check(status)
    if _in_flight:
        sweep()


class Event(Object):
    """The completion of one command. Pass it as `after=` to order work on another queue."""

    __slots__ = ("_host_memory",)
    _host_memory: object

    @property
    def handle(self) -> int:
        """The raw cl_event."""
        return raw(self._handle, c.USMCL_RAW_EVENT)

    @property
    def done(self) -> bool:
        """Whether the command has ended. Only a wait reports a failure and makes its writes visible."""
        if (ended := self._poll()) is None:
            # A poll fails without a message; a wait says what is wrong.
            check(lib.usmcl_event_wait(self._handle, 0))
        return ended is not False

    def _poll(self) -> bool | None:
        ended = ctypes.c_uint32()
        return None if lib.usmcl_event_poll(self._handle, byref(ended)) else bool(ended.value)

    def wait(self, timeout: float | None = None) -> None:
        """Waits for the command, and those before it on its queue, for at most `timeout` seconds."""
        wait(lib.usmcl_event_wait, self._handle, timeout)

    def elapsed(self, last: Event | None = None) -> float:
        """Waits, then gives the device's seconds from this command's start to the end of `last`.

        `last` is this command unless given. Both must come from a `Context.queue(timing=True)`."""
        last = self if last is None else last
        if not isinstance(last, Event):
            raise wrong_type("last", "an Event", last)
        self.wait()
        last.wait()
        nanoseconds = ctypes.c_uint64()
        check(lib.usmcl_event_elapsed(self._handle, last._handle, byref(nanoseconds)))
        return nanoseconds.value / 1e9

    def __repr__(self) -> str:
        state = {True: "done", False: "pending", None: "lost"}[self._poll()]
        return f"<usmcl.Event {state}>"


After: TypeAlias = Event | Iterable[Event] | None


class Queue(Object):
    """An in-order stream of commands, from `Context.queue`. Pass it as `queue=`."""

    __slots__ = ()

    @property
    def handle(self) -> int:
        """The raw cl_command_queue. From now on, frees and waits cover what others put on it."""
        return raw(self._handle, c.USMCL_RAW_QUEUE)

    def mark(self) -> Event:
        """Gives an event that completes after all the commands queued so far."""
        event = Event()
        check(lib.usmcl_queue_mark(self._handle, byref(event._handle)))
        return event

    def finish(self, timeout: float | None = None) -> None:
        """Waits for the commands queued so far, for at most `timeout` seconds."""
        wait(lib.usmcl_queue_wait, self._handle, timeout, lib.usmcl_queue_mark)

    def release(self) -> None:
        """Lets go of the queue now, without waiting. Its commands still run."""
        check(lib.usmcl_queue_release(self._handle))

    def __enter__(self) -> Queue:
        return self

    def __exit__(self, *exception: object) -> None:
        lib.usmcl_handle_release_quiet(self._handle)

    def __repr__(self) -> str:
        return f"<usmcl.Queue {self._handle.value or 0:#x}>"


def set_order(struct: Any, queue: Queue | None, after: After) -> None:
    """Sets the queue and the events of a usmcl_order or a usmcl_launch."""
    if queue is not None:
        if not isinstance(queue, Queue):
            raise wrong_type("queue", "a Queue", queue)
        struct.queue = queue._handle
    if events := several(after, str):
        for event in events:
            if not isinstance(event, Event):
                raise wrong_type("after", "an Event or several", event)
        struct.after = (ctypes.c_void_p * len(events))(*(event._handle for event in events))
        struct.after_count = len(events)
        # The array holds copies of the handles, and a generator's events may have no other owner.
        struct.events = events


def enqueue(
    function: Callable[..., int],
    *arguments: object,
    queue: Queue | None,
    after: After,
    host_memory: object = None,
) -> Event:
    """Calls a function whose last parameters are an order and an event."""
    order = c.usmcl_order(ctypes.sizeof(c.usmcl_order))
    set_order(order, queue, after)
    with using(host_memory) as event:
        check(function(*arguments, byref(order), byref(event._handle)))
    return event


# Immortal, since a driver's threads go on copying while the interpreter frees its modules.
_in_flight: collections.deque[Event] = immortal(collections.deque())


def keep_until_done(event: Event, host_memory: object) -> None:
    if event._handle:
        event._host_memory = host_memory
        _in_flight.append(event)


@contextlib.contextmanager
def using(host_memory: object) -> Iterator[Event]:
    """Gives an empty event. If a command fills it, `host_memory` stays alive until that ends."""
    event = Event()
    try:
        yield event
    finally:
        if host_memory:
            keep_until_done(event, host_memory)
    sweep()


def sweep() -> None:
    """Lets go of the host memory of commands that have ended.

    Each step is one atomic operation on the deque, and none takes out an unfinished event. So it
    needs no lock, and neither a Ctrl-C nor a fork can catch it halfway."""
    misses = 0
    with contextlib.suppress(IndexError, ValueError):  # another thread got there first
        while misses < min(_SWEEP_MISSES, len(_in_flight)):
            if (event := _in_flight[0])._poll():
                event._host_memory = None
                _in_flight.remove(event)
            else:
                _in_flight.rotate(-1)
                misses += 1
