"""Logs to a folder of Parquet files."""

import dataclasses
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from ._native import text_of
from ._read import Notice, PathLike, batches_in, logs_named, warn
from ._schema import Site, field_mask, join, with_constant, with_value_names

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

    def add(self, site: Site, table: pa.Table) -> None:
        self._held.setdefault(site, []).append(table)
        self._bytes += table.nbytes
        if self._bytes > _HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        for site, batches in self._held.items():
            folder = self._root / self.folders.setdefault(site, _folder_name(site))
            path, table = folder / f"part-{self._number:06}.parquet", join(site, batches)
            _write(with_value_names(site, table), path)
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
                    table = _parquet().read_table(path).select(schema.names).cast(schema)
                    _write(with_value_names(site, join(site, [empty, table])), path)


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
    named = logs_named(logs)
    root = Path(folder)
    root.mkdir(parents=True, exist_ok=True)
    if any(root.iterdir()):
        raise FileExistsError(f"{root} is not empty: a query would mix the old export with the new")
    notices: list[dict[str, object]] = []
    mask = field_mask(messages=messages, coordinates=coordinates)

    def note(notice: Notice) -> None:
        notices.append(dataclasses.asdict(notice))
        on_notice(notice)

    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=root) as temporary:
        unfinished = Path(temporary)
        parts = _Parts(unfinished)
        for path, site, batch in batches_in(named, mask, note):
            table = pa.Table.from_batches([batch])
            parts.add(site, with_constant(table, "log", text_of(os.fsencode(path)), pa.int8()))
        parts.finish()
        sites = [{**vars(site), "folder": name} for site, name in parts.folders.items()]
        _write(pa.Table.from_pylist(notices, _NOTICES), unfinished / "notices.parquet")
        _write(pa.Table.from_pylist(sites, _SITES), unfinished / "sites.parquet")
        for entry in list(unfinished.iterdir()):
            entry.rename(root / entry.name)
    return {site: root / name for site, name in parts.folders.items()}
