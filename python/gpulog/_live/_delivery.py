"""Collects from the helper's inbox, and hands text, records and warnings to their destination."""

import ctypes
import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal

from .. import _native
from .._errors import GpulogWarning
from .._record import Record, escape
from .._tensors import Prints
from ._advice import in_python_terms
from ._copy import copy_record, message_of
from ._settings import LOGGING_LEVELS
from ._text import Lines, Text

Destination = (
    Literal["stdout", "stderr", "off"] | logging.Logger | list[Record] | Callable[[Record], object]
)

_STREAMS = ("stdout", "stderr")


def _log(logger: logging.Logger, record: Record) -> None:
    level = LOGGING_LEVELS[record.level]
    if record.kind == "span" or not logger.isEnabledFor(level):
        return
    message = escape(record.message.removesuffix("\n"))
    entry = logger.makeRecord(
        logger.name, level, record.file, record.line, message, (), None, record.function
    )
    entry.created, entry.msecs = record.time_ns / 1e9, record.time_ns // 10**6 % 1000
    entry.gpulog = record
    logger.handle(entry)


def _receiver(to: Destination) -> Callable[[Record], object] | None:
    if isinstance(to, logging.Logger):
        return lambda record: _log(to, record)
    if isinstance(to, list):
        return to.append
    if callable(to):
        return to
    if to not in (*_STREAMS, "off"):
        raise ValueError(
            f"to must be 'stdout', 'stderr', 'off', a logger, a list or a function, not {to!r}"
        )
    return None


def _letters(first: int | None) -> Iterator[_native.Letter]:
    address = first
    while address:
        letter = _native.Letter.from_address(address)
        yield letter
        address = letter.next


class Delivery:
    def __init__(self, to: Destination | None, last: int, max_lines: Lines) -> None:
        if not isinstance(last, int) or not 0 <= last < 2**31:
            raise ValueError(f"last must be a number of records, 0 or more, not {last!r}")
        self._receive = None if to is None else _receiver(to)
        self._last = last
        # The library's setting of that name. Without it, there is text unless there is a file.
        self.text_setting = None if to is None else b"stdout" if to in _STREAMS else b"off"
        self.text = Text("stderr" if to == "stderr" else "stdout", max_lines)
        self.prints = Prints()
        self._lock = threading.RLock()
        self._failures: list[tuple[int, str]] = []
        self._raised: Exception | None = None  # the first from the destination
        # Lists of letters, each with the place reached in it, so that Ctrl-C, or a drain from
        # within a callback, neither loses nor reorders the rest.
        self._pending: deque[tuple[int | None, Iterator[_native.Letter]]] = deque()

    def open(self, request: _native.InitRequest) -> None:
        helper = _native.helper()
        stream = helper.gl_inbox_open(self._receive is not None, self._last)
        if not stream:
            raise MemoryError
        request.handler = ctypes.cast(helper.gl_inbox_handler, ctypes.c_void_p)
        request.text_stream = stream
        request.sink = ctypes.cast(helper.gl_inbox_sink, ctypes.c_void_p)
        request.prints = ctypes.cast(helper.gl_inbox_add_prints, ctypes.c_void_p)
        request.last = max(self._last, 1) if self._receive is None else 0  # 0 is all

    def close(self) -> None:
        helper = _native.helper()
        _native.library().gpulog_remove_sink(helper.gl_inbox_sink, None)
        self.collect_prints()
        helper.gl_inbox_close()
        with self._lock:
            while self._pending:
                helper.gl_inbox_free(self._pending.pop()[0])

    def forget(self) -> None:
        """In a forked child, where what is pending is the parent's, and so may the lock be."""
        self._lock = threading.RLock()
        self._pending.clear()
        self.close()

    def collect_prints(self) -> None:
        with self._lock:
            _native.helper().gl_inbox_take_prints(_native.PrintsTaker(self.prints.add))

    def collect(self) -> None:
        helper = _native.helper()
        with self._lock:
            first = helper.gl_inbox_take()
            self._pending.append((first, _letters(first)))
            while self._pending:
                letter = next(self._pending[0][1], None)
                if letter is None:
                    helper.gl_inbox_free(self._pending.popleft()[0])
                    continue
                try:
                    self._deliver(letter)
                except Exception as error:  # noqa: BLE001 - see take_raised
                    self._raised = self._raised or error
            if dropped := helper.gl_inbox_dropped():
                problem = f"gpulog: out of memory: {dropped} records or pieces of text were dropped"
                self._failures.append((_native.Status.MEMORY, problem))

    def _deliver(self, letter: _native.Letter) -> None:
        if letter.kind == letter.TEXT:
            self.text.write(message_of(letter.record))
        elif letter.kind == letter.EXPLANATION:
            text = _native.text_of(message_of(letter.record)).rstrip()
            if letter.status:
                self._failures.append((letter.status, text))
            else:
                warnings.warn(in_python_terms(text), GpulogWarning, stacklevel=1)
        elif self._receive:
            self._receive(copy_record(letter.record))

    def take_failures(self) -> list[tuple[int, str]]:
        with self._lock:
            failures, self._failures = self._failures, []
        return failures

    def take_raised(self) -> Exception | None:
        with self._lock:
            raised, self._raised = self._raised, None
        return raised

    def last_records(self) -> list[Record]:
        helper = _native.helper()
        first = helper.gl_inbox_copy_last()
        try:
            return [copy_record(letter.record) for letter in _letters(first)]
        finally:
            helper.gl_inbox_free(first)
