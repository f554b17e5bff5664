"""--launch last and --launch -3."""

import random
from collections import defaultdict
from pathlib import Path

from harness import LOSS, STEP, dump, lines, refused, said, same, save
from spec_writer import Group, Site, log_of


def test_each_kernel_keeps_its_last_launches_on_each_rank_and_device():
    noise = random.Random(1)
    data, launches, logged = b"", defaultdict(list), []
    for session in range(2):
        groups = []
        for launch in range(1, 60 - 40 * session):
            for rank, device in ((0, 0), (0, 1), (1, 0)):
                kernel = noise.choice("abc" + "d" * (not session))
                place = {"rank": rank, "device": device, "launch": launch, "kernel": kernel}
                launches[rank, device, kernel].append(len(logged))
                groups += [Group(STEP, {0: (len(logged), 0)}, **place)] * 2
                logged.append(len(logged))
        noise.shuffle(groups)
        data += log_of(groups)
    Path("log").write_bytes(data)
    for option, count in (("last", 1), ("-1", 1), ("-7", 7), ("-1k", 1000)):
        kept = [f"i={i} x=0" for own in launches.values() for i in own[-count:]]
        same(sorted(lines("--launch", option, "log")), sorted(kept * 2))


def test_other_filters_do_not_change_which_launch_is_last():
    log = save([Group(STEP, {0: (i, 0)}, launch=i) for i in (1, 2)] + [said("host", device=-1)])
    same(lines("--launch=last", log), ["i=2 x=0"])
    same(lines("--launch=last", "--where", "i == 1", log), [])
    same(lines("--launch=last", "--launch=1", log), [])
    same(len(lines("--launch=last", save([Group(LOSS, {0: (1,)})]))), 1)


def test_a_function_stands_in_for_a_kernel_with_no_name():
    groups = [Group(Site(name, function=name), launch=i + 1) for i, name in enumerate("aabb")]
    same(lines("--launch=last", save(groups), pattern="{launch}"), ["2", "4"])


def test_a_diff_pairs_the_last_launches_of_runs_that_tuned_differently():
    def run(*values):
        groups = [Group(STEP, {0: (v, 0)}, launch=i + 1, kernel="k") for i, v in enumerate(values)]
        return save(groups, f"run{len(values)}")

    dump("--diff", "--launch=last", run(1, 2, 7), run(3, 7))
    assert "i=8" in dump("--diff", "--launch=last", run(1, 2, 7), run(3, 8), status=1).out


def test_what_it_cannot_do_is_refused():
    log = save([said("a")])
    refused("--launch=last", "-", input=Path(log).read_bytes(), saying="read twice")
    refused("--launch=last", "--follow", log, saying="without --follow")
    for bad in ("-0", "last,3", "first"):
        refused("--launch", bad, log, saying="or else last, or -3")
