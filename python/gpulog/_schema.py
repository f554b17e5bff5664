"""A site, and the Arrow columns of its records."""

from collections.abc import Iterable
from dataclasses import dataclass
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


def site_at(address: int) -> Site:
    site = _native.SiteDefinition.from_address(address)
    return Site(
        file=text_of(site.file),
        line=site.line,
        function=text_of(site.function),
        format=text_of(site.format),
        kind=_native.KINDS[site.kind],
        level=_native.LEVELS[site.level],
        names=_column_names([text_of(name) for name in site.names[: site.argument_count]]),
        types=tuple(map(_type_of, site.types[: site.argument_count])),
        template_arguments=text_of(site.template_arguments),
    )


def field_mask(*, messages: bool, coordinates: bool) -> int:
    return 0xFF | (0x3F if coordinates else 0) << 8 | bool(messages) << 14


def fields_of(site: Site, mask: int) -> dict[str, pa.DataType]:
    mask |= field_mask(messages=site.kind in NOTICE_KINDS, coordinates=False)
    return dict(field for bit, field in enumerate(FIELDS.items()) if mask >> bit & 1)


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
