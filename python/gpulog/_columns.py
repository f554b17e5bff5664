"""The helper's columns. Sites with the same types share them, and a site's batch is a slice."""

import ctypes
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from . import _native
from ._schema import LabelNames, Site, fields_of, site_of


class Columns:
    def __init__(self, table: _native.Table, mask: int) -> None:
        """Moves the columns out of the table, where they come as gl_column has them."""
        places = itertools.count()

        def take(kind: pa.DataType) -> pa.Array:
            return pa.Array._import_from_c(ctypes.addressof(table.columns[next(places)]), kind)

        self.sites = take(pa.large_binary())
        self.first_site = site = site_of(self.sites[0].as_py().partition(b"\0")[2])
        self.fields = {name: take(kind) for name, kind in fields_of(site, mask).items()}
        self.kernels, self.kernel_names = take(pa.int32()), take(pa.large_string())
        self.arguments = [*map(take, site.types)]
        marks = table.mark_names[: table.mark_count]
        self.marks = {name.decode(): take(pa.int64()) for name in marks}
        self.cut: int = sum(column.cut for column in table.columns[: next(places)])

    def by_site(self) -> Iterator["Rows"]:
        start = 0
        for entry in self.sites.to_pylist():
            numbers, _, description = entry.partition(b"\0")
            place, length = map(int, numbers.split())
            yield Rows(site_of(description), place, self, start, length)
            start += length


class Rows(NamedTuple):
    site: Site
    place: int  # of the site, in the order of its file
    columns: Columns
    start: int
    length: int

    def batch(self, labels: LabelNames) -> pa.RecordBatch:
        columns, own = self.columns, (self.start, self.length)
        arrays = {name: array.slice(*own) for name, array in columns.fields.items()}
        arrays[labels.kernel] = _kernels(columns.kernels.slice(*own), columns.kernel_names)
        for name, array in columns.marks.items():
            if (mark := array.slice(*own)).null_count < self.length:
                arrays[labels.mark(name)] = mark
        for name, array in zip(self.site.names, columns.arguments, strict=True):
            arrays[name] = array.slice(*own)
        return pa.RecordBatch.from_pydict(arrays)


def _kernels(indices: pa.Array, names: pa.Array) -> pa.Array:
    """The indices ascend, and a name may come several times."""
    first, last = indices[0], indices[-1]
    names = names[first.as_py() : last.as_py() + 1]
    if first.as_py():
        indices = pc.subtract(indices, first)
    distinct = names.dictionary_encode()
    if len(distinct.dictionary) < len(names):
        indices = distinct.indices.take(indices)
    return pa.DictionaryArray.from_arrays(
        indices, distinct.dictionary.cast(pa.string()), safe=False
    )
