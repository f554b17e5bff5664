"""Log files as Arrow tables, one for each site."""

import functools
import glob
import io
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from . import _native, _page
from ._columns import Columns, Rows
from ._errors import Error, GpulogWarning, IncompleteLogError
from ._native import Status
from ._record import escape
from ._schema import (
    NOTICE_KINDS,
    LabelNames,
    Site,
    field_mask,
    join,
    stack,
    with_value_names,
)
from ._tensors import Prints, Tensors, tensors

PathLike = str | os.PathLike[str]

_UNCOUNTED = re.compile(
    "in unknown number|lost uncounted|may be incomplete|(is|are) lost|could not be read"
    "|cannot be read|cannot log on|destroyed the ring|since the last delivery come"
)


@dataclass(frozen=True)
class Notice:
    """What a log says besides its records.

    `kind` is "loss" or "skipped" (with the `count` of records), "report" (what gpulog told the
    program's user), "cut" (with the `count` of values), "damage", "growing" or "rescued" (the log
    is cut short, and its program's last records are in a file beside it).
    """

    log: str
    kind: str
    text: str
    count: int = 0

    def __str__(self) -> str:
        return escape(f"{self.log}: {self.text}")


def warn(notice: Notice) -> None:
    if notice.kind != "skipped":  # gpulog_first leaves records out on purpose
        warnings.warn(str(notice), GpulogWarning, stacklevel=5)


def _rescued_beside(path: PathLike) -> str:
    return f"{os.fsdecode(path)}.rescued"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _point_to_rescued(path: PathLike, notice: Notice) -> Iterator[Notice]:
    cut_short = notice.kind == "damage" and notice.text.startswith("cut short")
    if cut_short and os.path.exists(_rescued_beside(path)):
        name = f"{notice.log}.rescued"
        advice = "give that file too to gpulog.read, gpulog-parquet or gpulog-dump"
        yield Notice(notice.log, "rescued", f"its program's last records are in {name}; {advice}")


def _notices_in(log: str, site: Site, batch: pa.RecordBatch) -> Iterator[Notice]:
    counted = site.kind != "report" and site.types and pa.types.is_integer(site.types[0])
    counts = batch[site.names[0]].to_pylist() if counted else [0] * len(batch)
    for text, count in zip(batch["message"].to_pylist(), counts, strict=True):
        yield Notice(log, site.kind, text, count)


def _read_open(reader: int, log: str, mask: int) -> Iterator[Columns | Notice]:
    helper = _native.helper()
    table = _native.Table()
    while (status := helper.gl_tables_next(reader, table)) != Status.END:
        if status != Status.OK:
            problem = Notice(log, "damage", _native.text_of(helper.gl_tables_problem(reader)))
            if status != Status.DAMAGED:
                kinds = {Status.IO: OSError, Status.MEMORY: MemoryError}
                raise kinds.get(status, Error)(str(problem))
            yield problem
            continue
        columns = Columns(table, mask)
        site, cut = columns.first_site, columns.cut
        if site.kind in NOTICE_KINDS:
            yield from _notices_in(log, site, next(columns.by_site()).batch(LabelNames(site)))
            continue
        if cut:
            values, verb = ("string or array", "was") if cut == 1 else ("strings or arrays", "were")
            yield Notice(log, "cut", f"{cut} {values} from {site} {verb} cut short", cut)
        yield columns
    if helper.gl_tables_growing(reader):
        yield Notice(log, "growing", "a program is still writing this log, so more may follow")


def _written_instead(path: PathLike) -> list[str]:
    """The library fills in %r, %p and %h, and adds a rank or a process to a name that is shared."""
    found: set[bytes] = set()
    _native.helper().gl_names_find_logs(os.fsencode(path), _native.NameCallback(found.add))
    return sorted(map(os.fsdecode, found), key=lambda name: (len(name), name))


def _open_log(path: PathLike) -> io.FileIO:
    try:
        return io.FileIO(os.fspath(path))
    except FileNotFoundError as error:
        if others := _written_instead(path):
            more = f" and {len(others) - 8} more" if len(others) > 8 else ""
            names = ", ".join(map(repr, others[:8])) + more
            error.strerror = f"{error.strerror} (each rank or process has its own log: {names})"
        raise


