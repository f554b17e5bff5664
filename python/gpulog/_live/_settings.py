"""Spells keywords as the text of their GPULOG_ variables. Only the library judges that text."""

import logging
import math
import os
from collections.abc import Collection, Iterable
from typing import Any, TypedDict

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
    locate: bool
    file_limit: float | str
    rate: float | str
    control: str | os.PathLike[str]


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
    elif isinstance(value, float) and name == "rate" and 0 < value < math.inf:
        value = f"{math.ceil(value)}/{math.ceil(value) / value:.6f}s"
    elif isinstance(value, (int, float)):
        value = str(value)
    elif isinstance(value, (list, tuple, range, set, frozenset)):
        if not value and name in ("block", "thread"):  # as text it would choose all
            raise ValueError(f"{name} is empty, so it would choose nothing")
        value = _join(name, value)
    if not isinstance(value, (str, os.PathLike)):
        raise ValueError(f"{name} must be text, a path, a number or a list, not {value!r}")
    if b"\0" in os.fsencode(value):
        raise ValueError(f"{name} must have no NUL, not {value!r}")
    return os.fsencode(value)


def as_texts(settings: dict[str, Any]) -> dict[str, bytes]:
    for name in settings:
        if name not in Settings.__annotations__:
            raise TypeError(f"no setting {name!r}: there are {', '.join(Settings.__annotations__)}")
    return {name: as_text(name, value) for name, value in settings.items() if value is not None}
