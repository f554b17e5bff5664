"""Triton's and Pallas's prints as NumPy arrays, by the same rules as src/dump/tensor."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ._errors import Error
from ._schema import Site

# A launch and a pid, and that program's tiles.
Tensors = dict[tuple[int, tuple[int, int, int]], list[Any]]

_FORMAT = re.compile(
    r"pid \(%u, %u, %u\) idx \((?P<indices>(%[0-9]*u(, %[0-9]*u){0,31})?)\)(?P<name>.*?)"
    r"(\(operand (?P<operand>[0-9]{1,9})\) )?(0x%[0-9]*(ll)?x|%[0-9]*(ll)?[diufpx])\n",
    re.DOTALL,
)
_PADDING = " \t\n:="
# Elements that no record pays for. Without a limit, one large index could take all memory.
_MOST_HOLES = 1 << 26


class _Print(NamedTuple):
    site: Site
    name: str
    operand: int


def _prints(log: Mapping[Site, pa.Table]) -> Iterator[_Print]:
    for site in sorted(log, key=lambda site: (site.file, site.line, site.function, site.format)):
        match = _FORMAT.fullmatch(site.format)
        if (
            match
            and site.kind == "print"
            and len(site.types) == 3 + match["indices"].count("%") + 1
            and all(kind in (pa.int32(), pa.uint32()) for kind in site.types[:-1])
            and pa.types.is_primitive(site.types[-1])
        ):
            yield _Print(site, match["name"].strip(_PADDING), int(match["operand"] or 0))


def _choose(what: str, given: int | None, present: set[int]) -> int:
    if given is None and len(present) == 1:
        return min(present)
    if given is None or given not in present:
        raise ValueError(f"give {what}= as one of {sorted(present)}")
    return given


def _tile_numbers(threads: list[tuple[int, int]], places: list[int]) -> Iterator[int]:
    """Several threads may hold an element, but one that prints it again has begun a new tile."""
    previous, tile = None, 0
    seen: set[int] = set()
    for thread, place in zip(threads, places, strict=True):
        if thread != previous:
            previous, tile, seen = thread, 0, set()
        elif place in seen:
            tile, seen = tile + 1, set()
        seen.add(place)
        yield tile


def _assemble(np: Any, site: Site, rows: pa.Table, most_holes: int) -> Any:
    """The values and masks of one program's tiles. Rows are sorted by thread, stably."""
    indices = [rows[name].to_numpy().astype(np.uint32) for name in site.names[3:-1]]
    shape = [1 << int(index.max()).bit_length() for index in indices]
    size = math.prod(shape)
    too_large = Error(f"the tiles would have over {_MOST_HOLES} missing elements")
    if size > len(rows) + most_holes:
        raise too_large
    places = np.zeros(len(rows), np.int64)
    for index, extent in zip(indices, shape, strict=True):
        places = places * extent + index
    threads = list(zip(*(rows[n].to_numpy().tolist() for n in ("block", "thread")), strict=True))
    tiles = np.fromiter(_tile_numbers(threads, places.tolist()), np.int64)
    count = int(tiles.max()) + 1
    if count * size > len(rows) + most_holes:
        raise too_large
    places += tiles * size
    values = rows[site.names[-1]].to_numpy()
    data, mask = np.zeros(count * size, values.dtype), np.ones(count * size, bool)
    data[places], mask[places] = values, False
    bits = f"u{values.itemsize}"
    mask[places[data[places].view(bits) != values.view(bits)]] = True
    return data.reshape(count, *shape), mask.reshape(count, *shape)


def tensors(
    log: Mapping[Site, pa.Table],
    name: str,
    operand: int | None,
    rank: int | None,
    device: int | None,
) -> Tensors:
    # Only this needs NumPy, so the package does not depend on it.
    import numpy as np  # type: ignore[import-not-found, unused-ignore]

    known = list(_prints(log))
    prints = [one for one in known if name.strip(_PADDING) in (one.name, one.site.names[-1])]
    if not prints:
        names = ", ".join(map(repr, sorted({one.name for one in known})))
        raise KeyError(
            f"no print is named {name!r}; the log has {names or 'none from Triton or Pallas'}"
        )
    operand = _choose("operand", operand, {one.operand for one in prints})
    tables = {one.site: log[one.site] for one in prints if one.operand == operand}
    for column, given in (("rank", rank), ("device", device)):
        present = {value for rows in tables.values() for value in rows[column].unique().to_pylist()}
        chosen = _choose(column, given, present)
        tables = {
            site: rows.filter(pc.equal(rows[column], chosen)) for site, rows in tables.items()
        }
    found: Tensors = {}
    most_holes = _MOST_HOLES
    for site, chunks in tables.items():
        rows = chunks.combine_chunks()  # or each take would join them again
        program = ["launch", *site.names[:3]]
        keys = np.stack([rows[column].to_numpy().astype(np.uint32) for column in program], axis=1)
        order = np.lexsort([rows["thread"].to_numpy(), rows["block"].to_numpy(), *keys.T[::-1]])
        starts = np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1
        for part in np.split(order, starts) if len(rows) else ():
            data, mask = _assemble(np, site, rows.take(part), most_holes)
            most_holes -= max(0, data.size - len(part))
            launch, x, y, z = keys[part[0]].tolist()
            tiles = map(np.ma.MaskedArray, data, mask)
            found.setdefault((launch, (x, y, z)), []).extend(tiles)
    return dict(sorted(found.items()))