def logs_named(logs: PathLike | Iterable[PathLike]) -> dict[str, PathLike]:
    """By their real paths, with globs expanded, and without the parts that another takes in."""
    named: dict[str, PathLike] = {}
    for given in [logs] if isinstance(logs, (str, bytes, os.PathLike)) else logs:
        found = [] if os.path.exists(given) else glob.glob(os.fsdecode(given))
        paths: list[PathLike] = [*sorted(found, key=lambda name: (len(name), name))]
        for path in paths or [given]:
            named.setdefault(os.path.realpath(os.fsdecode(path)), path)
    if not named:
        raise ValueError("there are no logs in that list")
    helper = _native.helper()
    for real in list(named):
        newest = real.rpartition(".part")[0]
        if newest in named and helper.gl_tables_include(os.fsencode(newest), os.fsencode(real)):
            del named[real]
    return named


def _columns_in(
    path: PathLike,
    named: dict[str, PathLike],
    items: Iterable[Columns | Notice],
    on_notice: Callable[[Notice], object],
) -> Iterator[Columns]:
    for item in items:
        if isinstance(item, Columns):
            yield item
            continue
        on_notice(item)
        if os.path.realpath(_rescued_beside(path)) not in named:
            for notice in _point_to_rescued(path, item):
                on_notice(notice)


def batches_in(
    named: dict[str, PathLike], mask: int, on_notice: Callable[[Notice], object]
) -> Iterator[tuple[PathLike, Site, pa.RecordBatch]]:
    """The batches have a column for each argument under its source text alone."""
    labels = functools.cache(LabelNames)
    for path in named.values():
        for columns in _columns_in(path, named, _read_file(path, mask, None), on_notice):
            for rows in columns.by_site():
                yield path, rows.site, rows.batch(labels(rows.site))


def read_batches(
    path: PathLike | Iterable[PathLike],
    *,
    messages: bool = False,
    coordinates: bool = False,
    on_notice: Callable[[Notice], object] = warn,
) -> Iterator[tuple[Site, pa.RecordBatch]]:
    """Yields the logs' records site by site, about a million at a time, in bounded memory."""
    mask = field_mask(messages=messages, coordinates=coordinates)
    for _, site, batch in batches_in(logs_named(path), mask, on_notice):
        yield site, with_value_names(site, batch)


def _read_file(path: PathLike, mask: int, prints: Prints | None) -> Iterator[Columns | Notice]:
    helper = _native.helper()
    with _open_log(path) as file:
        reader = helper.gl_tables_open(
            os.dup(file.fileno()), os.fsencode(os.path.abspath(path)), mask, bool(prints)
        )
    if not reader:
        raise MemoryError
    try:
        yield from _read_open(reader, _native.text_of(os.fsencode(path)), mask)
        if prints:
            helper.gl_tables_take_prints(reader, _native.PrintsTaker(prints.add))
    finally:
        helper.gl_tables_close(reader)


def _function(site: Site) -> str:
    return site.function + (f"<{site.template_arguments}>" if site.template_arguments else "")


def _names(key: object, site: Site) -> bool:
    if not isinstance(key, str):
        return False
    ending = f"/{key.strip()}"
    places = (f"/{site.file}", f"/{site.file}:{site.line}")
    return (
        key == site.format
        or key.replace(" ", "")
        in (site.function.replace(" ", ""), _function(site).replace(" ", ""))
        or (site.kind == "span" and key.split() == ["span", *site.format.split()])
        or any(place.endswith(ending) for place in places)
    )


