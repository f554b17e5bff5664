"""--stats and --last."""

import math
import random
from dataclasses import replace

from harness import LOSS, STEP, contains, dump, refused, said, same, save
from spec_writer import FLOAT64, STRING, UINT64, Group, Site, array, log_of


def row_of(name, *arguments):
    rows = (line.split() for line in dump("--stats", *arguments).out.splitlines())
    return next(row for row in rows if row and row[0] == name)


def test_stats_summarize_each_argument():
    rows = {0: (-4, 1.0), 1: (0, math.nan), 2: (1, 4.0), 3: (11, -math.inf), 4: (2, math.nan)}
    log = save([Group(STEP, rows), Group(LOSS, {0: (6,)}), said("other")])
    same(row_of("i", log)[:7], ["i", "int32", "-4", "2", "11", "0", "0"])
    same(row_of("x", log)[:7], ["x", "float", "1", "2.5", "4", "2", "1"])
    same(row_of("i", "--thread", "1-3", log)[:5], ["i", "int32", "0", "4", "11"])
    same(row_of("i", "--sort", "thread", "--tail", "2", log)[2:5], ["2", "6.5", "11"])
    contains(dump("--stats", log).out, "total: 6 records, 6 lost\n")


def test_stats_take_wide_numbers_arrays_and_strings():
    site = Site("%u %g %s", (("n", UINT64), ("a", array(FLOAT64)), ("s", STRING)))
    log = save([Group(site, {0: (2**64 - 1, (-1e308, 1e308), "x"), 1: (2**64 - 3, (0,), "")})])
    same(row_of("n", log)[2:5:2], [str(2**64 - 3), str(2**64 - 1)])
    same(row_of("a", log)[1:5], ["double[]", "-1e+308", "0", "1e+308"])
    same(row_of("s", log)[1:3], ["string", "-"])


def test_losses_are_counted_at_their_site():
    other = replace(STEP, line=20)
    groups = [Group(STEP, {0: (1, 1)}), Group(other, {0: (1, 1)})]
    groups += [Group(replace(LOSS, line=20), {0: (count,)}) for count in (3, 4)]
    groups.append(Group(replace(LOSS, kind="skipped"), {0: (9,)}))
    out = dump("--stats", save(groups)).out
    contains(out, 'a.cu:10 info "i=%d x=%g": 1 record, 0 lost, 9 skipped\n')
    contains(out, 'a.cu:20 info "i=%d x=%g": 1 record, 7 lost\n')
    assert "nobody could count" not in out
    contains(dump("--stats", save([Group(LOSS, {0: (0,)})])).out, "nobody could count")


def test_a_histogram_shows_the_shape_whatever_the_order():
    values = [*range(8)] * 8 + [*range(120, 128)] * 4
    for seed in range(3):
        random.Random(seed).shuffle(values)
        log = save([Group(STEP, {0: (value, 0)}) for value in values])
        contains(dump("--stats", log).out, "█" + " " * 14 + "▄\n")


def hung_groups():
    enter, leave = Site("enter", line=71, file="ring.cu"), Site("leave", line=88, file="ring.cu")
    places = [{"block": (block, 0, 0), "warp": warp} for block in range(4) for warp in range(2)]
    groups = [Group(enter, {0: (), 31: ()}, **place) for place in places]
    return groups + [Group(leave, **place) for place in places if place is not places[5]]


def test_last_puts_the_odd_warp_first():
    expected = "  1 warp (block 2, warp 1) at ring.cu:71\n  7 warps at ring.cu:88\n"
    log = save(hung_groups())
    for options in ([], ["--sort", "thread"]):
        out = dump("--last", *options, log).out
        contains(out, expected, "cannot tell a finished warp from a stuck one")
        assert "incomplete" not in out
    contains(dump("--last", "--head", 16, log).out, "8 warps at ring.cu:71")
    refused("--last", "--sort", "thread", "--head", 16, log, saying="cannot be used")


def test_last_shows_the_newest_launches_first_on_one_screen():
    stuck = said("stuck", rank=1, kernel="reduce")
    log = save([stuck, *(said("on", launch=n, marks={"step": n // 2}) for n in range(1, 301))])
    out = dump("--last", log).out.splitlines()
    assert len(out) <= 24
    contains(out[1], "rank 0, device 0, launch 300, step=150 (")
    contains(out[3], "launch 299")
    contains("\n".join(out), "rank 1, device 0, launch 1 of reduce", "295 earlier launches are not")
    same(dump("--last", "--launch", "*", log).out.count("launch"), 301)
    same(dump("--last", "--launch", "11-30", log).out.count("launch"), 20)


def test_last_says_when_it_is_incomplete():
    contains(dump("--last", save([*hung_groups(), Group(LOSS, {0: (1,)})])).out, "incomplete")
    contains(dump("--last", "-", input=log_of(hung_groups())[:-1], status=3).out, "incomplete")


def test_a_limit_hides_no_loss_from_a_report():
    loss = Group(LOSS, {0: (5,)})
    for groups, limit in (([*hung_groups(), loss], "--head"), ([loss, *hung_groups()], "--tail")):
        log = save(groups, groups_in_chunk=2)
        contains(dump("--stats", limit, 3, log).out, "total: 3 records, 5 lost")
        contains(dump("--last", limit, 3, log).out, "incomplete")
    contains(dump("--last", "--head", 1, "-", input=log_of(groups)[:-1], status=3).errors, "cut")
