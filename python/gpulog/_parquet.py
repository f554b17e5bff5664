"""Logs to a folder of Parquet files."""

import dataclasses
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from ._native import helper, text_of
from ._read import Notice, PathLike, read_batches, rescued_beside, warn
from ._schema import Site, join

_HELD_BYTES = 128 << 20
_NOTICES = pa.schema(
    [("log", pa.string()), ("kind", pa.string()), ("text", pa.string()), ("count", pa.uint64())]
)
_SITES = pa.schema(
    (name, pa.int64() if name == "line" else pa.string())
    for name in (
        "folder",
        "file",
        "line",
        "function",
        "format",
        "kind",
        "level",
        "template_arguments",
    )
)


def _folder_name(site: Site) -> str:
    # A log's names are untrusted, and query engines pass over names that start with _ or a dot.
    readable = re.sub(r"[^A-Za-z0-9_.]+", "-", str(site))[-80:].lstrip("_.-")
    identity = repr(site).replace(", template_arguments='')", ")")
    return f"{readable}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def _parquet() -> Any:
    # Not at the top: it doubles the time that `import gpulog` takes.
    import pyarrow.parquet

    return pyarrow.parquet


def _write(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    _parquet().write_table(table, path, compression="zstd")


class _Parts:
    """Gathers each site's batches across logs, so that small logs do not make small files."""

    def __init__(self, root: Path) -> None:
        self.folders: dict[Site, str] = {}
        self._root = root
        self._held: dict[Site, list[pa.Table]] = {}
        self._written: dict[Site, dict[Path, pa.Schema]] = {}
        self._bytes = 0
        self._number = 0

    def add(self, site: Site, batch: pa.RecordBatch) -> None:
        self._held.setdefault(site, []).append(pa.Table.from_batches([batch]))
        self._bytes += batch.nbytes
        if self._bytes > _HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        for site, batches in self._held.items():
            folder = self._root / self.folders.setdefault(site, _folder_name(site))
            path, table = folder / f"part-{self._number:06}.parquet", join(site, batches)
            _write(table, path)
            self._written.setdefault(site, {})[path] = table.schema
        self._held.clear()
        self._bytes = 0
        self._number += 1

    def finish(self) -> None:
        """Query engines take a folder's columns from its first file, which may lack a mark."""
        self.flush()
        for site, schemas in self._written.items():
            empty = join(site, (schema.empty_table() for schema in schemas.values()))
            for path, schema in schemas.items():
                if schema.names != empty.column_names:
                    table = _parquet().read_table(path).cast(schema)
                    _write(join(site, [empty, table]), path)


def _with_source(batch: pa.RecordBatch, path: PathLike) -> pa.RecordBatch:
    zeros = pa.repeat(pa.scalar(0, pa.int8()), len(batch))
    source = pa.DictionaryArray.from_arrays(zeros, [text_of(os.fsencode(path))])
    return batch.append_column("log", source)


def _distinct(paths: list[PathLike]) -> dict[str, PathLike]:
    """By their real paths, and without the older parts that another of them takes in."""
    named: dict[str, PathLike] = {}
    for path in paths:
        named.setdefault(os.path.realpath(path), path)
    for real in list(named):
        newest = real.rpartition(".part")[0]
        if newest in named and helper().gl_tables_include(os.fsencode(newest), os.fsencode(real)):
            del named[real]
    return named


def to_parquet(
    logs: PathLike | Iterable[PathLike],
    folder: PathLike,
    *,
    messages: bool = False,
    coordinates: bool = False,
    on_notice: Callable[[Notice], object] = warn,
) -> dict[Site, Path]:
    """Exports logs into a new or empty folder, and returns each site's folder within it.

    The columns are those of `read`, and `log`, the path that a record came from. sites.parquet
    describes the folders, and notices.parquet has the losses, reports and damage. An export that
    fails leaves the folder empty. A log that is named twice is exported once.
    """
    paths = [logs] if isinstance(logs, (str, os.PathLike)) else list(logs)
    if not paths:
        raise ValueError("there are no logs to export")
    root = Path(folder)
    root.mkdir(parents=True, exist_ok=True)
    if any(root.iterdir()):
        raise FileExistsError(f"{root} is not empty: a query would mix the old export with the new")
    notices: list[dict[str, object]] = []
    named = _distinct(paths)

    def note(path: PathLike, notice: Notice) -> None:
        if notice.kind == "rescued" and os.path.realpath(rescued_beside(path)) in named:
            return
        notices.append(dataclasses.asdict(notice))
        on_notice(notice)

    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=root) as temporary:
        unfinished = Path(temporary)
        parts = _Parts(unfinished)
        for path in named.values():
            batches = read_batches(
                path, messages=messages, coordinates=coordinates, on_notice=partial(note, path)
            )
            for site, batch in batches:
                parts.add(site, _with_source(batch, path))
        parts.finish()
        sites = [{**vars(site), "folder": name} for site, name in parts.folders.items()]
        _write(pa.Table.from_pylist(notices, _NOTICES), unfinished / "notices.parquet")
        _write(pa.Table.from_pylist(sites, _SITES), unfinished / "sites.parquet")
        for entry in list(unfinished.iterdir()):
            entry.rename(root / entry.name)
    return {site: root / name for site, name in parts.folders.items()}