class Log(Mapping[Site, pa.Table]):
    """Each site's table.

    A key is a Site, "attn.cu:88", "attn.cu", a function, "attn<float, 64>", a format, "span NAME"
    or, failing those, a value's name. A kernel's name gives its records from all sites.
    """

    def __init__(
        self, files: dict[str, list[Columns]], notices: list[Notice], prints: Prints
    ) -> None:
        self._files = files
        self._paths = list(files)
        self._prints = prints
        self._tables: dict[Site, pa.Table] = {}  # those that have been asked for
        self.notices = notices

    @functools.cached_property
    def _rows(self) -> dict[Site, list[Rows]]:
        found: dict[Site, list[Rows]] = {}
        for file in self._files.values():
            parts = (rows for columns in file for rows in columns.by_site())
            for rows in sorted(parts, key=lambda rows: rows.place):
                found.setdefault(rows.site, []).append(rows)
        return found

    def _table(self, site: Site) -> pa.Table:
        if site not in self._tables:
            labels = LabelNames(site)
            parts = [pa.Table.from_batches([rows.batch(labels)]) for rows in self._rows[site]]
            self._tables[site] = with_value_names(site, join(site, parts))
        return self._tables[site]

    @property
    def lost(self) -> int:
        """Records that the program logged and counted as lost. Damage is in `notices` alone."""
        return sum(notice.count for notice in self.notices if notice.kind == "loss")

    def tensors(
        self,
        name: str,
        *,
        dtype: str | None = None,
        operand: int | None = None,
        rank: int | None = None,
        device: int | None = None,
    ) -> Tensors:
        """The tiles of a print, as NumPy masked arrays, by the rules of gpulog-dump --tensor.

        Maps each `(launch, pid)` to a list, with a tile for each time that the program printed.
        `dtype`, such as "fp8e4nv", names the float whose bits were printed as integers. The other
        keywords are needed only where the print has several operands, ranks or devices.
        """
        return tensors(self._prints, name, dtype, operand, rank, device)

    def to_arrow(self) -> pa.Table:
        """All records in the order of time, with the column `site`. What a site lacks is null."""
        return stack(dict(self))

    def to_pandas(self, **options: Any) -> Any:
        """The same as a DataFrame. The options are those of pyarrow.Table.to_pandas."""
        return self.to_arrow().to_pandas(**options)

    def to_html(self, path: PathLike) -> None:
        """Writes the page of `gpulog-dump --format html`, from the logs' files as they are now."""
        _page.write(self._paths, path)

    def _repr_html_(self) -> str | None:
        return _page.framed(self._paths) if _page.can_draw(self._paths) else None

    def __getitem__(self, key: Site | str) -> pa.Table:
        if isinstance(key, Site):
            return self._table(key)
        matches = [site for site in self if _names(key, site)]
        matches = [site for site in matches if site.kind != "span"] or matches
        matches = matches or [site for site in self if key in site.names + site.value_names]
        if len(matches) != 1 and isinstance(key, str) and (tables := self._of_kernel(key)):
            return stack(tables) if len(tables) > 1 else tables.popitem()[1]
        if len(matches) != 1:
            choices = "; ".join(map(self._describe, matches or self)) or "no records"
            raise KeyError(f"{key!r} matches {len(matches)} sites, among: {choices}")
        return self._table(matches[0])

    def _of_kernel(self, key: str) -> dict[Site, pa.Table]:
        matches = _native.helper().gl_names_match_kernel
        found = {}
        for site, table in self.items():
            column = table[LabelNames(site).kernel]
            names = [n for n in column.unique().to_pylist() if matches(key.encode(), n.encode())]
            if names:
                found[site] = table.filter(pc.is_in(column, pa.array(names)))
        return found

    def __iter__(self) -> Iterator[Site]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        lines = [*map(self._describe, self), *map(str, self.notices)]
        return "\n  ".join([f"gpulog.Log of {_count(len(self), 'site')}", *lines])

    def _describe(self, site: Site) -> str:
        columns = ", ".join(map("{}: {}".format, site.value_names, site.types))
        records = _count(sum(rows.length for rows in self._rows[site]), "record")
        span = f"span {site.format} at " if site.kind == "span" else ""
        where = f" in {_function(site)}" if site.function else ""
        return escape(f"{span}{site}{where} ({columns}), {records}")


def _tells_of_a_gap(notice: Notice) -> bool:
    """A loss that nobody could count has only its report's words."""
    return notice.kind != "report" or bool(_UNCOUNTED.search(notice.text))


def _summary(notices: list[Notice]) -> str:
    # A rescued file is told of last, and must not be crowded out by the losses before it.
    shown = notices[:10] + [notice for notice in notices[10:] if notice.kind == "rescued"]
    hidden = len(notices) - len(shown)
    ending = [f"and {_count(hidden, 'more notice')}"] if hidden else []
    return "\n".join([*map(str, shown), *ending])


def read(
    path: PathLike | Iterable[PathLike],
    *,
    messages: bool = False,
    coordinates: bool = False,
    strict: bool = False,
) -> Log:
    """Reads a log, a glob or a list of them, each with its older parts. It needs no GPU.

    `messages` adds each record's text, and `coordinates` the columns block_x to thread_z. Losses,
    reports and damage give a GpulogWarning and are kept in `Log.notices`; with `strict`, any that
    tells of a gap raises IncompleteLogError. What was skipped on purpose does neither.
    """
    notices: list[Notice] = []
    prints = Prints()
    named = logs_named(path)
    mask = field_mask(messages=messages, coordinates=coordinates)
    files = {
        os.path.abspath(one): [
            *_columns_in(one, named, _read_file(one, mask, prints), notices.append)
        ]
        for one in named.values()
    }
    troubles = [notice for notice in notices if notice.kind != "skipped"]
    if strict and any(map(_tells_of_a_gap, troubles)):
        raise IncompleteLogError(_summary(troubles))
    if troubles:
        warnings.warn(_summary(troubles), GpulogWarning, stacklevel=2)
    return Log(files, notices, prints)
