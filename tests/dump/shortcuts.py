"""Each of the viewer's shortcuts gives what the plain way gives, on seeded random logs."""

import math
import random
import re
import struct
from dataclasses import replace

from harness import dump, lines, records, same, save
from spec_writer import FLOAT32, FLOAT64, INT32, INT64, POINTER, STRING, UINT32, Group, Site

FLOATS = (0.0, -0.0, 0.1, 1.5, -2.0, 3.0, 1e30, 1e-42, math.nan, math.inf, -math.inf)
VALUES = {
    INT32: (0, 1, 3, -2, 2**31 - 1, -(2**31)),
    UINT32: (0, 1, 3, 0xBEEF, 2**32 - 1),
    INT64: (0, 3, -2, 2**53 + 1),
    FLOAT32: tuple(struct.unpack("f", struct.pack("f", number))[0] for number in FLOATS),
    FLOAT64: (*FLOATS, 1e300),
    POINTER: (0, 0xFACE),
    STRING: ("", "loss", "x 1"),
}
CONVERSIONS = {
    INT32: ("%d", "%+5i", "%.0d", "% d", "%hhd", "%f"),
    UINT32: ("%u", "%#x", "%X", "%#o", "%-4u"),
    INT64: ("%lld", "%llx"),
    FLOAT32: ("%f", "%.2e", "%G", "%8.1F"),
    FLOAT64: ("%g", "%a", "%A", "%E"),
    POINTER: ("%p",),
    STRING: ("%s", "%5.2s"),
}
MIRROR = str.maketrans("<>", "><")


def random_site(rng, line):
    types = rng.choices(list(VALUES), k=3)
    words = ("", " ", "loss ", " Index", "x", " nan", "%%", "|", ", tile ")
    text = "".join(rng.choice(words) + rng.choice(CONVERSIONS[code]) for code in types)
    return Site(text + rng.choice(words), tuple(zip("abc", types, strict=True)), line)


def random_groups(rng, count=60, site_count=20, warps=2):
    """A group's time is its place in the log, so a time and a thread name a record."""
    sites = [random_site(rng, line) for line in range(site_count)]
    groups = []
    for time in range(count):
        site = rng.choice(sites)
        lanes = sorted(rng.sample(range(32), rng.choice((1, 1, 3, 32))))
        rows = {n: tuple(rng.choice(VALUES[code]) for _, code in site.arguments) for n in lanes}
        groups.append(Group(site, rows, time, warp=rng.randrange(warps), block_size=(1024, 1, 1)))
    return groups


def answer(*arguments):
    done = dump("--pattern={time} {thread} {message}", *arguments)
    return done.out, done.errors


def test_grep_finds_what_a_search_of_every_message_finds():
    rng = random.Random(1)
    for _ in range(15):
        log = save(random_groups(rng, site_count=rng.choice((3, 40))))
        # Text that may need escapes is formatted with no plan.
        messages = lines("--color=always", log)
        for _ in range(30):
            text = rng.choice(messages)
            start = rng.randrange(len(text) + 1)
            piece = text[start : start + rng.randint(1, 9)]
            plain = re.sub(r"[.+()|]", r"\\\g<0>", piece)
            ending = rng.choice(("", "", "z?", "z*", "z{0}", "$", r"\d", "|tile"))
            options, pattern, meaning = rng.choice(
                (
                    ((), plain + ending, plain + ending),
                    ((), "^" + plain, "^" + plain),
                    (("-F",), piece, plain),
                    (("-i", "-F"), piece.swapcase(), "(?i)" + plain),
                    (("-v",), plain, plain),
                )
            )
            kept = [m for m in messages if bool(re.search(meaning, m)) != ("-v" in options)]
            same((pattern, lines(f"--grep={pattern}", *options, log)), (pattern, kept))


