"""Calls of the library that wait for the GPU, made so that Ctrl-C can end the wait."""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from .. import _driver, _native

PAUSE_SECONDS = 0.02


class Outcome(NamedTuple):
    status: int
    text: str = ""
    code: int = 0


def outcome_of(status: int) -> Outcome:
    """It must be asked on the thread that made the call."""
    if not status:
        return Outcome(status)
    library = _native.library()
    text = _native.text_of(library.gpulog_last_error()).rstrip()
    return Outcome(status, text, library.gpulog_last_cuda_error())


def call_aside(
    call: Callable[[], int], meanwhile: Callable[[], None], seconds: float = math.inf
) -> Outcome | None:
    """Python runs a signal's handler only between calls, so another thread makes this one.

    That thread is left behind by an exception, or when the time is up, which gives None."""
    context = _driver.current_context()
    outcomes: list[Outcome] = []
    done = threading.Event()

    def run() -> None:
        _driver.enter_context(context)
        outcomes.append(outcome_of(call()))
        done.set()

    threading.Thread(target=run, name="gpulog drain", daemon=True).start()
    deadline = time.monotonic() + seconds
    while not done.wait(PAUSE_SECONDS) and time.monotonic() < deadline:
        meanwhile()
    return outcomes[0] if outcomes else None
