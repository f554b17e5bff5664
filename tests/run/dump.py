"""Makes core dumps around the cubins of dump.sh, and checks what tests/run/dump.c prints."""

import os
import re
import struct
import subprocess
import sys
from pathlib import Path

SECTION, SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
IMAGE, DEVICES, CONTEXTS, SMS, GRIDS, BLOCKS, WARPS, LANES, MODULES = 7, *range(9, 17)
BASE, ILLEGAL, MISALIGNED = 0x7F00_0000_0000, 14, 6


def loaded(name, base):
    """The cubin as the driver relocates it, and the address of each symbol."""
    image, addresses = bytearray(Path(name).read_bytes()), {}
    start, count = struct.unpack_from("<Q12xH", image, 40)
    sections = [SECTION.unpack_from(image, start + 64 * i) for i in range(count)]
    code = {i: base + (i << 16) for i, section in enumerate(sections) if section[2] & 4}
    for i, address in code.items():
        struct.pack_into("<Q", image, start + 64 * i + 16, address)
    *_, table, size, link, _, _, _ = next(one for one in sections if one[1] == 2)
    values = []
    for at in range(table, table + size, SYMBOL.size):
        text, _, _, section, value, _ = SYMBOL.unpack_from(image, at)
        values.append(value + code.get(section, 0))
        struct.pack_into("<Q", image, at + 8, values[-1])
        addresses[image[sections[link][4] + text :].split(b"\0")[0].decode()] = values[-1]
    for _, kind, _, _, table, size, _, user, _, each in sections:
        for at in range(table, table + size, each) if kind == 9 and user not in code else ():
            offset, form, symbol = struct.unpack_from("<QII", image, at)
            if form == 2:
                struct.pack_into("<Q", image, sections[user][4] + offset, values[symbol])
    return bytes(image), addresses


