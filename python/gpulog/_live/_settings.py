"""Keywords to gpulog_options. The library judges the values; this only converts them."""

import contextlib
import ctypes
import logging
import math
import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypedDict

from .. import _native

Selection = str | int | Collection[int]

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
    ring: float | str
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
    join: bool
    file_limit: float | str
    rate: float | str
    control: str | os.PathLike[str]


_VARIABLES_ONLY = ("kernel", "prefix", "join", "file_limit", "rate", "control")
_WANTED = {
    "block": "text, a whole number, a list or range of them, or a tuple of coordinates",
    "thread": "text, a whole number, a list or range of them, or a tuple of coordinates",
    "devices": "text, a whole number, or a list of them",
    "level": "a name, or a level from logging",
    "rank": "a whole number",
    "file_limit": "a whole number of bytes, or text such as '256MiB'",
    "rate": "a number above 0, or text such as '10/min'",
    "prefix": "True or False",
    "join": "True or False",
}


def plain(value: Any) -> Any:
    """Python's own value for a framework's scalar or array, and an int for a float such as 1e9."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_runs(numbers: Iterable[int]) -> str:
    """The library takes few items, but each may be a range."""
    if isinstance(numbers, range) and abs(numbers.step) == 1:
        return "{}-{}".format(*sorted((numbers[0], numbers[-1])))
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def _join(name: str, items: Collection[Any]) -> str:
    separator = ","
    if name in ("block", "thread"):
        if isinstance(items, tuple):
            separator = ":"
        elif isinstance(items, range):
            return _as_runs(items)
        elif all(isinstance(plain(item), int) for item in items):
            return _as_runs(map(plain, items))
    return separator.join(os.fsdecode(as_text(name, item)) for item in items)


def as_text(name: str, value: object) -> bytes:
    value = plain(value)
    if isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(value, int) and name == "level":
        value = next((word for word, level in LOGGING_LEVELS.items() if value <= level), "off")
    elif isinstance(value, int):
        value = str(value)
    elif isinstance(value, float) and name == "rate" and 0 < value < math.inf:
        value = f"{math.ceil(value)}/{math.ceil(value) / value:.6f}s"
    elif isinstance(value, (list, tuple, range, set, frozenset)):
        if not value and name in ("block", "thread"):  # as text it would choose all
            raise ValueError(f"{name} is empty, so it would choose nothing")
        value = _join(name, value)
    if not isinstance(value, (str, os.PathLike)):
        raise ValueError(f"{name} must be {_WANTED.get(name, 'text')}, not {value!r}")
    if b"\0" in os.fsencode(value):
        raise ValueError(f"{name} must have no NUL, not {value!r}")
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
            setattr(options, name, _convert(name, plain(value)))
    return options


def variable(name: str) -> str:
    return os.environ.get(f"GPULOG_{name.upper()}", "").strip()


def names_a_file(text: str) -> bool:
    return text.strip().lower() not in ("", "off", "none", "no", "false", "0")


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
