"""--tensor. tests/python/test_tensors.py compares its text with NumPy's."""

import math
from dataclasses import replace

from harness import LOSS, contains, dump, on_terminal, refused, said, same, save
from spec_writer import FLOAT64, INT32, POINTER, STRING, UINT32, UINT64, Group, Site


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
    same(tiles(log, "--where", "$5 == 4"), [[header.format(2) + ", 1 missing", "[--  4]"]])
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


def test_hexadecimal_stays_so():
    for conversion, code, text in (("0x%04llx", UINT64, "[0x00ff]"), ("%p", POINTER, "[0xff]")):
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
