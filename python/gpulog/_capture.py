"""`with gpulog.capture():` runs the library for the length of a block."""

from __future__ import annotations

import atexit
import ctypes
import functools
import operator
import os
import sys
import threading
import warnings
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _frameworks, _native
from ._delivery import Delivery, Destination
from ._errors import CudaError, Error, GpulogWarning, TimedOutError
from ._native import Status
from ._settings import Selection, Settings, as_text, as_variables, make_options, variable

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_COLLECT_SECONDS = 0.02
_only_one = threading.Lock()

# Cached, so that a name lasts for as long as the library may quote it.
_file_name = functools.cache(os.fsencode)


def _caller() -> tuple[bytes, int, None]:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return _file_name(frame.f_code.co_filename), frame.f_lineno, None


class Stats(NamedTuple):
    """Counts as of the last drain. `ring_needed` is the size that would have lost nothing, or 0."""

    delivered: int = 0
    lost: int = 0
    skipped: int = 0
    unreadable_bytes: int = 0
    ring_needed: int = 0


class Capture:
    """What `capture` returns. A process has one open at a time."""

    def __init__(self, to: Destination, last: int, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._options = make_options(settings)
        self._delivery = Delivery(to, last)
        self._process: int | None = None  # that has it open; a forked child must leave it alone
        self._stats = Stats()
        self._attached: list[object] = []  # kept loaded until the library has let go of them
        self._collector: threading.Thread | None = None
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        library = _native.library()
        _frameworks.refuse_during_graph_capture("start")
        if not _only_one.acquire(blocking=False):
            raise Error("a gpulog.capture() is already open in this process: they do not nest")
        try:
            self._delivery.open(self._options)
            with as_variables(self._settings):
                status = library.gpulog_init(self._options)
            self._process = os.getpid() if status == Status.OK else None
            self._check(status)
        except BaseException:
            if self._process:
                library.gpulog_shutdown_at(*_caller())
            self._release()
            raise
        atexit.register(self.close)
        # Each of these makes the library deliver from a thread of its own.
        names = ("flush", "on_full", "rate", "control")
        if any(self._settings.get(name) or variable(name) for name in names):
            self._stop.clear()
            self._collector = threading.Thread(target=self._collect, name="gpulog", daemon=True)
            self._collector.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        raised: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            self.close()
        except Error as failure:
            # A fault repeats at every later call, and its first report is the useful one.
            if isinstance(raised, (CudaError, TimedOutError)) and type(raised) is type(failure):
                return
            if raised is None or isinstance(raised, Exception):
                raise failure from raised
            warnings.warn(str(failure), GpulogWarning, stacklevel=2)

    def close(self) -> None:
        """Drains and stops, as the end of the block does."""
        if self._process != os.getpid():
            return
        _frameworks.refuse_during_graph_capture("end a capture() block")
        status = None
        try:
            status = _native.library().gpulog_shutdown_at(*_caller())
            self._stop.set()
            if self._collector:
                self._collector.join()
            self._stats = self.stats
            self._check(status)
        finally:
            # Refused, during a graph capture: the library is still running.
            if status != Status.USAGE:
                self._release()

    def drain(self, stream: Any = None) -> None:
        """Waits for the current device, or for one stream, and delivers."""
        library = self._library()
        _frameworks.refuse_during_graph_capture("drain")
        if stream is None:
            self._check(library.gpulog_drain_at(*_caller()))
        else:
            handle = _frameworks.stream_handle(stream)
            self._check(library.gpulog_drain_stream_at(handle, 0, *_caller()))

    def poll(self) -> None:
        """Delivers what is finished, without waiting."""
        self._check(self._library().gpulog_poll())

    def attach(self, *code: Any) -> None:
        """Covers the current device, extensions loaded since the block began, and `code`:
        cupy.RawKernel and RawModule objects, or CUmodule handles."""
        library = self._library()
        _frameworks.refuse_during_graph_capture("attach")
        handles = [_frameworks.module_handle(item) for item in code]
        self._check(library.gpulog_attach())
        self._attached += code
        for handle in handles:
            self._check(library.gpulog_attach_module(handle))

    def mark(self, stream: Any = None, /, **marks: int) -> None:
        """Later records of the current PyTorch or CuPy stream, or of `stream`, carry these."""
        library = self._library()
        handle = (
            _frameworks.current_stream() if stream is None else _frameworks.stream_handle(stream)
        )
        for name, value in marks.items():
            if not -(2**63) <= operator.index(value) < 2**63:
                raise ValueError(f"the mark {name} must fit in 64 bits with a sign, not {value}")
            if status := library.gpulog_mark(handle, as_text("a mark's name", name), value):
                self._check(status)

    def configure(self, **settings: Selection) -> None:
        """Changes level, site, block, thread, kernel or rank for later launches."""
        library = self._library()
        _frameworks.refuse_during_graph_capture("change a setting")
        for name, value in settings.items():
            self._check(library.gpulog_configure(name.encode(), as_text(name, value)))

    @property
    def stats(self) -> Stats:
        if self._process is None:
            return self._stats
        stats = _native.Stats(size=ctypes.sizeof(_native.Stats))
        _native.library().gpulog_get_stats(stats)
        return Stats(*stats.counts)

    def _library(self) -> ctypes.CDLL:
        if self._process != os.getpid():
            raise Error("this capture is not open: use it inside `with gpulog.capture() as log:`")
        return _native.library()

    def _collect(self) -> None:
        while not self._stop.wait(_COLLECT_SECONDS):
            self._delivery.collect()

    def _check(self, status: int) -> None:
        library = _native.library()
        code = library.gpulog_last_cuda_error()
        own = _native.text_of(library.gpulog_last_error()).rstrip()
        self._delivery.collect()
        raised = self._delivery.take_raised()
        if failures := self._delivery.take_failures() or ([(status, own)] if status else []):
            diagnosis = "\n".join(dict.fromkeys(text for _, text in failures))
            raise self._error(status or failures[0][0], diagnosis, code) from raised
        if raised:
            raise raised

    def _error(self, status: int, diagnosis: str, code: int) -> Exception:
        if status == Status.CUDA:
            return CudaError(diagnosis, self._delivery.last_records(), code)
        if status == Status.TIMEOUT:
            return TimedOutError(diagnosis, self._delivery.last_records())
        return ValueError(diagnosis) if status == Status.SETTING else Error(diagnosis)

    def _release(self) -> None:
        atexit.unregister(self.close)
        self._stop.set()
        self._delivery.close()
        self._attached.clear()
        self._process = self._collector = None
        _only_one.release()


def capture(
    to: Destination | None = None, *, last: int = 20, **settings: Unpack[Settings]
) -> Capture:
    """Logs from kernels while the block runs, and drains at its end.

    `to` is "stdout", "stderr", "off", a logging.Logger, a list, or a function that takes a Record.
    The default is "stdout", or "off" when there is a file. A CudaError carries the `last` records.
    """
    if to is None:
        file = os.environ.get("GPULOG_FILE", "").strip() or str(settings.get("file") or "")
        no_file = file.strip().lower() in ("", "off", "none", "no", "false", "0")
        to = "stdout" if no_file else "off"
    return Capture(to, last, dict(settings))
