"""Writes a capture's text to sys.stdout or sys.stderr, and keeps it from flooding a notebook."""

import codecs
import functools
import sys
import tempfile
from typing import Any, Literal

from .._record import escape

Lines = int | Literal["auto"] | None

_CELL_LINES, _CELL_BYTES = 1000, 1 << 20


class _Allowance:
    def __init__(self, lines: int, size: int = sys.maxsize, cell: object = None) -> None:
        self.cell = cell
        self._lines, self._size = lines, size

    def take(self, text: bytes) -> int:
        """How many of these bytes may be shown."""
        end = 0
        while self._lines and end < min(len(text), self._size):
            after = text.find(b"\n", end, self._size) + 1
            self._lines -= after > 0
            end = after or min(len(text), self._size)
        self._size -= end
        return end

    @functools.cached_property
    def rest(self) -> str:
        """A file for the text that a cell has no room for, since nobody asked for that limit."""
        with tempfile.NamedTemporaryFile(suffix=".txt", dir=_folder().name, delete=False) as file:
            return file.name


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """It goes when Python ends."""
    return tempfile.TemporaryDirectory(prefix="gpulog-")


_of_cell: _Allowance | None = None  # shared by the captures of a loop


def in_notebook(stream: Any) -> bool:
    return hasattr(stream, "parent_header")  # which says whose output it is, in Jupyter


def _allowance_of_cell(stream: Any) -> _Allowance:
    global _of_cell
    cell = stream.parent_header.get("msg_id")
    if not _of_cell or _of_cell.cell != cell:
        _of_cell = _Allowance(_CELL_LINES, _CELL_BYTES, cell)
    return _of_cell


class Text:
    def __init__(self, name: str, max_lines: Lines) -> None:
        if max_lines not in (None, "auto") and (not isinstance(max_lines, int) or max_lines < 0):
            raise ValueError(f"max_lines must be a number, 'auto' or None, not {max_lines!r}")
        self._name = name
        self._by_cell = max_lines == "auto"
        self._allowance = _Allowance(max_lines) if isinstance(max_lines, int) else None
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._mid_line = False
        self.left_out = 0  # lines, since the last count
        self._kept_in = ""

    def write(self, text: bytes) -> None:
        # Looked up each time: notebooks, pytest and redirect_stdout replace it.
        stream = getattr(sys, self._name)
        by_cell = self._by_cell and in_notebook(stream)
        allowance = _allowance_of_cell(stream) if by_cell else self._allowance
        end = allowance.take(text) if allowance else len(text)
        self.left_out += text.count(b"\n", end)
        if stream is not None and end:
            shown = self._decoder.decode(text[:end])
            stream.write(escape(shown) if stream.isatty() else shown)
            stream.flush()
            self._mid_line = text[end - 1] != ord("\n")
        if allowance and by_cell and end < len(text):
            self._kept_in = allowance.rest
            with open(self._kept_in, "ab") as file:
                file.write(text[end:])

    def count_the_rest(self) -> None:
        count, self.left_out = self.left_out, 0
        if count and (stream := getattr(sys, self._name)) is not None:
            lines = "1 more line is" if count == 1 else f"{count:,} more lines are"
            where = f"in {self._kept_in}" if self._kept_in else "not shown"
            advice = "keep them with file='run.gpulog' and gpulog.read, or give max_lines=None"
            stream.write("\n" * self._mid_line + f"gpulog: {lines} {where}: {advice}\n")
            stream.flush()
            self._mid_line = False
