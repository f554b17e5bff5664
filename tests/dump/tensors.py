"""--tensor. tests/python/test_tensors.py compares its text with NumPy's."""

import ast
import math
import random
import struct
from dataclasses import replace

from harness import LOSS, contains, dump, lines, on_terminal, records, refused, said, same, save
from spec_writer import FLOAT32, FLOAT64, INT32, POINTER, STRING, UINT32, UINT64, Group, Site


def print_site(label=" x: ", axes=1, conversion="%i", code=INT32):
    text = f"pid (%u, %u, %u) idx ({', '.join(['%1u'] * axes)}){label}{conversion}\n"
    arguments = (("", UINT32),) * (3 + axes) + (("", code),)
    return Site(text, arguments, file="", function="", line=0, kind="print")


X = print_site()


def printed(elements, site=X, pid=(0, 0, 0), **place):
    """Each element is its indices and then its value, in a lane of its own."""
    return Group(site, {lane: (*pid, *element) for lane, element in enumerate(elements)}, **place)


def tiles(*arguments, name="x"):
    return [tile.splitlines() for tile in dump("--tensor", name, *arguments).out.split("\n\n")]


def npy(name, *arguments):
    """The file's shape and its values."""
    data = dump("--tensor", name, "--format=npy", *arguments).stdout
    end = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:end].decode())
    code = {"<i4": "i", "<i8": "q", "<f4": "f", "<f8": "d"}[header["descr"]]
    return header["shape"], [value for (value,) in struct.iter_unpack(code, data[end:])]


def figures(log, name, *arguments):
    """The records and the NaNs that --stats counts."""
    (row,) = (row for row in records("--stats", log, *arguments) if row["name"] == name)
    return row["records"], row["nan"]


def test_the_header_says_whose_tile_it_is():
    site = print_site(" x: (operand 1) ", 2, "%f", FLOAT64)
    elements = [(0, 0, 0.25), (1, 1, math.nan), (0, 1, 1)]
    log = save([said("other"), printed(elements, site, (4, 5, 6), rank=3, device=1, launch=7)])
    header = "x: rank 3, gpu1, launch 7, pid (4, 5, 6), operand 1, shape (2, 2), float64"
    same(tiles(log), [[header + ", 1 nonfinite, 1 missing", "[[0.25 1.  ]", " [  --  nan]]"]])


def test_a_repeat_starts_a_tile_and_a_duplicate_does_not():
    steps = [[(0, step), (1, step + 1)] * 2 for step in (1, 3)]
    log = save([printed(step, warp=warp) for warp in (1, 0) for step in steps])
    header = "x: launch 1, pid (0, 0, 0), print {} of 2, shape (2,), int32"
    same(tiles(log), [[header.format(1), "[1 2]"], [header.format(2), "[3 4]"]])
    for picks in (["--where", "$5 == 4"], ["--grep", "x: 4"], ["--where=x > 3", "--thread=33"]):
        same(tiles(log, *picks), [[header.format(2), "[3 4]"]])
    same(len(tiles(log, "--thread=33")), 2)
    contains(dump("--tensor=x", "--thread=9", log).errors, "the filters leave no element")
    contains(dump("--tensor=x", "--launch=9", log).errors, "the filters leave no element")


def test_a_program_is_its_pid_and_not_its_block():
    cluster = [printed([(block, block)], block=(block, 0, 0)) for block in (0, 1)]
    mixed = Group(X, {0: (2, 0, 0, 0, 7), 1: (1, 0, 0, 0, 8)}, block=(2, 0, 0))
    same([text for _, text in tiles(save([mixed, *cluster]))], ["[0 1]", "[8]", "[7]"])


def test_no_value_is_made_up():
    groups = [printed([(0, 1)]), printed([(0, 2)]), printed([(2, 3)]), Group(LOSS, {0: (1,)})]
    log = save([*groups, printed([(0, 9)], warp=1)])
    first, second = tiles(log)
    contains(first[0], "3 missing, 1 disputed")
    same((first[1], second[1]), ("[-- -- -- --]", "[ 2 --  3 --]"))
    contains(dump("--tensor=x", log).errors, "the log lacks records")


def test_a_float32_has_the_digits_that_it_needs():
    log = save([printed([(0, math.pi), (1, 100.1)], print_site(" x: ", 1, "%f", FLOAT32))])
    same(tiles(log)[0][1], "[  3.1415927 100.1      ]")


def test_hexadecimal_stays_so():
    for conversion, code, text in (
        ("%a", FLOAT64, "[0x1.fep+7]"),
        ("0x%04llx", UINT64, "[0x00ff]"),
        ("%p", POINTER, "[0xff]"),
    ):
        same(
            tiles(save([printed([(0, 255)], print_site(" x: ", 1, conversion, code))]))[0][1], text
        )


def test_names_are_as_the_user_wrote_them():
    names = {" a (b), 5%%: ": "a (b), 5%%", " y = ": "y", ": ": "", " \x1b[2J: ": "\x1b[2J"}
    log = save([printed([(0, 1)], print_site(label)) for label in names])
    for label, name in names.items():
        same(len(tiles(log, name=name) + tiles(log, name=label)), 2)
    refused("--tensor=z", log, saying="'z'; the log has '', '\\x1b[2J', 'a (b), 5%%', 'y'\n")
    assert "\x1b" not in on_terminal("--tensor", "\x1b[2J", log)


def test_other_formats_are_not_tensors():
    groups = [printed([(0, 1)], replace(X, format=X.format[:end])) for end in range(len(X.format))]
    groups += [printed([(0, "a")], print_site(code=STRING))]
    groups += [printed([(1,)], replace(X, arguments=X.arguments[1:]))]
    groups += [printed([(0,) * 34], print_site(axes=33))]
    refused("--tensor=x", save(groups), saying="none from Triton or Pallas")


