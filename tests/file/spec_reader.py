"""A reader of sound logs, made from docs/file-format.md. It shares nothing with the library."""

import struct
import zlib
from itertools import accumulate, islice

MAGIC = b"\x89GPULOG\n"
HEADER = struct.Struct("<8sHBBIQQQIII")
START, RECORDS, END = 1, 2, 3
SHORT, HISTORY = 0x8A, 1024
WORD = 0xFFFFFFFF
LEVELS = ["trace", "debug", "info", "warn", "error"]
KINDS = ["message", "print", "span", "loss", "skipped", "report"]
SCALARS = {1: "i", 2: "I", 3: "q", 4: "Q", 5: "f", 6: "d", 7: "Q"}
STRING, ARRAY, NULL = 8, 128, 1 << 26


class Bytes:
    def __init__(self, data):
        self.data, self.position = data, 0

    def take(self, size):
        self.position += size
        assert self.position <= len(self.data)
        return self.data[self.position - size : self.position]

    def number(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def text(self):
        return self.take(self.data.index(0, self.position) + 1 - self.position)[:-1]


class Section:
    def __init__(self, payload):
        plain, packed, stored = payload.number(), payload.number(), payload.number()
        self.plain = Bytes(payload.take(plain))
        data = payload.take(stored)
        self.packed = Bytes(data if stored == packed else zlib.decompress(data, -15))
        assert len(self.packed.data) == packed

    def planes(self, count):
        words = [0] * count
        modes = self.plain.take(1)[0] if count else 0
        for byte in range(4):
            mode = modes >> 2 * byte & 3
            if mode:
                source = self.packed if mode == 3 else self.plain
                plane = source.take(1) * count if mode == 1 else source.take(count)
                words = [word | part << 8 * byte for word, part in zip(words, plane, strict=True)]
        return words

    def series(self, count):
        return add_up(self.plain.number(), self.planes(count - 1))

    def used_up(self):
        return all(part.position == len(part.data) for part in (self.plain, self.packed))


def add_up(first, zigzags):
    steps = (-(z + 1) // 2 if z % 2 else z // 2 for z in zigzags)
    return [word & WORD for word in accumulate(steps, initial=first)]


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


def column_count(code):
    return 1 if code >= STRING else struct.calcsize(SCALARS[code]) // 4


def read_site(data):
    site = {"kind": KINDS[data.number()], "level": LEVELS[data.number()], "line": data.number()}
    site |= {"file": data.text(), "function": data.text(), "format": data.text()}
    site["arguments"] = [(data.number(), data.text()) for _ in range(data.number())]
    return site | {"template_arguments": b""}


def read_group(fields):
    site, lanes, _, low, high, rank, device, launch, sm, warp, *sizes = fields
    place = {"time_ns": signed(high << 32 | low, 64), "rank": signed(rank, 32), "warp": warp}
    place |= {"device": signed(device, 32), "launch": launch, "sm": sm, "block": sizes[:3]}
    place |= {"kernel": b"", "marks": {}}
    lanes = [lane for lane in range(32) if lanes >> lane & 1]
    return {"site": site, "lanes": lanes, "place": place, "size": sizes[6:], "columns": []}


def read_column(section, groups):
    rows = sum(len(group["lanes"]) for group in groups)
    firsts = section.series(len(groups)) if section.plain.number() else []
    words = iter(section.planes(rows - len(firsts)))
    for index, group in enumerate(groups):
        part = list(islice(words, len(group["lanes"]) - bool(firsts)))
        group["columns"].append(add_up(firsts[index], part) if firsts else part)


def read_argument(code, words, tails):
    own = [next(words) for _ in range(column_count(code))]
    if code < STRING:
        return struct.unpack("<" + SCALARS[code], struct.pack(f"<{len(own)}I", *own))[0]
    length, width = own[0] & 0xFFFFFF, code >> 4 & 7
    if code == STRING:
        text = tails.take(length // 4 * 4 + 4)[:length]
        return None if own[0] & NULL else text
    layout = f"<{length}{SCALARS[code & 15]}"
    numbers = list(struct.unpack(layout, tails.take(struct.calcsize(layout))))
    if code & ARRAY and width:
        return [numbers[start : start + width] for start in range(0, length, width)]
    return numbers


def thread_of(group, lane):
    place, (x, y, z) = group["place"], group["size"]
    if place["device"] == -1:
        return {"block": [0, 0, 0], "thread": [place["block"][0], 0, 0]}
    thread = 32 * place["warp"] + lane
    return {"thread": [thread % x, thread // x % y, thread // x // y % z]}


def read_labels(section, sites, groups):
    data = section.packed
    for site in sites:
        site["template_arguments"] = data.text()
    sets = [
        (data.text(), [data.text().decode() for _ in range(data.number())])
        for _ in range(data.number())
    ]
    most = max(len(names) for _, names in sets)
    fields = zip(*(section.series(len(groups)) for _ in range(1 + 2 * most)), strict=True)
    for group, (number, *halves) in zip(groups, fields, strict=True):
        kernel, names = sets[number]
        values = struct.unpack(f"<{most}q", struct.pack(f"<{2 * most}I", *halves))
        group["place"] |= {"kernel": kernel, "marks": dict(zip(names, values, strict=False))}


def read_chunk(payload, version):
    sections = described, placed, values, tails = [Section(payload) for _ in range(4)]
    sites = [read_site(described.packed) for _ in range(described.packed.number())]
    count = placed.plain.number()
    groups = [
        read_group(row) for row in zip(*(placed.series(count) for _ in range(19)), strict=True)
    ]
    if version > 1 and payload.position < len(payload.data):
        sections.append(Section(payload))
        read_labels(sections[-1], sites, groups)
    for number, site in enumerate(sites):
        members = [group for group in groups if group["site"] == number]
        for _ in range(sum(column_count(code) for code, _ in site["arguments"])):
            read_column(values, members)
    for group in groups:
        site = sites[group["site"]]
        for row, lane in enumerate(group["lanes"]):
            words = (column[row] for column in group["columns"])
            found = [read_argument(code, words, tails.packed) for code, _ in site["arguments"]]
            yield site | group["place"] | thread_of(group, lane) | {"args": found}
    assert all(section.used_up() for section in sections)


def find_log(file):
    """Passes over stray bytes, and says whether a log follows them."""
    start = file.data.find(MAGIC, file.position)
    stray = file.take((start if start >= 0 else len(file.data)) - file.position)
    assert not (stray and MAGIC.startswith(stray)), "cut short"
    return start >= 0


def read_short_chunk(file, history, crc_before):
    """Returns its payload, its count of records and its CRC."""
    head = file.take(3)
    stored = file.take(head[2])
    (crc,) = struct.unpack("<I", file.take(4))
    assert history and crc == zlib.crc32(head + stored, crc_before)
    return zlib.decompressobj(-15, history).decompress(stored), head[1], crc


def read(data):
    """Yields each record of a file's bytes as a dictionary."""
    file, kind, history, link, version = Bytes(data), END, b"", 0, 0
    while kind != END or find_log(file):
        if file.data[file.position] == SHORT:
            payload, count, link = read_short_chunk(file, history, link)
            history = (history + payload)[-HISTORY:]
        else:
            header = file.take(HEADER.size)
            magic, version, kind, _, size, _, _, _, count, crc, link = HEADER.unpack(header)
            payload = file.take(size)
            assert magic == MAGIC and version in (1, 2)
            assert (crc, link) == (zlib.crc32(payload), zlib.crc32(header[:48]))
            history = payload if version > 1 and kind == RECORDS and size <= HISTORY else b""
        records = list(read_chunk(Bytes(payload), version)) if kind == RECORDS else []
        assert len(records) == count
        yield from records
