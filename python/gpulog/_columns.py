"""The helper's columns. Sites with the same types share them, and a site's batch is a slice."""

import ctypes
import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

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

    @functools.cached_property
    def whole(self) -> pa.RecordBatch:
        """Slicing a batch costs much less than slicing each column. Its names mean nothing."""
        names = self.kernel_names.cast(pa.string()).dictionary_encode()
        kernels = pa.DictionaryArray.from_arrays(self.kernels, names.dictionary, safe=False)
        if len(names.dictionary) < len(names):
            kernels = names.take(self.kernels)
        arrays = [*self.fields.values(), kernels, *self.marks.values(), *self.arguments]
        return pa.RecordBatch.from_arrays(arrays, [*map(str, range(len(arrays)))])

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
        fields, marks = self.columns.fields, self.columns.marks
        own = self.columns.whole.slice(self.start, self.length)
        if len(self.columns.kernel_names) > 1:
            own = own.set_column(len(fields), "", _without_unused(own.column(len(fields))))
        names = [*fields, labels.kernel]
        for mark in marks:
            if own.column(len(names)).null_count < self.length:
                names.append(labels.mark(mark))
            else:
                own = own.remove_column(len(names))
        return own.rename_columns([*names, *self.site.names])


def _without_unused(kernels: pa.DictionaryArray) -> pa.DictionaryArray:
    used = kernels.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        used.indices, kernels.dictionary.take(used.dictionary), safe=False
    )
