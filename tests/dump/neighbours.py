"""--before and --after."""

import math
import random
import re
import shlex
from collections import defaultdict

from harness import LOSS, ROOT, STEP, contains, dump, lines, records, refused, said, same, save
from spec_writer import FLOAT32, Group, Site


def training_log():
    """Two threads of two blocks in three steps of examples/graph_training.cu."""
    source = Site("x=%.4f", (("x", FLOAT32),), 21, "graph_training.cu")
    watched = Site("value=%.4f", (("value", FLOAT32),), 13, "graph_training.cu")
    groups = []
    for step in (36, 37, 38):
        for kernel, site in (("forward", source), ("forward", watched), ("update", watched)):
            for block in (20, 19):
                bad = step > 37 or (step == 37 and (block == 19 or kernel == "update"))
                rows = {17: (0.5,), 18: ((-1 if site is source else math.nan) if bad else 1,)}
                place = {"launch": 2 * step + (kernel == "update"), "block": (block, 0, 0)}
                groups.append(Group(site, rows, kernel=kernel, marks={"step": step}, **place))
    return save(groups, "run.gpulog", groups_in_chunk=5)


def test_the_hunt_in_the_manual_names_the_step_the_kernel_and_the_past():
    page = (ROOT / "docs" / "hunts.md").read_text()
    command, shown = re.search(r"\$ gpulog-dump (.*--before.*)\n([^`$]*)", page).groups()
    training_log()
    same(dump(*shlex.split(command)).out, shown)
    contains(shown.splitlines()[-1], "step=37 in forward]", "nan")


def test_neighbours_are_those_of_each_thread_by_itself():
    noise = random.Random(1)
    groups = []
    for index in range(400):
        host = noise.random() < 0.2
        lanes = [0] if host else noise.sample(range(4), noise.randint(1, 4))
        rows = {lane: (4 * index + lane, noise.random()) for lane in lanes}
        place = {"launch": noise.randint(1, 2), "warp": noise.randint(0, 1)}
        block = (noise.randint(0, 1), 0, 0)
        groups.append(Group(STEP, rows, block=block, **({"device": -1} if host else place)))
    log = save(groups, groups_in_chunk=7)
    every = records(log)
    matches = [record["args"][0] for record in every if record["args"][1] > 0.9]

    def threads(chosen):
        result = defaultdict(list)
        for r in chosen:
            result[r["device"], r["launch"], r["block"][0], r["thread"][0]].append(r["args"][0])
        return result

    for before, after, head in ((2, 0, 999), (0, 3, 999), (1, 1, 5), (0, 0, 999), (99, 99, 1)):
        expected = {}
        for thread, own in threads(every).items():
            places = [i for i, value in enumerate(own) if value in matches[:head]]
            near = {j for i in places for j in range(i - before, i + after + 1)}
            if near:
                expected[thread] = [value for i, value in enumerate(own) if i in near]
        options = ("--before", before, "--after", after, "--head", head)
        same(threads(records("--where", "$2 > 0.9", *options, log)), expected)


def test_neighbours_need_pass_no_filter_and_hide_no_loss():
    warning = Group(Site("odd", level="warn", line=20))
    groups = [said("a"), said("b"), Group(LOSS, {0: (3,)}), warning, said("c"), said("d")]
    log = save(groups, groups_in_chunk=1)
    for chosen in (["--level", "warn"], ["--site", "a.cu:20"], ["--grep", "odd"]):
        shown = lines(*chosen, "--before", 1, "--after", 1, log)
        same(shown, ["gpulog: lost 3 records", "b", "odd", "c"])


def test_lines_from_printf_say_whose_they_are():
    site = Site("x=%g\n", (("x", FLOAT32),), file="", function="", line=0, kind="print")
    log = save([Group(site, {1: (x,)}, kernel="mlp", marks={"step": 3}) for x in (1, math.nan)])
    start = "[gpu0 block 0 thread 1 step=3 in mlp]"
    same(dump("--where", "nan", "--before", 1, log).out, f"{start} x=1\n{start} x=nan\n")


def test_neighbours_that_lie_too_far_off_get_a_note():
    log = save([said("early"), *[said("other", warp=1)] * 50, said("late")])
    for options in (["--grep", "late", "--before", 1], ["--grep", "early", "--after", 1]):
        done = dump(*options, "--pattern={message}", log)
        same((done.out, done.errors), ("early\nlate\n", ""))
        contains(dump(*options, "--sort-memory", "2K", log).errors, "give a larger --sort-memory")


def test_near_neighbours_are_found_in_a_log_many_times_the_memory():
    texts = ("before", "match", "after", "other")
    groups = [said(f"{text} {i}", block=(i, 0, 0)) for i in range(300) for text in texts]
    expected = [f"{text} {i}" for i in range(7, 300, 10) for text in texts[:3]]
    for memory in ("2K", "3K", "10K"):
        same(lines("-e", "match.*7$", "-C", 1, "--sort-memory", memory, save(groups)), expected)


def test_what_neighbours_cannot_go_with_is_refused():
    log = save([said("a")])
    for options in (["--stats"], ["--collapse"], ["--tail", 1]):
        refused("--before", 1, *options, log, saying="cannot be used with")
    refused("--after", 1, "--sort", "time", "--head", 1, log, saying="not both")
    refused("--before", "-1", log, saying="not a count")
