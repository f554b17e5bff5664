"""A record as Python values."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape(text: str) -> str:
    """Text that cannot drive a terminal."""
    return _CONTROLS.sub(lambda control: f"\\x{ord(control[0]):02x}", text)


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
    # What the line and gpulog-dump call the values. It follows from the rest.
    value_names: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __getitem__(self, name: str) -> Any:
        """The argument with this source text, or else the mark or the value with this name."""
        if name in self.names:
            return self.args[self.names.index(name)]
        if name in self.marks:
            return self.marks[name]
        if name in self.value_names:
            return self.args[self.value_names.index(name)]
        raise KeyError(f"no argument {name!r}: this record has {(*self.value_names, *self.marks)}")

    def __str__(self) -> str:
        who = f"device {self.device} block {self.block} thread {self.thread}"
        where = f"{PurePosixPath(self.file).name}:{self.line}"
        message = self.message.removesuffix("\n")
        marks = "".join(f" {name}={value}" for name, value in self.marks.items())
        return escape(f"[{'host' if self.device < 0 else who}{marks}] {where}: {message}")
