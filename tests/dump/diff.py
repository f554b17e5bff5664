import math
import random
from dataclasses import replace
from pathlib import Path

from harness import LOSS, STEP, contains, dump, random_log, refused, said, same, save
from spec_writer import FLOAT32, POINTER, STRING, UINT64, Group, Site, array


def run(seed, site=STEP, changes=None, **place):
    """Three steps of four warps, in an order that the seed decides."""
    groups = []
    for step in range(3):
        warps = [(block, warp) for block in range(2) for warp in range(2)]
        random.Random(seed + step).shuffle(warps)
        for block, warp in warps:
            values = [(changes or {}).get((block, 32 * warp + lane, step), 1) for lane in range(32)]
            rows = {lane: (step, value) for lane, value in enumerate(values)}
            groups.append(Group(site, rows, block=(block, 0, 0), warp=warp, sm=seed, **place))
    return groups


def diff(first, second, *options, status):
    return dump("--diff", save(first, "a"), save(second, "b"), *options, status=status).out


def counts(out):
    return [
        [int(cell) for cell in row.split()[:4]] for row in out.split("  site\n")[1].splitlines()
    ]


def test_order_grouping_rank_device_and_moved_lines_make_no_difference():
    moved = run(2, replace(STEP, line=14, file="new/a.cu"), rank=3, device=1)
    halves = [
        replace(group, rows={lane: row for lane, row in group.rows.items() if lane % 2 == odd})
        for group in moved
        for odd in (1, 0)
    ]
    for memory in ("96M", "1K"):
        out = diff(run(1), halves, "--sort-memory", memory, status=0)
        contains(out, "No differences.", "a.cu:10 (a.cu:14 in B)")
        same(counts(out), [[384, 0, 0, 0]])


def test_a_log_equals_itself_sorted():
    dump("--sort", "thread", "--recover", "sorted", random_log())
    contains(dump("--diff", "random", "sorted").out, "No differences.")


def test_the_first_difference_of_each_thread_is_shown_earliest_first():
    changes = {(0, 5, 2): 7, (1, 33, 1): 1.5, (1, 33, 2): 9}
    out = diff(run(1), run(2, changes=changes), status=1)
    earlier = "device 0 launch 1 block 1 thread 33, a.cu:10, occurrence 2: "
    earlier += "x is 1.0 in A and 1.5 in B\n  A: i=1 x=1\n  B: i=1 x=1.5\n"
    contains(out, "The runs part in 2 threads.", earlier + "device 0 launch 1 block 0 thread 5,")
    same(counts(out), [[384, 3, 0, 0]])
    assert "thread 5" not in diff(run(1), run(2, changes=changes), "--head", 1, status=1)
    diff(run(1), run(2, changes=changes), "--thread", "6-32", status=0)


def test_the_earliest_of_many_differences_come_first():
    changes = {(block, thread, 2): 2 for block in range(2) for thread in range(64)}
    out = diff(run(1), run(2, changes=changes | {(1, 63, 0): 3}), status=1)
    contains(out, "128 threads", "earliest 10:\n\ndevice 0 launch 1 block 1 thread 63,")
    same(out.count("occurrence"), 10)


def test_tolerances_apply_to_floats_alone():
    def values(integer, number):
        return [Group(STEP, {0: (integer, number)})]

    diff(values(1, 100), values(1, 100.5), "--rtol", "1e-2", status=0)
    diff(values(1, 100), values(1, 100.5), "--rtol", "1e-3", status=1)
    diff(values(1, 0), values(1, 0.5), "--atol", "0.5", status=0)
    diff(values(1, 0), values(2, 0), "--atol", "5", status=1)
    diff(values(1, math.nan), values(1, -math.nan), status=0)
    diff(values(1, math.inf), values(1, 1e30), "--rtol", "1", status=1)
    refused("--diff", "a", "b", "--rtol", "0,001", saying="not a number")


def test_addresses_and_durations_are_not_compared_but_contents_are():
    site = Site("%p %s %g", (("p", POINTER), ("s", STRING), ("a", array(FLOAT32))))
    span = Site("load", (("", UINT64),), kind="span")

    def values(pointer, text, elements):
        return [Group(site, {0: (pointer, text, elements)}), Group(span, {0: (pointer,)})]

    first = values(16, "x", (1, 2))
    diff(first, values(32, "x", (1, 2)), status=0)
    contains(diff(first, values(0, "x", (1, 2)), status=1), "p is 0x10 in A and 0x0 in B")
    contains(diff(first, values(16, "\x1b", (1, 2)), status=1), 's is "x" in A and "\\x1b" in B')
    contains(diff(first, values(16, "x", (1,)), status=1), "a[1] is 2.0 in A and absent in B")


def test_a_record_that_one_run_lacks_is_reported():
    longer = [*run(2), Group(STEP, {4: (3, 1)}), said("only here", warp=1)]
    out = diff(run(1), longer, status=1)
    contains(out, "thread 4, a.cu:10, occurrence 4: only in B", "B: only here")
    same(sorted(counts(out)), [[0, 0, 0, 1], [384, 0, 0, 1]])
    contains(diff(longer, run(1), status=1), "only in A\n  A: i=3 x=1")


def test_calls_that_look_alike_stay_apart_when_both_move():
    def calls(line):
        return [Group(replace(STEP, line=line + 2 * i), {0: (i, 0)}) for i in range(2)]

    same(counts(diff(calls(10), calls(12), status=0)), [[1, 0, 0, 0]] * 2)


def launches(*kernels):
    """Each is a kernel's name and the value that it logs."""
    return [
        Group(replace(STEP, function=name, format=name + " %d %g"), {0: (0, value)}, launch=number)
        for number, (name, value) in enumerate(kernels, 1)
    ]