class Dump:
    """`extra` is what a newer driver adds to each row."""

    def __init__(self, extra=0):
        self.sections, self.data, self.extra = [], bytearray(64), bytes([255] * extra)
        self.add(0, [b""])
        self.devices = self.add(DEVICES, [bytes(72)] * 2)

    def add(self, kind, rows, link=0, info=0):
        data = b"".join(row + self.extra for row in rows)
        fields = len(self.data), len(data), link, info, 0, len(data) // len(rows)
        self.sections.append(SECTION.pack(0, kind and 1 << 31 | kind, 0, 0, *fields))
        self.data += data
        return len(self.sections) - 1

    def image(self, name, base=BASE, device=0):
        image, addresses = loaded(name, base)
        contexts = self.add(CONTEXTS, [bytes(40)], self.devices, device)
        self.add(IMAGE, [image], self.add(MODULES, [bytes(8)], contexts))
        return addresses

    def grid(self, number, entry, device=0):
        row = struct.pack("<Q16xQ40x6I8x", number, entry, 9, 8, 7, 16, 4, 2)
        self.add(GRIDS, [row], self.devices, device)

    def sm(self, exception=0, address=0, device=0):
        row = struct.pack("<8xIIQ", exception, address != 0, address)
        return self.add(SMS, [row], self.devices, device)

    def warp(self, grid, block, number, addresses, exception=0, error=0, device=0):
        row = struct.pack("<Q3I4x", grid, *block)
        blocks = self.add(BLOCKS, [row], self.sm(exception, error, device))
        warps = self.add(
            WARPS, [bytes(32), struct.pack("<QI12xI4x", error, 55, error != 0)], blocks
        )
        rows = [
            struct.pack("<Q8x5I12x", at, lane, lane, number % 2 * 2, number // 2, exception)
            for lane, at in enumerate(addresses)
        ]
        self.add(LANES, rows, warps, 1)

    def file(self):
        count = len(self.sections)
        fields = b"\x7fELF\2\1\1\x33", 4, 190, len(self.data), 64, count * (count < 0xFF00)
        first = struct.pack("<32xQ24x", count * (count >= 0xFF00))
        head = struct.pack("<16sHH20xQ10xHH2x", *fields)
        return b"".join([head, self.data[64:], first, *self.sections[1:]])


def read(data, size=None):
    Path("core").write_bytes(data)
    os.truncate("core", size or len(data))
    text = subprocess.check_output([sys.argv[1], "core"], text=True)
    return re.sub(r" \S*k\.cu:", " :", text).splitlines()


def same(found, *expected):
    assert found == list(expected), "\n".join(["", *found, "is not", *expected])


def offsets_at(*chain):
    rows = [text.split("\t") for text in Path("lines.txt").read_text().splitlines()]
    return [int(row[1]) for row in rows if row[0] == ".text.embed" and tuple(row[3::3]) == chain]


LOAD, OTHER_LOAD = offsets_at("2", "6")[:2]
CALL = offsets_at("6")[0]
AT_LOAD, AT_CALL = f"at embed+{LOAD:#x} :2 :6", f"at embed+{CALL:#x} :6"
SHAPE = "size 9,8,7 by 16,4,2"


def running(extra=0):
    dump = Dump(extra)
    dump.image("bare.cubin", BASE + (1 << 32))
    symbols = dump.image("lines.cubin")
    dump.grid(5, symbols["other"])
    dump.grid(6, symbols["embed"])
    return dump, symbols["embed"], symbols


def test_a_fault_is_where_it_happened_and_not_where_the_warp_stopped():
    for extra in 0, 24:
        dump, embed, _ = running(extra)
        dump.sm(MISALIGNED, embed)
        dump.warp(6, (0, 0, 0), 0, [embed + CALL])
        for block in (4, 2, 1), (3, 2, 1), (0, 0, 2):
            dump.warp(6, block, 3, [embed + CALL], ILLEGAL, embed + LOAD)
        expected = f"an illegal address in 'embed' grid 6 block 3,2,1 warp 3 exactly {AT_LOAD}"
        same(read(dump.file())[:1], expected)


def test_a_fault_with_no_address_is_not_called_exact():
    dump, embed, _ = running()
    dump.warp(6, (1, 0, 0), 2, [embed + CALL], 99)
    expected = f"a fault of an unknown kind in 'embed' grid 6 block 1,0,0 warp 2 roughly {AT_CALL}"
    same(read(dump.file())[:1], expected)


def test_an_access_that_was_merged_is_not_called_exact():
    """Each kernel is made to fault at each of its instructions."""
    _, symbols = loaded("merged.cubin", BASE)
    kernels = [name for name in symbols if re.match("merged_|plain", name)]
    assert len(kernels) == 6
    for kernel in kernels:
        merged = 0
        for offset in range(0, 512, 16):
            dump = Dump()
            dump.image("merged.cubin")
            dump.sm(ILLEGAL, symbols[kernel] + offset)
            merged += " merged at " in read(dump.file())[0]
        assert bool(merged) == (kernel != "plain"), (kernel, merged)


def test_a_departed_warp_has_a_grid_only_if_no_other_can_be_meant():
    dump, embed, _ = running()
    dump.sm(MISALIGNED)
    same(read(dump.file())[:1], "a misaligned address in '' roughly at +0x0")
    dump.sm(MISALIGNED, embed + LOAD)
    same(read(dump.file())[:1], f"a misaligned address in 'embed' grid 6 exactly {AT_LOAD}")
    dump.grid(7, embed)
    same(read(dump.file())[:1], f"a misaligned address in 'embed' exactly {AT_LOAD}")


def test_warps_are_counted_by_line_and_the_rarest_come_first():
    dump, embed, symbols = running()
    put = next(name for name in symbols if "put" in name)
    for block in 8, 2, 5:
        dump.warp(6, (block, 0, 0), 1, [embed + LOAD, embed + OTHER_LOAD, embed + LOAD])
    dump.warp(6, (7, 0, 0), 3, [symbols[put], embed + LOAD])
    dump.warp(6, (7, 0, 0), 2, [symbols[put], 0x1230])
    dump.warp(5, (0, 1, 0), 0, [symbols["other"]] * 32)
    same(
        read(dump.file()),
        f"grid 5 'other' {SHAPE} warps 1",
        "  1 like block 0,1,0 warp 0 at other+0x0 :8",
        f"grid 6 'embed' {SHAPE} warps 5",
        "  1 like block 7,0,0 warp 2 at +0x1230",
        f"  2 like block 7,0,0 warp 2 at {put}+0x0 :4",
        f"  4 like block 2,0,0 warp 1 {AT_LOAD}",
    )


def test_devices_are_kept_apart_and_code_with_no_table_goes_by_offset():
    dump, _, _ = running()
    embed = dump.image("bare.cubin", device=1)["embed"]
    dump.grid(6, embed, device=1)
    dump.warp(6, (0, 0, 0), 0, [embed + 16, embed + 32], device=1)
    same(
        read(dump.file())[1:],
        f"grid 6 'embed' {SHAPE} warps 0",
        f"grid 6 'embed' {SHAPE} warps 1",
        "  1 like block 0,0,0 warp 0 at embed+0x10",
        "  1 like block 0,0,0 warp 0 at embed+0x20",
    )


def test_more_sections_than_the_header_can_count():
    dump, embed, _ = running()
    for _ in range(17000):
        dump.warp(6, (0, 0, 0), 0, [embed + LOAD])
    same(read(dump.file())[2:], f"  17000 like block 0,0,0 warp 0 {AT_LOAD}")


def test_bad_files_are_refused():
    dump, _, _ = running()
    same(read(Path("bare.cubin").read_bytes()), "it is not a CUDA core dump")
    same(read(dump.file()[:-1]), "it is incomplete")
    same(read(dump.file(), (1 << 30) + 1), "it is larger than 1 GiB")
    dump.sections += dump.sections * 9
    same(read(dump.file()), "it is damaged")


def test_dumps_for_the_stand_in_driver():
    dump, embed, _ = running()
    dump.warp(6, (1, 0, 0), 2, [embed + LOAD])
    same(read(dump.file())[2:], f"  1 like block 1,0,0 warp 2 {AT_LOAD}")
    Path("hang.core").write_bytes(dump.file())
    dump.warp(6, (3, 0, 0), 1, [embed + CALL], ILLEGAL, embed + LOAD)
    Path("fault.core").write_bytes(dump.file())


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
