"""A record as Python values."""

import functools
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from . import _native

_INT32 = 1
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape(text: str) -> str:
    """Text that cannot drive a terminal."""
    return _CONTROLS.sub(lambda control: f"\\x{ord(control[0]):02x}", text)


@functools.lru_cache(maxsize=1024)
def _value_names(kind: str, format: str, sources: tuple[str, ...]) -> tuple[str, ...]:
    site = _native.SiteDefinition(
        kind=_native.KINDS.index(kind), format=format.encode(), argument_count=len(sources)
    )
    for index, source in enumerate(sources):
        site.types[index], site.names[index] = _INT32, source.encode()
    return _native.value_names(site)


@dataclass(frozen=True, slots=True)
class Record:
    """One thread's call. In `args` a vector is a tuple, an array a list, a null string None."""

    kind: str
    level: str
    time_ns: int
    rank: int
    device: int
    launch: int
    sm: int
    warp: int
    block: tuple[int, ...]
    thread: tuple[int, ...]
    file: str
    line: int
    function: str
    format: str
    message: str
    args: tuple[Any, ...]
    names: tuple[str, ...]
    cut: bool
    kernel: str = ""
    template_arguments: str = ""
    marks: dict[str, int] = field(default_factory=dict, hash=False)

    def __getitem__(self, name: str) -> Any:
        """The argument with this source text, or else the mark or the value with this name."""
        if name in self.names:
            return self.args[self.names.index(name)]
        if name in self.marks:
            return self.marks[name]
        shown = _value_names(self.kind, self.format, self.names)
        if name in shown:
            return self.args[shown.index(name)]
        raise KeyError(f"no argument {name!r}: this record has {(*shown, *self.marks)}")

    def __str__(self) -> str:
        who = f"device {self.device} block {self.block} thread {self.thread}"
        where = f"{PurePosixPath(self.file).name}:{self.line}"
        message = self.message.removesuffix("\n")
        marks = "".join(f" {name}={value}" for name, value in self.marks.items())
        return escape(f"[{'host' if self.device < 0 else who}{marks}] {where}: {message}")
