"""Tiles as NumPy arrays. gpulog-dump puts them together, and src/dump/tensor/tiles.h has the form
in which it hands them over."""

import ctypes
import os
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from typing import Any

from ._errors import Error
from ._install import ROOT
from ._native import text_of

# A launch and a pid, and that program's tiles.
Tensors = dict[tuple[int, tuple[int, int, int]], list[Any]]

_HEADER = struct.Struct("=9q")
_SHAPES = [struct.Struct(f"={axes}q") for axes in range(33)]
_TYPES = ("i4", "u4", "i8", "u8", "f4", "f8", "u8")  # by gpulog_type, from 1
_FINE = (0, 3)  # exit statuses: a log of prints has no start or end, so it is called damaged
# A sort in files would be slow, and the tiles must fit in memory anyway.
_OPTIONS = ("--format=python-tiles", "--sort-memory=1000G")
# A bad pattern would stop the program. Huge pages save a sixth of its time.
_VARIABLES = {"GPULOG_PATTERN": "", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


class Prints:
    """The log of native/prints.h."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.is_whole = True

    def add(self, address: int | None, size: int) -> None:
        self.is_whole &= bool(address)
        self.parts.append(ctypes.string_at(address, size) if address else b"")


def _assemble(np: Any, prints: Prints, options: list[str]) -> Any:
    if not prints.is_whole:
        raise Error("there are too many prints to keep: give capture a file, and read that")
    command = [str(ROOT / "bin" / "gpulog-dump"), *_OPTIONS, *options, "-"]
    environment = {**os.environ, **_VARIABLES}
    with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as out:
        log.writelines(prints.parts)
        log.seek(0)
        done = subprocess.run(
            command, stdin=log, stdout=out, env=environment, stderr=subprocess.PIPE, check=False
        )
        problem = text_of(done.stderr).partition("\n")[0].removeprefix("gpulog-dump: ")
        if done.returncode not in _FINE:
            option, _, cause = problem.partition(": ")
            if option not in ("--tensor", "--dtype"):
                raise Error(problem or f"gpulog-dump ended with {done.returncode}")
            raise (KeyError if cause.startswith("no print") else ValueError)(cause)
        out.seek(0)
        return np.fromfile(out, np.uint8)


def _tiles(np: Any, data: Any) -> Iterator[tuple[Any, Any]]:
    at, array, masked = 0, np.ndarray, np.ma.MaskedArray
    types, flag = [*map(np.dtype, _TYPES)], np.dtype(bool)
    view = memoryview(data)
    while at < len(view):
        header = _HEADER.unpack_from(view, at)
        kind, axes = types[header[7] - 1], header[8]
        shape = _SHAPES[axes].unpack_from(view, at + _HEADER.size)
        at += _HEADER.size + 8 * axes
        # The constructor would take twice as long, which matters for many small tiles.
        tile = array(shape, kind, data, at).view(masked)
        tile._mask = array(shape, flag, data, at := at + tile.nbytes)
        at = (at + tile.size + 7) // 8 * 8
        yield header, tile


def tensors(
    prints: Prints,
    name: str,
    dtype: str | None,
    operand: int | None,
    rank: int | None,
    device: int | None,
) -> Tensors:
    # Only this needs NumPy, so the package does not depend on it.
    import numpy as np  # type: ignore[import-not-found, unused-ignore]

    if not prints.parts:
        raise KeyError(f"no print is named {name!r}; the log has no printf")
    options = [f"--tensor={name}", *([f"--dtype={dtype}"] if dtype else [])]
    tiles = list(_tiles(np, _assemble(np, prints, options)))
    for what, given, field in (("operand", operand, 6), ("rank", rank, 0), ("device", device, 1)):
        present = {header[field] for header, _ in tiles}
        if len(present) > 1 if given is None else given not in present:
            raise ValueError(f"give {what}= as one of {sorted(present)}")
        if given is not None:
            tiles = [pair for pair in tiles if pair[0][field] == given]
    found: Tensors = {}
    for header, tile in tiles:
        found.setdefault((header[2], header[3:6]), []).append(tile)
    return found
