"""Writes logs as docs/file-format.md describes, in the plainest way that it allows. The viewer's
tests get their logs from here, and with them whatever another writer could put in one."""

import struct
import zlib
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from spec_reader import (
    ARRAY,
    END,
    HEADER,
    KINDS,
    LEVELS,
    MAGIC,
    NULL,
    RECORDS,
    SCALARS,
    START,
    STRING,
    WORD,
)

INT32, UINT32, INT64, UINT64, FLOAT32, FLOAT64, POINTER = SCALARS
EPOCH = 1_800_000_000 * 10**9  # 2027-01-15T08:00:00Z


def vector(code, width):
    return code | width << 4


def array(code):
    return code | ARRAY


@dataclass(frozen=True)
class Site:
    format: str | bytes
    arguments: tuple = ()  # of (source text, type code)
    line: int = 10
    file: str | bytes = "src/a.cu"
    function: str | bytes = "kernel"
    level: str = "info"
    kind: str = "message"
    template_arguments: str | bytes = ""


@dataclass
class Group:
    site: Site
    rows: dict = field(default_factory=lambda: {0: ()})  # each lane's arguments
    time: int = 0  # after EPOCH
    rank: int = 0
    device: int = 0
    launch: int = 1
    sm: int = 0
    warp: int = 0
    block: tuple = (0, 0, 0)
    grid_size: tuple = (4, 1, 1)
    block_size: tuple = (64, 1, 1)
    kernel: str | bytes = ""
    marks: dict = field(default_factory=dict)


def as_bytes(value):
    return value.encode() if isinstance(value, str) else value


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def text(value):
    return as_bytes(value) + b"\0"


def planes(words):
    data = struct.pack(f"<{len(words)}I", *words)
    return b"\xaa" + b"".join(data[byte::4] for byte in range(4)) if words else b""


def series(words):
    steps = [(after - before) & WORD for before, after in pairwise(words)]
    return number(words[0] & WORD) + planes([(s << 1 ^ -(s >> 31)) & WORD for s in steps])


def section(plain=b"", packed=b""):
    return number(len(plain)) + number(len(packed)) * 2 + plain + packed


def encode_site(site):
    numbers = (KINDS.index(site.kind), LEVELS.index(site.level), site.line)
    data = b"".join(map(number, numbers)) + text(site.file) + text(site.function)
    data += text(site.format) + number(len(site.arguments))
    return data + b"".join(number(code) + text(name) for name, code in site.arguments)


def encode_argument(code, value):
    """Its words in the columns, and its bytes in the tail."""
    if code < STRING:
        return [w for (w,) in struct.iter_unpack("<I", struct.pack(SCALARS[code], value))], b""
    if code == STRING:
        data = as_bytes(value or "")
        return [len(data) | NULL * (value is None)], data + bytes(4 - len(data) % 4)
    return [len(value)], struct.pack(f"<{len(value)}{SCALARS[code & 15]}", *value)


def encode_labels(groups):
    """Nothing, if the groups need no such section."""
    if not any(group.kernel or group.marks or group.site.template_arguments for group in groups):
        return b""
    sites = dict.fromkeys(group.site for group in groups)
    packed = b"".join(text(site.template_arguments) for site in sites) + number(len(groups))
    for group in groups:
        packed += text(group.kernel) + number(len(group.marks)) + b"".join(map(text, group.marks))
    plain = series(range(len(groups)))
    for values in zip_longest(*(group.marks.values() for group in groups), fillvalue=0):
        plain += series(values) + series([value >> 32 for value in values])
    return section(plain, packed)


def encode_records(groups):
    sites = list(dict.fromkeys(group.site for group in groups))
    rows = {site: [] for site in sites}
    fields, tails = [], b""
    for group in groups:
        tail = b""
        for _, values in sorted(group.rows.items()):
            pairs = zip(group.site.arguments, values, strict=True)
            parts = [encode_argument(code, value) for (_, code), value in pairs]
            rows[group.site].append([word for words, _ in parts for word in words])
            tail += b"".join(contents for _, contents in parts)
        tails += tail
        lanes, time = sum(1 << lane for lane in group.rows), EPOCH + group.time
        where = (group.rank, group.device, group.launch, group.sm, group.warp, *group.block)
        what = (sites.index(group.site), lanes, len(tail) // 4, time, time >> 32)
        fields.append(what + where + group.grid_size + group.block_size)
    columns = [column for site in sites for column in zip(*rows[site], strict=True)]
    return (
        section(packed=number(len(sites)) + b"".join(map(encode_site, sites)))
        + section(number(len(groups)) + b"".join(map(series, zip(*fields, strict=True))))
        + section(b"".join(number(0) + planes(column) for column in columns))
        + section(packed=tails)
    )


class Log:
    """Gathers a log's chunks, each as bytes."""

    def __init__(self):
        self.chunks, self.records = [], 0
        self.add_chunk(START, number(EPOCH) + number(42) + text("node7") + text("spec_writer"))

    def add_chunk(self, kind, payload=b"", records=0, required=True, version=1):
        counts = (len(self.chunks), self.records, records)
        fields = (MAGIC, version, kind, required, len(payload), 7, *counts, zlib.crc32(payload), 0)
        header = HEADER.pack(*fields)[:48]
        self.chunks.append(header + struct.pack("<I", zlib.crc32(header)) + payload)
        self.records += records

    def add(self, groups):
        labels, records = encode_labels(groups), sum(len(group.rows) for group in groups)
        self.add_chunk(RECORDS, encode_records(groups) + labels, records, version=1 + bool(labels))

    def finish(self):
        self.add_chunk(END)
        return b"".join(self.chunks)


def log_of(groups, groups_in_chunk=50):
    log = Log()
    for start in range(0, len(groups), groups_in_chunk):
        log.add(groups[start : start + groups_in_chunk])
    return log.finish()
