"""`with gpulog.capture():` runs the library for the length of a block."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import logging
import math
import operator
import os
import sys
import threading
import warnings
import weakref
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _loading, _native
from .._errors import CudaError, Error, GpulogWarning, TimedOutError
from .._native import Status
from .._tensors import Tensors, tensors
from . import _advice, _frameworks
from ._delivery import Delivery, Destination
from ._settings import Selection, Settings, as_text, as_texts, plain
from ._text import Lines
from ._waiting import PAUSE_SECONDS, Outcome, call_aside, outcome_of

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# Below this much, what the library has delivered waits for a drain, and for the thread that drains.
_BACKLOG_BYTES = 16 << 20
_SECONDS_AFTER_CTRL_C = 1
_USE_WITH = "write `with gpulog.capture():` around the launches"
_NEVER_ENTERED = f"gpulog: this capture was never started, so it logged nothing: {_USE_WITH}"

_only_one = threading.Lock()
_open: Capture | None = None
_forked = False
# What `mark` was given while nothing listened. None once a tensor has been logged.
_unheard_marks: dict[str, int] | None = {}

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

    def __init__(self, delivery: Delivery, append: bool, settings: dict[str, Any]) -> None:
        self._delivery = delivery
        self._append = append
        self._settings = as_texts(settings)
        self._request = _native.InitRequest()
        self._stats = Stats()
        self._gpu_failed = False  # at the last drain
        self._attached: list[object] = []  # kept loaded until the library has let go of them
        self._watch = contextlib.ExitStack()
        self._collector: threading.Thread | None = None
        self._stop = threading.Event()
        file, line, _ = _caller()
        self._unused = weakref.finalize(
            self, warnings.warn_explicit, _NEVER_ENTERED, GpulogWarning, os.fsdecode(file), line
        )

    def __repr__(self) -> str:
        """A notebook keeps a cell's last value, so there the warning would come too late."""
        state = "open" if _open is self else "closed"
        return f"<gpulog.Capture, {f'not started: {_USE_WITH}' if self._unused.alive else state}>"

    def __enter__(self) -> Self:
        global _open
        self._unused.detach()
        library = _native.library()
        _frameworks.refuse_during_graph_capture("start")
        if not _only_one.acquire(blocking=False):
            raise Error(
                "a gpulog.capture() is already open in this process, and they do not nest: "
                "gpulog.close() ends it"
            )
        try:
            self._delivery.open(self._request)
            status = self._start()
            _open = self if status == Status.OK else None
            self._check(status)
            self._warn_of_other_file()
            self._watch.enter_context(_loading.watching(self._attach_new_code))
        except BaseException:
            if _open:
                library.gpulog_shutdown_at(*_caller())
            self._release()
            raise
        atexit.register(self.close)
        self._stop = threading.Event()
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
            self._close(_SECONDS_AFTER_CTRL_C if kind is KeyboardInterrupt else math.inf)
        except Error as failure:
            # A fault repeats at every later call, and its first report is the useful one.
            if isinstance(raised, (CudaError, TimedOutError)) and type(raised) is type(failure):
                return
            if raised is None or isinstance(raised, Exception):
                raise failure from raised
            warnings.warn(str(failure), GpulogWarning, stacklevel=2)

    def close(self) -> None:
        """Drains and stops, as the end of the block does."""
        self._close(math.inf)

    def drain(self, stream: Any = None) -> None:
        """Waits for the current device, or for one stream, and delivers."""
        library = self._library()
        _frameworks.refuse_during_graph_capture("drain")
        call = functools.partial(library.gpulog_drain_at, *_caller())
        if stream is not None:
            handle = _frameworks.stream_handle(stream)
            call = functools.partial(library.gpulog_drain_stream_at, handle, 0, *_caller())
        waited = call_aside(call, self._delivery.collect)
        # Again here, with nothing left to wait for: a launch's error belongs to its thread.
        outcome = waited if waited and waited.status else outcome_of(call())
        self._gpu_failed = outcome.status in (Status.CUDA, Status.TIMEOUT)
        self._raise_for(outcome)

    def poll(self) -> None:
        """Delivers what is finished, without waiting."""
        self._check(self._library().gpulog_poll())

    def attach(self, *code: Any) -> None:
        """Covers the current device, and `code`: CUmodule handles, or CuPy's objects."""
        library = self._library()
        _frameworks.refuse_during_graph_capture("attach")
        handles = [_frameworks.module_handle(item) for item in code]
        self._check(library.gpulog_attach())
        self._attached += code
        for handle in handles:
            self._check(library.gpulog_attach_module(handle))

    def mark(self, stream: Any = None, /, **marks: int) -> None:
        """Later records of the current PyTorch or CuPy stream, or of `stream`, carry these."""
        self._library()
        if status := _set_marks(stream, marks):
            self._check(status)

    def configure(self, **settings: Selection) -> None:
        """Changes level, site, block, thread, kernel or rank for later launches."""
        library = self._library()
        _frameworks.refuse_during_graph_capture("change a setting")
        for name, value in settings.items():
            self._check(library.gpulog_configure(name.encode(), as_text(name, value)))

    def tensors(
        self,
        name: str,
        *,
        dtype: str | None = None,
        operand: int | None = None,
        rank: int | None = None,
        device: int | None = None,
    ) -> Tensors:
        """As Log.tensors, for this capture's prints so far. While it is open, this drains first."""
        if _open is self:
            self.drain()
            self._delivery.collect_prints()
        return tensors(self._delivery.prints, name, dtype, operand, rank, device)

    @property
    def stats(self) -> Stats:
        if _open is not self:
            return self._stats
        stats = _native.Stats(size=ctypes.sizeof(_native.Stats))
        _native.library().gpulog_get_stats(stats)
        return Stats(*stats.counts)

    def _library(self) -> ctypes.CDLL:
        if _open is not self:
            raise Error("this capture is not open: use it inside `with gpulog.capture() as log:`")
        return _native.library()

    def _warn_of_other_file(self) -> None:
        if used := self._request.other_file:
            ignored = "is ignored" if self._append else "and append=False are ignored"
            warnings.warn(
                f"gpulog: file={os.fsdecode(self._settings['file'])!r} {ignored}: "
                f"GPULOG_FILE or gpulog-run's --file is {os.fsdecode(used)!r}, and that wins",
                GpulogWarning,
                stacklevel=3,
            )

    def _init(self, **more: bytes | None) -> int:
        settings = {**self._settings, **more, "text": self._delivery.text_setting}
        words = [word for name, text in settings.items() if text for word in (name.encode(), text)]
        self._request.settings = (ctypes.c_char_p * (len(words) + 1))(*words)
        self._request.afresh = not self._append
        return int(_native.library().gpulog_private_init(self._request))

    def _start(self) -> int:
        status = self._init()
        # A child of a process that had started CUDA can run no kernel, but its host code logs.
        if status == Status.USAGE and _forked and not self._settings.get("devices"):
            self._delivery.collect()
            self._delivery.take_failures()
            status = self._init(devices=b"none")
        return status

    def _attach_new_code(self) -> None:
        # Which devices to cover is the user's choice, and to cover one would spoil a graph.
        if not self._request.uses_gpus or _advice.under_run():
            return
        if _frameworks.capturing():
            problem = "code that is loaded during a graph capture logs only after log.attach()"
            warnings.warn(f"gpulog: {problem}", GpulogWarning, stacklevel=1)
        else:
            self.attach()

    def _collect(self) -> None:
        stop = self._stop
        while not stop.wait(PAUSE_SECONDS):
            if self._request.is_live or _native.helper().gl_inbox_size() > _BACKLOG_BYTES:
                self._delivery.collect()

    def _wait_before_closing(self, seconds: float) -> Outcome | None:
        """A GPU that is still busy keeps the capture open, since its kernels use the ring."""
        library, waited = _native.library(), None
        try:
            call = functools.partial(library.gpulog_drain_at, *_caller())
            waited = call_aside(call, self._delivery.collect, seconds)
        finally:
            if waited is None:
                atexit.unregister(self.close)
                library.gpulog_poll()
                self._delivery.collect()
                print(
                    "gpulog: the GPU is still busy, so the capture stays open until gpulog.close()",
                    file=sys.stderr,
                )
        return waited

    def _close(self, seconds: float) -> None:
        if _open is not self:
            return
        _frameworks.refuse_during_graph_capture("end a capture() block")
        waited = Outcome(Status.OK) if self._gpu_failed else self._wait_before_closing(seconds)
        if waited is None:
            return
        status = None
        try:
            status = _native.library().gpulog_shutdown_at(*_caller())
            outcome = waited if waited.status else outcome_of(status)
            if status != Status.USAGE and self._collector:
                self._stop.set()
                if self._collector is not threading.current_thread():
                    self._collector.join()
            self._stats = self.stats
            self._delivery.collect()
            self._tell_of_hidden_lines()
            self._raise_for(outcome)
        finally:
            # Refused, during a graph capture: the library is still running.
            if status != Status.USAGE:
                self._release()
        _advice.point_to_run(_caller())

    def _tell_of_hidden_lines(self) -> None:
        hidden = self._delivery.text.left_out
        self._delivery.text.count_the_rest()
        # The text says so itself, but perhaps among those lines.
        if hidden and self._stats.lost:
            warnings.warn(f"gpulog: lost {self._stats.lost} records", GpulogWarning, stacklevel=1)

    def _check(self, status: int) -> None:
        self._raise_for(outcome_of(status))

    def _raise_for(self, outcome: Outcome) -> None:
        self._delivery.collect()
        raised = self._delivery.take_raised()
        own = [(outcome.status, outcome.text)] if outcome.status else []
        if failures := self._delivery.take_failures() or own:
            # The end of a block waits twice, and one report of a hang is enough.
            failures[1:] = [
                one for one in failures[1:] if not one[0] == failures[0][0] == Status.TIMEOUT
            ]
            diagnosis = "\n".join(dict.fromkeys(text for _, text in failures))
            raise self._error(outcome.status or failures[0][0], diagnosis, outcome.code) from raised
        if raised:
            raise raised

    def _error(self, status: int, diagnosis: str, code: int) -> Exception:
        if status == Status.CUDA:
            return CudaError(diagnosis, self._delivery.last_records(), code)
        if status == Status.TIMEOUT:
            return TimedOutError(diagnosis, self._delivery.last_records())
        return ValueError(diagnosis) if status == Status.SETTING else Error(diagnosis)

    def _release(self) -> None:
        global _open
        atexit.unregister(self.close)
        self._stop.set()
        self._watch.close()
        self._delivery.close()
        self._attached.clear()
        _open = self._collector = None
        _only_one.release()


