"""--grep, and what a filter says when it keeps nothing."""

import ctypes
import math
import random

from harness import STEP, contains, dump, lines, records, said, same, save
from spec_writer import STRING, Group, Site

TEXT = Site("%s", (("s", STRING),), kind="print")


def texts_log(texts):
    return save([Group(TEXT, {0: (text,)}) for text in texts])


def found(pattern, log, *options):
    return [record["message"] for record in records("--grep", pattern, *options, log)]


def test_grep_takes_perls_expressions():
    log = texts_log(["index 17", "index d", "Index\t3", "a]b", "a-b"])
    for pattern, expected in {
        r"index \d+": ["index 17"],
        r"(?i)^index\s[\d.]+$": ["index 17", "Index\t3"],
        r"x (?!1)": ["index d"],
        r"a[\]]b": ["a]b"],
        r"a[x\-z]b": ["a-b"],
        r"\Qa]\E.*?b": ["a]b"],
    }.items():
        same((pattern, found(pattern, log)), (pattern, expected))


def random_extended_expression(rng, depth=2):
    atoms = [
        "a",
        "b",
        " ",
        ".",
        "1",
        r"\.",
        r"\\",
        r"\w",
        r"\W",
        r"\s",
        "[ab]",
        "[^a]",
        "[]a]",
        "[^]1]",
    ]
    atoms += ["[[:digit:]]", "[^[:alpha:] ]", r"[\.]", "[a-]", r"[b\]", "}"]
    parts = []
    for _ in range(rng.randint(1, 3)):
        atom = (
            f"({random_extended_expression(rng, depth - 1)})"
            if depth and rng.random() < 0.2
            else rng.choice(atoms)
        )
        parts.append(atom + rng.choice(("", "", "", "*", "+", "?", "{2}", "{,1}", "{1,2}")))
    text = "".join(parts)
    if depth == 2:
        text = rng.choice(("", "", "^", r"\<", r"\b", r"\`")) + text
        text += rng.choice(("", "", "$", r"\>", r"\'", ")"))
    return text + (f"|{rng.choice(atoms)}1" if rng.random() < 0.2 else "")


def test_what_the_c_library_matches_as_an_extended_expression_still_matches():
    libc, compiled, extended_with_newlines = ctypes.CDLL(None), (ctypes.c_void_p * 32)(), 1 | 4
    rng = random.Random(1)
    texts = ["".join(rng.choices("aab1 .\\])}\n", k=rng.randrange(6))) for _ in range(150)]
    log = texts_log(texts)
    for _ in range(300):
        pattern = random_extended_expression(rng)
        same(libc.regcomp(compiled, pattern.encode(), extended_with_newlines), 0)
        expected = [t for t in texts if not libc.regexec(compiled, t.encode(), 0, None, 0)]
        libc.regfree(compiled)
        same((pattern, found(pattern, log)), (pattern, expected))


def test_an_expression_that_backtracks_without_end_is_still_answered():
    texts = ["a" * 60 + "cb", "ab" * 50000 + "!"]
    same(found("^(a+)+b", texts_log(texts)), texts[1:])
    same(found("^(a|b)*!", "log"), texts[1:])


def test_a_filter_that_keeps_nothing_says_what_came_nearest():
    rows = {0: (1, -7.5), 5: (2, math.nan), 9: (3, 0.1)}
    place = {"grid_size": (4, 2, 1), "launch": 3}
    log = save([Group(STEP, rows, block=(x, 1, 0), time=x * 10**9, **place) for x in (0, 3)])
    for options, note in {
        ("--block", "999"): "from block 999; the nearest is 7",
        ("--block", "2:*"): "from block 2:*:0; the nearest is 3:1:0",
        ("--thread", "6-7"): "from thread 6-7; the nearest is 5",
        ("--launch", "1"): "the nearest is 3",
        ("--rank", "1"): "from rank 1; the nearest is 0",
        ("--device", "1"): "from device 1; the nearest is 0",
        ("--level", "warn"): "no record is above info",
        ("--since", "1h"): "which is 3 s",
        ("--where", "x < -100"): "x came to -100 is -7.5",
        ("--where", "5 < x && i > 0"): "x came to 5 is 0.1",
        ("--grep", "X="): "with -i",
        ("--grep", "zzz"): "no record passes the filters",
        ("--thread", "0", "--where", "nan"): "no record passes the filters",
    }.items():
        done = dump(*options, log)
        same((done.out, done.errors.count("\n")), ("", 1))
        contains(done.errors, note)
    contains(dump("--block", "4,99", log).errors, "from block 99")
    same(dump("--block", "0-99", "--where", "x < 0 || x > 9", log).errors, "")
    contains(dump("--grep", "f(x)", save([said("f(x)")])).errors, "with -F")


def test_commas_that_were_meant_as_coordinates_get_a_note():
    line = save([said("a", block=(x, 0, 0)) for x in range(3)], "line")
    contains(dump("--block", "1,0,0", line).errors, "for coordinates, write 1:0:0")
    contains(dump("--thread", "0,0", line).errors, "write 0:0")
    same(dump("--block", "0,1,2", line).errors, "")
    plane = save([said("a", block=(x, 0, 0), grid_size=(3, 3, 1)) for x in range(3)])
    contains(dump("--block", "1,2", plane).errors, "write 1:2")


def test_a_printf_has_the_level_that_exports_give_it():
    log = save([Group(Site("hi\n", file="", line=0, kind="print"))])
    same(records(log)[0]["level"], "info")
    same((lines("--level", "info", log), lines("--level", "warn", log)), (["hi"], []))