def random_condition(rng, depth=2):
    """Twice: as it is tested by columns, and in a form that must be tested record by record."""
    if depth and rng.random() < 0.6:
        form = rng.choice(("({}) && ({})", "({}) || ({})", "!({}) && ({})"))
        sides = zip(random_condition(rng, depth - 1), random_condition(rng, depth - 1), strict=True)
        return tuple(form.format(*pair) for pair in sides)
    if rng.random() < 0.2:
        test = rng.choice(("nan", "inf", "nonfinite"))
        return test, " || ".join(f"{test}({name})" for name in "abc")
    name = rng.choice(("a", "b", "c", "a", "b", "c", "thread"))
    number = rng.choice(("0", "0.1", "3", "2.9", "-2", "1e30", "1e400", "inf", "nan", "4294967295"))
    sign = rng.choice(("==", "!=", "<", "<=", ">", ">="))
    return f"{name} {sign} {number}", f"{number} {sign.translate(MIRROR)} {name}"


def test_where_by_columns_keeps_the_same_records_and_names_the_same_nearest_value():
    rng = random.Random(2)
    for _ in range(20):
        numbers = Site("%d %d %d", tuple((name, INT32) for name in "abc"))
        groups = [*random_groups(rng, rng.choice((2, 40))), Group(numbers, {0: (5, 6, 7)})]
        log = save(groups)
        for _ in range(20):
            fast, plain = random_condition(rng)
            options = rng.choice(((), ("--thread", "3-40")))
            ours, theirs = (answer("--where", each, *options, log) for each in (fast, plain))
            same((fast, ours[0]), (fast, theirs[0]))
            # A bare nan leaves out the sites with no floats, whose values may be the nearest.
            if "(a)" not in plain:
                same((fast, ours[1]), (fast, theirs[1]))


def test_neighbours_that_waited_are_those_of_each_threads_own_history():
    rng = random.Random(3)
    site = Site("%d", (("n", INT32),))
    for _ in range(40):
        groups = [
            Group(site, {rng.randrange(2): (rng.randrange(50),)}, time, warp=rng.randrange(2))
            for time in range(300)
        ]
        log, before, after = save(groups), rng.randrange(4), rng.randrange(2)
        everything, expected = answer(log)[0].splitlines(), set()
        for thread in {line.split()[1] for line in everything}:
            own = [line for line in everything if line.split()[1] == thread]
            for i, line in enumerate(own):
                if line.endswith(" 0"):
                    expected |= set(own[max(i - before, 0) : i + after + 1])
        for memory in ("2K", "5K", "1M"):
            out, errors = answer(
                "--where=n==0", f"-B{before}", f"-A{after}", "--sort-memory", memory, log
            )
            shown = out.splitlines()
            assert len(set(shown)) == len(shown)
            assert set(shown) == expected or (set(shown) < expected and "may be missing" in errors)
        assert "may be missing" not in errors


def test_collapsed_text_has_the_counts_of_the_export():
    rng = random.Random(4)
    for _ in range(10):
        log = save(random_groups(rng, site_count=4))
        expected = [
            one["message"] + (f"  [{one['count']} times: {one['threads']}]" * (one["count"] > 1))
            for one in records("--collapse", log)
        ]
        same(lines("--collapse", log), expected)
        same(sum(one["count"] for one in records("--collapse", log)), len(lines(log)))


def test_runs_with_the_same_launches_differ_as_they_do_after_a_shift():
    rng = random.Random(5)
    for _ in range(30):
        first = [
            replace(group, launch=1 + i // 3, kernel=f"k{i // 3 % 3}")
            for i, group in enumerate(random_groups(rng, 30, 5))
        ]
        second = [group for i, group in enumerate(first) if i % 3 == 0 or rng.random() < 0.9]
        second.append(replace(first[-1], warp=5))
        save(first, "a")
        alike = dump("--diff", "a", save(second, "b"), status=1).out
        save([replace(group, launch=group.launch + 100) for group in second], "b")
        shifted = dump("--diff", "a", "b", status=1).out
        numbers = re.compile(r"launch \d+( \(\d+ in B\))?")
        same(numbers.sub("", shifted), numbers.sub("", alike))
