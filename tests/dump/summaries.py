"""Summaries of tensors: --where, and what --findings makes of them."""

from dataclasses import replace

from harness import contains, dump, lines, same, save
from summary_logs import SUMMARY, summary, training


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
    headline, *records, good, steps, count, command = told(training())
    same(headline, "First tensor with an infinity: h.4 at step 37")
    same([line.split(": ")[1] for line in records], ["h.4", "h.1", "h.2", "h.3", "h.4"])
    contains(records[0], "rms=2560 nans=0 infs=0")
    contains(records[-1], "  > ", "infs=1")
    contains(good, "The last good one before it is h.3. The first line is")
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
