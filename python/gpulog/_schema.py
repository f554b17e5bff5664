"""A site, and the Arrow columns of its records."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pyarrow as pa

from . import _native
from ._native import text_of

# In the order of gl_column in native/columns.h.
FIELDS = {
    "time_ns": pa.int64(),
    "rank": pa.int32(),
    "device": pa.int32(),
    "launch": pa.uint32(),
    "sm": pa.uint16(),
    "block": pa.int64(),
    "warp": pa.uint16(),
    "thread": pa.int32(),
    **{f"{place}_{axis}": pa.int32() for place in ("block", "thread") for axis in "xyz"},
    "message": pa.large_string(),
}
NOTICE_KINDS = ("loss", "skipped", "report")

_SCALARS = (
    pa.int32(),
    pa.uint32(),
    pa.int64(),
    pa.uint64(),
    pa.float32(),
    pa.float64(),
    pa.uint64(),
    pa.large_string(),
)


@dataclass(frozen=True)
class Site:
    """A logging call. Each instance of a template is its own site."""

    file: str
    line: int
    function: str
    format: str
    kind: str
    level: str
    names: tuple[str, ...]
    types: tuple[pa.DataType, ...]
    template_arguments: str = ""
    # What the lines and gpulog-dump call the values. It follows from the rest.
    value_names: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        # A printf that gpulog-run took over has no place.
        return f"{PurePosixPath(self.file).name}:{self.line}" if self.file else repr(self.format)


def _type_of(code: int) -> pa.DataType:
    scalar, width = _SCALARS[(code & 15) - 1], code >> 4 & 7
    item = pa.list_(scalar, width) if width else scalar
    return pa.large_list(item) if code & 128 else item


def _column_names(sources: list[str]) -> tuple[str, ...]:
    # Whatever the options, a site's arguments get the same names; and SQL ignores letter case.
    taken = {*FIELDS, "log"}
    names = []
    for position, source in enumerate(sources, 1):
        name = source or f"arg{position}"
        while name.lower() in taken:
            name += f"_{position}"
        taken.add(name.lower())
        names.append(name)
    return tuple(names)


@functools.lru_cache(maxsize=4096)
def site_of(description: bytes) -> Site:
    """From an entry of build_sites in native/columns.c, without its first field."""
    numbers, file, function, text, template_arguments, codes, *names, _ = description.split(b"\0")
    kind, level, line = map(int, numbers.split())
    return Site(
        file=text_of(file),
        line=line,
        function=text_of(function),
        format=text_of(text),
        kind=_native.KINDS[kind],
        level=_native.LEVELS[level],
        names=_column_names([*map(text_of, names)]),
        types=tuple(map(_type_of, codes)),
        template_arguments=text_of(template_arguments),
        value_names=_native.value_names(kind, text, tuple(names), tuple(codes)),
    )


def field_mask(*, messages: bool, coordinates: bool) -> int:
    return 0xFF | (0x3F if coordinates else 0) << 8 | bool(messages) << 14


def fields_of(site: Site, mask: int) -> dict[str, pa.DataType]:
    mask |= field_mask(messages=site.kind in NOTICE_KINDS, coordinates=False)
    return dict(pair for bit, pair in enumerate(FIELDS.items()) if mask >> bit & 1)


class LabelNames:
    """The names of a site's columns for its kernel and its marks. An argument keeps its own."""

    def __init__(self, site: Site) -> None:
        self._taken = {*FIELDS, "log", *map(str.lower, site.names)}
        self._marks: dict[str, str] = {}
        self.kernel = self._claim("kernel", "_name")

    def mark(self, name: str) -> str:
        if name not in self._marks:
            self._marks[name] = self._claim(name, "_mark")
        return self._marks[name]

    def _claim(self, name: str, ending: str) -> str:
        while name.lower() in self._taken:
            name += ending
        self._taken.add(name.lower())
        return name


def join(site: Site, parts: Iterable[pa.Table]) -> pa.Table:
    """One table, with nulls for the marks that a part lacks."""
    table = pa.concat_tables(parts, promote_options="default").unify_dictionaries()
    others = [name for name in table.column_names if name not in site.names]
    return table.select([*others, *site.names])


def with_value_names(site: Site, table: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
    """Where a line calls a value otherwise than its source does, both names get a column."""
    taken = {*FIELDS, "log", *map(str.lower, table.column_names)}
    pairs = zip(site.value_names, site.names, strict=True)
    for position, (shown, own) in enumerate(pairs, 1):
        name = f"{shown}_{position}" if shown != own and shown.lower() in taken else shown
        if name.lower() not in taken:
            taken.add(name.lower())
            table = table.add_column(table.column_names.index(site.names[0]), name, table[own])
    return table


def stack(tables: dict[Site, pa.Table]) -> pa.Table:
    """Several sites' records in the order of time, with nulls for the columns that a site lacks."""
    types: dict[str, set[pa.DataType]] = {}
    for table in tables.values():
        for column in table.schema:
            types.setdefault(column.name, set()).add(column.type)
    # Only these widen with no loss. Other columns that share a name are told apart by their types.
    families = ({pa.int32(), pa.uint32(), pa.int64()}, {pa.float32(), pa.float64()})
    clashes = {
        name
        for name, kinds in types.items()
        if len(kinds) > 1 and not any(kinds <= family for family in families)
    }
    parts = []
    for site, table in tables.items():
        names = [f"{c.name} ({c.type})" if c.name in clashes else c.name for c in table.schema]
        label = "site_name" if "site" in types else "site"
        parts.append(with_constant(table.rename_columns(names), label, str(site), pa.int32()))
    if not parts:
        return pa.table({})
    whole = pa.concat_tables(parts, promote_options="permissive").unify_dictionaries()
    return whole.sort_by("time_ns")


def with_constant(table: pa.Table, name: str, text: str, index: pa.DataType) -> pa.Table:
    zeros = pa.repeat(pa.scalar(0, index), len(table))
    return table.append_column(name, pa.DictionaryArray.from_arrays(zeros, [text]))
