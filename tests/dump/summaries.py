"""Summaries of tensors: --where, and what --findings makes of them."""

import json
from dataclasses import replace

from harness import contains, dump, lines, same, save
from summary_logs import SUMMARY, hollow, summary, training


def told(groups, *options):
    return dump("--findings", *options, save(list(groups))).out.splitlines()


def test_where_goes_by_the_counts():
    other = replace(SUMMARY, function="kernel")
    kinds = [summary("nan", nans=1), summary("inf", infs=1), summary("neg", neg_infs=1)]
    log = save([summary("good"), *kinds, summary("other", nans=1, site=other)])
    for condition, names in {
        "nan": ["nan"],
        "inf": ["inf", "neg"],
        "nonfinite": ["nan", "inf", "neg"],
        'name == "good" && rms > 0.5': ["good"],
    }.items():
        same([line.split(":")[0] for line in lines("--where", condition, log)], names)


def test_findings_lead_from_the_first_bad_summary_to_the_last_good_one():
    headline, *records, good, steps, count, command = told(training())[:10]
    same(headline, "First tensor with an infinity: h.4 at step 37")
    same([line.split(": ")[1] for line in records], ["h.4", "h.1", "h.2", "h.3", "h.4"])
    contains(records[0], "(the time before) ", "rms=2560 nans=0 infs=0")
    contains(records[-1], "  > ", "infs=1")
    contains(good, "The last good one before it is h.3.")
    contains(steps, "no mark step")
    same(count, "  It is the first of 44.")
    same(command, "  $ gpulog-dump --where 'nans > 0 || infs > 0' --head 10 log")


def test_a_mark_gives_the_step_and_decides_between_ranks():
    ranks = [*training(marked=True), *training(marked=True, rank=1, bad_step=20)]
    headline, *rest = told(replace(group, time=0) for group in ranks)
    same(headline, "First tensor with an infinity: h.4 at step 120")
    assert all("rank 1 " in line for line in rest[:5])
    assert "no mark" not in "".join(rest)


def test_with_no_steps_the_line_is_named():
    same(told([summary("mul", nans=1)])[0], "First tensor with a NaN: mul at model.py:10")


def test_minus_infinity_is_bad_only_where_there_was_none():
    contains(told(training(steps=30))[0], "No errors")
    found = told([summary("log"), summary("log", neg_infs=1)])
    same(found[0], "First tensor with an infinity: log at model.py:10")
    contains(found[-1], "neg_infs > 0")


def test_a_first_minus_infinity_is_told_of():
    same(told(training(steps=30))[2], "-inf in mask looks like a mask: 9 of 512 values")
    masks = [summary(f"mask.{i}", neg_infs=9) for i in range(20)]
    same(told([*masks, summary("loss", neg_infs=1)])[0], "-inf in loss: 1 of 512 values")


def test_steps_are_counted_before_any_filter():
    # Enough records for many chunks, which workers would otherwise decode in any order.
    log = save(list(training(steps=2000, bad_step=1937)))
    for choice in (("--grep", "^h"), ("--where", "step > 1900"), ("--tail", "1500")):
        contains(dump("--findings", *choice, log).out, "an infinity: h.4 at step 1937\n")
    same(len(lines("--where", "step == 1937", log)), 18)
    same(dump("--count", "--where", "step >= 1000", log).out, "18000\n")
    rows = dump("--stats", "--by", "step", "--format", "jsonl", log).out.splitlines()
    same({json.loads(row)["step"] for row in rows}, set(range(2000)))


def test_a_recovered_log_has_only_the_marks_that_were_logged():
    log = save(list(training()))
    dump("--recover", "whole", log)
    contains(dump("--findings", "whole").out, "at step 37", "With no mark step")
    dump("--recover", "late", "--where", "step >= 30", log)
    same(len(lines("late")), 180)
    contains(dump("--findings", "late").out, "at step 7", "With no mark step")
    dump("--recover", "marked", save(list(training(marked=True))))
    contains(dump("--findings", "marked").out, "at step 137")


def test_a_routine_overflow_does_not_hide_a_later_one():
    def headlines(late):
        groups = []
        for step in range(50):
            groups += [summary("input"), summary("fc.grad", infs=int(step == 0))]
            groups += [late] * (step >= 37)
        return [line for line in told(groups) if line.startswith("First")]

    early = "First tensor with an infinity: fc.grad at step 0"
    for late, headline in (
        (summary("fc", nans=1), "First forward tensor with a NaN: fc"),
        (summary("fc", infs=1), "First forward tensor with an infinity: fc"),
        (summary("out.grad", nans=1), "First tensor with a NaN: out.grad"),
    ):
        same(headlines(late), [early, f"{headline} at step 37"])


def test_a_tensor_with_no_finite_element_goes_by_its_counts():
    log = save([hollow("empty"), hollow("inf", infs=512)])
    same(lines("--where", "nan", log), [])
    same([line.split(":")[0] for line in lines("--where", "nonfinite", log)], ["inf"])
    assert "NaN" not in dump("--findings", log).out
    contains(told([hollow("empty")])[0], "No errors")


def test_stats_count_the_tensors_nans_and_infinities():
    log = save([hollow("a", infs=512), summary("b", nans=3, neg_infs=2)])
    rows = map(json.loads, dump("--stats", "--format", "jsonl", log).out.splitlines())
    found = {row["name"]: (row["nan"], row["inf"]) for row in rows if row["nan"] or row["inf"]}
    same(found, {"nans": (3, 0), "infs": (0, 512), "neg_infs": (0, 2)})
    contains(dump("--stats", log).out, "pools all tensors")
