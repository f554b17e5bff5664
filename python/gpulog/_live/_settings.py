"""Keywords to gpulog_options. The library judges the values; this only converts them."""

import contextlib
import ctypes
import logging
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from .. import _native

Selection = str | int | Sequence[int]

LOGGING_LEVELS = {
    "trace": 5,
    "debug": logging.DEBUG,
    "info": logging.INFO,
    "warn": logging.WARNING,
    "error": logging.ERROR,
}


class Settings(TypedDict, total=False):
    """The keywords of `capture`. Each one's GPULOG_ environment variable wins over it."""

    file: str | os.PathLike[str]
    pattern: str
    level: str | int
    on_full: str
    ring: int | str
    devices: Selection
    rank: int
    flush: float
    timeout: float
    rescue: bool | str | os.PathLike[str]
    site: str
    block: Selection
    thread: Selection
    kernel: str
    prefix: bool
    file_limit: int | str
    rate: int | str
    control: str | os.PathLike[str]


_VARIABLES_ONLY = ("kernel", "prefix", "file_limit", "rate", "control")


def as_text(name: str, value: object) -> bytes:
    if isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(value, int) and name == "level":
        value = next((word for word, level in LOGGING_LEVELS.items() if value <= level), "off")
    elif isinstance(value, int):
        value = str(value)
    elif isinstance(value, tuple) and name in ("block", "thread"):
        value = ":".join(map(str, value))
    elif isinstance(value, (list, tuple, range)):
        value = ",".join(as_text(name, item).decode() for item in value)
    if not isinstance(value, (str, os.PathLike)) or b"\0" in os.fsencode(value):
        raise ValueError(f"{name} must be text with no NUL, not {value!r}")
    return os.fsencode(value)


def _as_choice(name: str, value: object, choices: tuple[str, ...]) -> int:
    word = os.fsdecode(as_text(name, value)).strip().lower().replace("warning", "warn")
    if word not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(word)


def _as_size(value: object) -> int:
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?\s*", str(value).lower())
    size = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else 0
    if not 0 < size < 1 << 63:
        raise ValueError(f"ring must be a size such as 1048576 or '64MiB', not {value!r}")
    return size


def _convert(name: str, value: Any) -> object:
    if name in ("level", "on_full"):
        return _as_choice(name, value, _native.LEVELS if name == "level" else _native.ON_FULL)
    if name == "ring":
        return _as_size(value)
    if name in ("rank", "flush", "timeout"):
        if not isinstance(value, int if name == "rank" else (int, float)) or not 0 <= value < 2**31:
            wanted = "a whole number" if name == "rank" else "a number of seconds"
            raise ValueError(f"{name} must be {wanted}, 0 or more, not {value!r}")
        return value
    return as_text(name, value)


def make_options(settings: dict[str, Any]) -> _native.Options:
    options = _native.Options(
        size=ctypes.sizeof(_native.Options),
        level=_native.LEVELS.index("info"),
        on_full=_native.ON_FULL.index("wait"),
        rank=-1,
    )
    for name, value in settings.items():
        if name not in Settings.__annotations__:
            raise TypeError(f"no setting {name!r}: there are {', '.join(Settings.__annotations__)}")
        if value is not None and name not in _VARIABLES_ONLY:
            setattr(options, name, _convert(name, value))
    return options


def variable(name: str) -> str:
    return os.environ.get(f"GPULOG_{name.upper()}", "").strip()


@contextlib.contextmanager
def as_variables(settings: dict[str, Any]) -> Iterator[None]:
    """For the length of gpulog_init, sets those for which gpulog_options has no field."""
    given = {
        f"GPULOG_{name.upper()}": os.fsdecode(as_text(name, settings[name]))
        for name in _VARIABLES_ONLY
        if settings.get(name) is not None and not variable(name)
    }
    os.environ.update(given)
    try:
        yield
    finally:
        for name in given:
            del os.environ[name]