def test_a_print_past_the_limit_is_left_out():
    for large in ([printed([(2**32 - 1, 1)])], [printed([(2**22 - 1, 1)])] * 5):
        log = save([*large, printed([(0, 5)], pid=(1, 0, 0))])
        done = dump("--tensor=x", log, status=2)
        contains(done.errors, "pid (0, 0, 0) is left out")
        contains(done.out, "[5]")


def test_options_that_would_mix_tiles_up_are_refused():
    for option in ("--head=1", "--since=1s", "--sort=time", "--follow", "--format=csv"):
        refused("--tensor=x", option, save([printed([(0, 1)])]), saying="cannot be used with")


def test_indices_with_no_width_give_an_exact_shape():
    exact = replace(X, format=X.format.replace("%1u", "%u"))
    same(npy("x", save([printed([(0, 1), (1, 2), (2, 3)], exact)])), ((1, 3), [1, 2, 3]))


def test_stats_count_each_element_once():
    noise, site, groups, values = random.Random(1), print_site(" x: ", 1, "%f", FLOAT64), [], []
    for pid in range(30):
        size = noise.choice([1, 4, 32])
        for _ in range(noise.randint(1, 3)):
            tile = [noise.choice([math.nan, 1, 1]) for _ in range(size)]
            elements = [*enumerate(tile)] * (32 // size)
            groups += [printed(elements, site, (pid, 0, 0), warp=warp) for warp in (1, 0)]
            values += tile
    log, nans = save(groups), sum(map(math.isnan, values))
    for memory in ("96M", "4K"):
        same(figures(log, "x", "--sort-memory", memory), (len(values), nans))
    same(figures(log, "x", "--where=nan"), (nans, nans))
    contains(dump("--stats", log).errors, f"leaves out {32 * len(groups) - len(values)} records")
    same(dump("--stats", "--by=thread", log).errors, "")
    disputed = save([printed([(0, 1), (0, math.nan)], site)])
    same(figures(disputed, "x"), (2, 1))


def test_findings_count_each_element_once():
    site, mask = (print_site(f" {name}: ", 1, "%f", FLOAT64) for name in "xm")
    groups = [printed([(0, 7)] * 32, print_site(" n: "), warp=warp) for warp in (0, 1)]
    for pid in (1, 0):
        tile = [*enumerate([1, math.nan, math.nan, 2])] * 8
        groups += [printed(tile, site, (pid, 0, 0), warp=warp) for warp in (1, 0)]
    groups += [printed([*enumerate([-math.inf, -math.inf, 1, 1])] * 2, mask)]
    for memory in ("96M", "1K"):
        out = dump("--findings", "--sort-memory", memory, save(groups)).out
        contains(out, "It is the first of 4.", "looks like a mask: 2 of 4 values")
        # The log's order decides, and a thread's repeats are still part of its story.
        contains(out, "idx (0) n: 7\n  > ", "thread 1 printf: pid (1, 0, 0) idx (1) x: nan")


def test_a_print_with_brackets_in_its_name_wins_over_a_slice():
    log = save([printed([(0, 1), (1, 2)]), printed([(0, 7)], print_site(" x[0]: "))])
    same(tiles(log, name="x[0]")[0][1], "[7]")
    same(tiles(log, name="x[1]"), [["x[1]: launch 1, pid (0, 0, 0), shape (), int32", "2"]])
    same(tiles(log, name="x[0][:]")[0][1], "[7]")


def test_bad_slices_are_refused():
    log = save([printed([(0, 1), (1, 2)])])
    for bad in ("[", "[]", "[a]", "[::0]", "[1:2:3:4]", "[1,,1]", "[1]x", f"[{'0,' * 40}0]"):
        refused("--tensor", "x" + bad, log, saying="a slice is written as")
    for bad in ("2", "-3", "9" * 30):
        refused(f"--tensor=x[{bad}]", log, saying="outside axis 0, whose size is 2")
    refused("--tensor=x[0, 0]", log, saying="has 2 axes, and a tile has 1")
    refused("--tensor=x[5:]", log, saying="takes no element")


def test_a_numpy_file_has_tiles_of_one_shape():
    log = save([printed([(1, 5)]), printed([(0, 6), (3, 7)], launch=2)])
    refused(
        "--tensor=x", "--format=npy", log, saying="(4,), int32, but the first tile has shape (2,)"
    )
    same(npy("x[:2]", log), ((2, 2), [0, 5, 6, 0]))
    done = dump("--tensor=x", "--launch=1", "-o", "x.npy", log)
    contains(done.errors, "1 missing or disputed element is written as 0")
    refused("--tensor=x", "--launch=3", "--format=npy", log, saying="leave no element")
    refused("--format=npy", log, saying="is for --tensor")


def test_a_named_type_holds_for_every_question():
    other = printed([(0, 127)], print_site(" i: "))
    log = save([printed([(0, 127), (1, -72), (2, 126), (3, 1)]), other])
    named = ("--dtype", "x=fp8e4nv")
    same(npy("x[1:]", *named, log), ((1, 3), [-1, 448, 2**-9]))
    same(lines(*named, "--where=nan", log), ["pid (0, 0, 0) idx (0) x: nan"])
    same(len(lines("--dtype=float8_e4m3fn", "--where=nan", log)), 2)
    same(figures(log, "x", *named), (4, 1))
    contains(dump("--findings", *named, log).out, "First NaN", "--dtype")
    refused("--dtype=fp9", log, saying="'fp9' is not fp8e4nv")
    refused("--dtype=y=fp8e5", "--where=nan", log, saying="no print of integers is named 'y'")