def _leave_to_parent() -> None:
    global _only_one, _open, _forked
    parents, _open = _open, None
    _only_one, _forked = threading.Lock(), True
    if parents:
        parents._watch.close()
        parents._delivery.forget()


os.register_at_fork(after_in_child=_leave_to_parent)


def _set_marks(stream: Any, marks: dict[str, int]) -> int:
    handle = _frameworks.current_stream() if stream is None else _frameworks.stream_handle(stream)
    for name, value in marks.items():
        if not -(2**63) <= operator.index(value) < 2**63:
            raise ValueError(f"the mark {name} must fit in 64 bits with a sign, not {value}")
        if status := _native.library().gpulog_mark(handle, as_text("a mark's name", name), value):
            return int(status)
    return Status.OK


def capture(
    to: Destination | None = None,
    *,
    last: int = 20,
    append: bool = True,
    max_lines: Lines = "auto",
    **settings: Unpack[Settings],
) -> Capture:
    """Logs from kernels while the block runs, and drains at its end.

    `to` is "stdout", "stderr", "off", a logging.Logger, a list, or a function that takes a Record.
    The default is "stdout", or "off" when there is a file. A CudaError carries the `last` records.
    `append=False` drops what this process's earlier captures put in the file. `max_lines` limits
    the text, and "auto" is 1,000 for a notebook's cell.
    """
    if isinstance(to, logging.Logger):
        if settings.get("level") is None and to.getEffectiveLevel() < logging.INFO:
            settings["level"] = to.getEffectiveLevel()
        settings.setdefault("join", True)  # each of its entries is a line
    return Capture(Delivery(to, plain(last), plain(max_lines)), append, dict(settings))


def close() -> None:
    """Ends the capture that is open, if there is one."""
    if _open:
        _open.close()


def mark(stream: Any = None, /, **marks: int) -> None:
    """Capture.mark for the open capture, for gpulog-run, or for tensors that print with neither."""
    if _open:
        _open.mark(stream, **marks)
    elif _advice.under_run() or (_unheard_marks is None and not _forked):
        check(_native.library().gpulog_private_start_for_tensors() or _set_marks(stream, marks))
    elif _unheard_marks is not None:
        _unheard_marks.update(marks)


def expect_tensors() -> None:
    global _unheard_marks
    marks, _unheard_marks = _unheard_marks, None
    if marks and not _open:
        mark(**marks)


def check(status: int) -> None:
    """Raises the failure of this thread's last call of the library."""
    if status and _open:
        _open._check(status)
    elif status:
        raise Error(outcome_of(status).text)
