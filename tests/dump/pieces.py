"""--join."""

import math
import random
from collections import defaultdict
from pathlib import Path

from harness import LOSS, dump, lines, refused, same, save
from spec_writer import FLOAT32, INT32, Group, Site

CELL = Site("%g ", (("x", FLOAT32),), kind="print")
NEWLINE = Site("\n", kind="print")


def rows():
    cells = [Group(CELL, {0: (i,), 1: (math.nan if i == 2 else -i,)}) for i in (1, 2, 3)]
    return save([*cells, Group(NEWLINE, {0: (), 1: ()}), Group(CELL, {5: (9,)})])


def test_pieces_come_as_they_were_printed_unless_they_are_joined():
    same(dump(rows()).out, "1 -1 2 nan 3 -3 \n\n9 ")
    same(dump("--join", rows()).out, "1 2 3 \n-1 nan -3 \n9 ")
    same(
        lines("--prefix", rows(), pattern="{thread}:{message}"),
        ["0:1 2 3 ", "1:-1 nan -3 ", "5:9 "],
    )


def test_filters_choose_whole_lines():
    same(dump("--where", "nan", rows()).out, "nan ")
    same(dump("--join", "--where", "nan", rows()).out, "-1 nan -3 \n")
    same(dump("--join", "--grep", "1 2", rows()).out, "1 2 3 \n")
    same(dump("--join", "--grep", "^2", rows()).out, "")
    same(dump("--join", "--thread", "1", "--head", "1", rows()).out, "-1 nan -3 \n")


def test_random_pieces_join_by_thread_launch_and_rank():
    noise = random.Random(1)
    sites = [
        Site(text, (("i", INT32),), kind="print") for text in ("%d,", "%d\n", "\n%d", "%d\n\n.")
    ]
    groups, open_lines, expected = [], defaultdict(str), []
    for index in range(2000):
        site, lanes = noise.choice(sites), sorted(noise.sample(range(4), noise.randint(1, 4)))
        place = {name: noise.randint(1, 2) for name in ("launch", "rank", "device")}
        groups.append(Group(site, dict.fromkeys(lanes, (index,)), **place))
        for lane in lanes:
            thread = (lane, *place.values())
            *whole, rest = (open_lines.pop(thread, "") + site.format % index).split("\n")
            expected += [line + "\n" for line in whole]
            open_lines[thread] = rest
    text, head = dump("--join", save(groups)).out, "".join(expected)
    same(text[: len(head)], head)
    same(sorted(text[len(head) :]), sorted("".join(open_lines.values())))


def test_a_loss_passes_and_reports_are_refused():
    log = save([Group(LOSS, {0: (3,)})])
    same(lines("--join", "--grep", "nothing", log), ["gpulog: lost 3 records"])
    refused("--join", "--stats", log, saying="--join cannot be used with --stats")


def test_a_prefix_chooses_no_other_record():
    log = save(
        [Group(CELL, {0: (math.inf,)}), Group(CELL, {1: (math.nan,)}), Group(NEWLINE, {1: ()})]
    )
    same(lines("--prefix", "--where", "nonfinite", "--head", "1", log), ["inf "])


def test_pieces_of_two_runs_are_not_joined():
    first = save([Group(CELL, {0: (1,)})], "first")
    second = save([Group(CELL, {0: (2,)}, time=1), Group(NEWLINE, time=1)], "second")
    Path("both").write_bytes(Path(first).read_bytes() + Path(second).read_bytes())
    for logs in ([first, second], ["both"]):
        same(dump("--join", *logs).out, "2 \n1 ")