def test_launches_correspond_although_another_kernel_logged_in_between():
    first = launches(("step", 1), ("step", 2), ("step", 3))
    second = launches(("step", 1), ("check", 0), ("step", 2), ("step", 4))
    out = diff(first, second, status=1)
    contains(out, "launch 2 block 0 thread 0, a.cu:10, occurrence 1: only in B\n  B: check 0 0\n")
    contains(out, "check 0 0\ndevice 0 launch 3 (4 in B) block 0", "3.0 in A and 4.0 in B")
    same(counts(out), [[0, 0, 0, 1], [3, 1, 0, 0]])
    same(counts(diff(first, second, "--where", "$2 == 2", status=0)), [[1, 0, 0, 0]])
    contains(diff(second, first, status=1), "A: check 0 0\ndevice 0 launch 4 (3 in B) block 0")


def test_launches_correspond_although_streams_swapped_them():
    first = launches(("left", 1), ("right", 2), ("left", 3), ("right", 4))
    diff(first, launches(("right", 2), ("right", 4), ("left", 1), ("left", 3)), status=0)


def test_kernels_that_share_a_helper_are_told_apart_by_their_names():
    def named(*order, named=True):
        return [
            Group(STEP, {0: (0, len(name))}, launch=number, kernel=name * named)
            for number, name in enumerate(order, 1)
        ]

    diff(named("attn", "mlp", "attn"), named("mlp", "attn", "attn"), status=0)
    diff(named("attn", "mlp"), named("attn", "mlp", named=False), status=0)
    contains(diff(named("attn"), named("attn", "mlp"), status=1), "thread 0 in mlp, a.cu:10")


def test_nameless_kernels_are_told_apart_by_their_own_functions():
    def calling(*order):
        return [
            Group(replace(STEP, function=name), {0: (0, len(functions))}, launch=number)
            for number, functions in enumerate(order, 1)
            for name in functions.split()
        ]

    diff(calling("attn helper", "mlp helper"), calling("mlp helper", "attn helper"), status=0)
    # This may be one kernel whose warning has moved.
    diff(calling("attn", "attn warn"), calling("attn warn", "attn"), status=1)


def test_instances_of_a_template_are_kernels_of_their_own():
    def instances(*order):
        return [
            Group(replace(STEP, template_arguments=str(size)), {0: (size, 0)}, launch=number)
            for number, size in enumerate(order, 1)
        ]

    out = diff(instances(64, 128), instances(128, 64), status=0)
    contains(out, "in kernel<64>\n", "in kernel<128>\n")


def steps(*pairs):
    """Each is a launch's step and the value that it logs."""
    return [
        Group(STEP, {0: (0, value)}, launch=number, marks={"step": step})
        for number, (step, value) in enumerate(pairs, 1)
    ]


def test_marks_match_launches_when_one_run_lacks_some():
    out = diff(steps((1, 1), (2, 2), (3, 3)), steps((2, 2), (3, 4)), status=1)
    contains(out, "step=1, a.cu:10, occurrence 1: only in A", "step=3, a.cu:10, occurrence 1: x")
    same(counts(out), [[2, 1, 1, 0]])


def test_marks_that_race_with_a_kernel_make_no_difference():
    first = steps((1, 1), (1, 2), (2, 3))
    contains(diff(first, steps((1, 1), (2, 2), (2, 3)), status=0), "other marks in B: 1.")
    contains(diff(first, steps((1, 1), (2, 9), (2, 3)), status=1), "step=1 (step=2 in B), a.cu")
    assert "marks" not in diff(first, first, status=0)


def test_host_threads_are_matched_by_what_they_log():
    def threads(*order):
        return [
            Group(STEP, {0: (worker, value)}, device=-1, launch=0, block=(number, 0, 0))
            for number, (worker, last) in enumerate(order)
            for value in (0, last)
        ]

    first = threads((1, 5), (2, 6), (3, 7))
    diff(first, threads((3, 7), (1, 5), (2, 6)), status=0)
    out = diff(first, threads((3, 7), (2, 6), (1, 4)), status=1)
    contains(out, "part in 1 thread.", "host thread 0 (2 in B), a.cu:10, occurrence 2: x is 5.0")
    out = diff(first, threads((9, 9), (1, 5), (2, 6), (3, 7)), status=1)
    same(counts(out), [[6, 0, 0, 2]])


def test_losses_and_damage_make_the_answer_uncertain():
    out = diff(run(1), [*run(2), Group(LOSS, {0: (12,)})], status=0)
    contains(out, "uncertain: B lost 12 records")
    contains(diff([*run(1), Group(LOSS, {0: (0,)})], run(2), status=0), "A is incomplete")
    cut = Path("b").read_bytes()[:-1]
    contains(dump("--diff", "b", "-", input=cut, status=3).out, "uncertain: B is incomplete")
    over = replace(LOSS, kind="skipped", format="gpulog: skipped %llu records, over GPULOG_RATE")
    contains(diff(run(1), [*run(2), Group(over, {0: (5,)})], status=0), "uncertain: B lost 5")
    assert "uncertain" not in diff(run(1), run(2), status=0)


def test_comparing_nothing_is_not_taken_for_agreement():
    host = [said("here", device=-1)]
    for groups, options in ((run(1), ["--site", "b.cu"]), (host, ["--thread", "0"])):
        out = diff(groups, groups, *options, status=2)
        contains(out, "Nothing was compared: the filters leave no record")
        assert "No differences" not in out
    contains(out, "unless --device names host")
    contains(diff(host, host, "--thread", "0", "--device", "host", status=0), "No differences.")
    out = diff([], [Group(LOSS, {0: (2,)})], status=0)
    contains(out, "Nothing was compared: neither log has a record.", "B lost 2 records")
    contains(diff([], host, status=1), "only in B")
