"""--findings."""

import math
import os
import random
import subprocess
from dataclasses import replace

from harness import LOSS, PROGRAMS, ROOT, contains, dump, said, same, save
from spec_writer import FLOAT32, Group, Site, log_of

SCORE = Site("score=%g", (("s", FLOAT32),), line=5)
SUM = Site("sum=%g", (("l", FLOAT32),), line=9)
CALM = "No errors, warnings, NaNs, overflows or lost records"
MASK = "-inf in score looks like a mask: 16 of 32 values"


def values(site, numbers, **place):
    return Group(site, {lane: (x,) for lane, x in enumerate(numbers)}, **place)


def masked(**place):
    return values(SCORE, [1, -math.inf] * 16, **place)


def headlines(*arguments, **options):
    out = dump("--findings", *arguments, **options).out
    return [line for line in out.splitlines() if line[:1].strip()]


def test_the_gravest_comes_first():
    warning = Site("odd\nFirst NaN: not really", level="warn", line=1)
    groups = [Group(LOSS, {0: (2500,)}), masked(), Group(warning, {0: (), 1: ()})]
    groups += [values(SUM, [1, math.inf]), values(SUM, [math.nan], launch=2, marks={"step": 4})]
    groups += [Group(replace(warning, level="error"))]
    expected = ["1 error", "First NaN: sum at step 4", "First overflow: sum is inf in launch 1"]
    same(headlines(save(groups)), [*expected, "2 warnings", "2,500 records were lost", MASK])
    contains(dump("--findings", "log").out, "a.cu:1, first of 2: odd\n", "may be its cause")


def test_a_mask_is_told_from_an_overflow():
    falling = [values(SCORE, [-(10.0**power)]) for power in (2, 20, 38)]
    overflow = "First overflow: score is -inf"
    for groups, expected in (
        ([masked()], [CALM, MASK]),
        ([*falling, masked()], [f"{overflow} in launch 1"]),
        ([values(SCORE, [1]), masked(launch=2)], [f"{overflow} in launch 2"]),
        ([values(SCORE, [-math.inf], device=-1)], [overflow]),
        ([values(SCORE, [0, 1, -math.inf])], ["-inf in score: 1 of 3 values"]),
        ([values(SCORE, [-math.inf] * 2)], ["-inf in score: 2 of 2 values"]),
    ):
        same(headlines(save(groups)), expected)


def test_each_command_prints_the_record_that_its_finding_is_about():
    path = {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    for seed in range(30):
        rng = random.Random(seed)
        groups = []
        for launch in range(1, 5):
            for rank in range(rng.randint(1, 3)):
                place = {"launch": launch, "rank": rank, "marks": {"step": launch}}
                odd = [math.nan, math.inf, -math.inf] if launch > 1 else []
                numbers = rng.choices([*odd, *range(40)], k=20)
                groups += [masked(**place), values(SUM, numbers, warp=rng.randrange(2), **place)]
        findings = dump("--findings", save(groups, "it's a log")).out.split("\n\n")
        stories = [text for text in findings if text.startswith("First")]
        sums = [x for group in groups if group.site == SUM for (x,) in group.rows.values()]
        same(len(stories), any(map(math.isnan, sums)) + any(map(math.isinf, sums)))
        for story in stories:
            place, message = story.split("\n  > ")[1].split("\n")[0].split(": ")
            command = story.split("\n  $ ")[1].strip() + " --pattern '{launch} {thread} {message}'"
            printed = subprocess.check_output(
                ["bash", "-c", command], env=os.environ | path, text=True
            )
            launch, thread = (
                place.split(f"{name} ")[1].split()[0] for name in ("launch", "thread")
            )
            contains(printed, f"{launch} {thread} {message}\n")


def test_a_fault_has_its_report_and_its_last_records():
    out = dump("--findings", ROOT / "tests/golden/fault.gpulog").out
    assert out.startswith("A kernel failed while it ran\n  error: cudaErrorIllegalAddress")
    assert out.endswith("overrun.cu:14: position 2 reads row 4294967295 of 1000\n")


def test_a_calm_verdict_says_what_it_covers():
    log = save([said("a"), values(SUM, [math.nan], launch=2)])
    same(headlines("--launch", 1, log), [f"{CALM} among the chosen records"])
    same(headlines("--launch", 9, log), ["No record passes the filters"])
    same(headlines("-", input=log_of([said("a")])[:-1], status=3), ["The log is not whole"])
