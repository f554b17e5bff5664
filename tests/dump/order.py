"""--sort, --collapse, --head, --tail, and the merging of files."""

import os
import random
import resource
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import spec_reader
from harness import (
    LOSS,
    STEP,
    contains,
    dump,
    environment,
    lines,
    random_log,
    records,
    refused,
    said,
    same,
    save,
)
from spec_writer import INT32, STRING, Group, Log, Site

WARP = dict.fromkeys(range(32), ())


def test_sorts_are_stable_in_memory_and_on_disk():
    shapes = [(warp, block) for warp in range(2) for block in range(3)]
    groups = []
    for step in range(600):
        warp, block = shapes[step * 7 % 11 % 6]
        rows = {lane: (step, lane) for lane in range(step % 5, 32, 5 + step % 3)}
        place = {"time": step * 37 % 101, "launch": 1 + step % 2, "block": (block, 0, 0)}
        groups.append(Group(STEP, rows, warp=warp, **place))
    log = save(groups)
    every = records(log)
    by_time = sorted(every, key=lambda r: r["time_ns"])
    by_thread = sorted(every, key=lambda r: (r["launch"], r["block"], r["thread"]))
    os.mkdir("scratch")
    for memory in ("96M", "8 KiB", "1k"):
        for order, expected in (("time", by_time), ("THREAD", by_thread)):
            options = ("--sort", order, "--sort-memory", memory, log)
            same(records(*options, **environment(TMPDIR="scratch")), expected)
    same(os.listdir("scratch"), [])


def test_a_sort_on_disk_keeps_every_type():
    log = random_log()
    in_memory = dump("--sort", "thread", log).stdout
    same(dump("--sort", "thread", "--sort-memory", "64Ki", log).stdout, in_memory)
    same(sorted(in_memory.splitlines()), sorted(dump(log).stdout.splitlines()))


def test_a_sort_with_nowhere_to_spill_says_so():
    options = ("--sort", "time", "--sort-memory", "1K", random_log())
    refused(*options, saying="set TMPDIR", **environment(TMPDIR="missing"))


def test_head_and_tail_count_records_after_filters_and_sorts():
    log = random_log()
    for options in ([], ["--level", "warn"], ["--sort", "thread"], ["--collapse"]):
        every = records(*options, log)
        for count in (0, 1, 45, 10**6):
            same(records(*options, "--head", count, log), every[:count])
            same(records(*options, "--tail", count, log), every[-count:] if count else [])
        same(records(*options, "--tail", 3, "--head", "1k", log), every[997:1000])


def test_a_tail_tells_of_losses_before_it():
    done = dump("--tail", 1, save([said("a"), Group(LOSS, {0: (7,)}), said("b"), said("c")]))
    contains(done.errors, "records lost before this tail: 7")
    done = dump("--tail", 1, save([Group(LOSS, {0: (0,)}), said("a"), said("b")]))
    contains(done.errors, "records lost before this tail: some")
    same(dump("--tail", 1, save([said("a"), said("b"), Group(LOSS, {0: (0,)})])).errors, "")


def test_the_head_of_a_sort_or_a_new_log_keeps_later_losses():
    log = save([said("a"), said("b", time=1), Group(LOSS, {0: (7,)}, time=2)])
    expected = ["a", "gpulog: lost 7 records"]
    for options in (["--sort", "thread"], ["--sort", "time"], ["--sort", "time", "--collapse"]):
        same(lines(*options, "--head", 1, log), expected)
    dump("--head", 1, "--recover", "new", log)
    same(lines("new"), expected)
    same(lines("--head", 1, log), ["a"])


def test_collapse_names_the_threads_that_share_a_message():
    places = [{"block": (block, 0, 0), "warp": warp} for block in (2, 0, 1) for warp in (1, 0)]
    groups = [said("start", rows=WARP, **place) for place in places]
    groups.append(Group(STEP, {3: (1, 0.5), 4: (2, 0.5), 9: (1, 0.5)}))
    groups.append(said("start", rows={3: (), 9: ()}, block=(3, 0, 0)))
    groups.append(said("start", launch=2))
    log = save(groups)
    expected = [
        "start  [194 times: block 0-2 thread 0-63; block 3 thread 3,9]",
        "i=1 x=0.5  [2 times: block 0 thread 3,9]",
        "i=2 x=0.5",
        "start",
    ]
    same(lines("--collapse", log), expected)
    same([record["count"] for record in records("--collapse", log)], [194, 2, 1, 1])
    contains(dump("--collapse", "--format", "csv", log).out, ',2,"block 0 thread 3,9",')
    contains(dump("--collapse", "--format", "trace", log).out, '"count":194')
    same(lines("--collapse", "--thread", "3", log)[0], "start  [4 times: block 0-3 thread 3]")


def test_collapse_leaves_pieces_of_lines_alone():
    piece = Site("piece ", kind="print")
    log = save(
        [Group(piece, {0: (), 1: ()}), Group(replace(piece, format="end\n"), {0: (), 1: ()})]
    )
    same(dump("--collapse", log).out, "piece piece end  [2 times: block 0 thread 0-1]\n")


def test_files_merge_by_time_and_each_keeps_its_order():
    first = save([said("a1", time=1), said("a2", time=5), said("a3", time=4)], "first")
    second = save([said("b1", time=1), said("b2", time=3), said("b3", time=9)], "second")
    expected = ["a1", "b1", "b2", "a2", "a3", "b3"]
    same(lines(first, second), expected)
    same(lines(first, "-", input=Path(second).read_bytes()), expected)


def test_a_log_that_is_named_twice_is_read_once():
    first = save([said("a", time=1)], "first")
    Path("link").symlink_to(first)
    Path("copy").write_bytes(Path(first).read_bytes())
    with open(first, "rb") as again:
        done = dump("--pattern", "{message}", first, "./first", "link", "-", "copy", stdin=again)
    same(done.out, "a\na\n")
    contains(done.errors, "./first is a file that is already named", "link is")
    dump("--diff", first, first)


def test_a_thousand_files_merge_with_few_descriptors():
    count = 1100
    times = [[(rank * 7 % count) + step * count for step in range(2)] for rank in range(count)]
    for rank in range(count):
        save([Group(STEP, {0: (time, 0)}, time=time, rank=rank) for time in times[rank]], f"{rank}")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    merged = records(*range(count), preexec_fn=limit)
    same([record["args"][0] for record in merged], list(range(2 * count)))


def test_too_low_a_limit_on_open_files_is_named():
    logs = [save([said("here")], f"{rank}") for rank in range(100)]
    for most in (16, 35, 36, 37):
        limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (most, most))
        done = dump(*logs, preexec_fn=limit, status=2)
        same((done.out, "TMPDIR" in done.errors), ("", False))
        contains(done.errors, f"the limit of {most} open files; raise it with ulimit -n")


def test_one_file_prints_as_it_does_in_a_merge():
    """A lone file's chunks are printed by the workers that decode them; a merge's are copied."""
    noise = random.Random(1)
    report = Site("%s", (("", STRING), ("", INT32)), kind="report", level="error")
    sites = [Site(f"{line} %d %s", (("i", INT32), ("s", STRING)), line) for line in range(10)]
    log = Log()
    for size in [90] * 20 + [1] * 300:
        groups = []
        for _ in range(size):
            rows = {lane: (lane, "s" * lane) for lane in range(noise.choice((1, 1, 1, 3, 12)))}
            place = {name: noise.randint(0, 1) for name in ("time", "launch", "sm", "warp")}
            place |= {name: int(noise.random() < 0.1) for name in ("rank", "device")}
            labels = {"marks": {"step": noise.randint(0, 1)}, "kernel": noise.choice("aaab")}
            groups.append(
                Group(
                    noise.choice(sites), rows, block=(noise.randint(0, 3), 0, 0), **place, **labels
                )
            )
        groups.insert(size // 2, Group(report, {0: (f"report {len(log.chunks)}", 1)}))
        log.add(groups)
    Path("log").write_bytes(log.finish())
    empty = save([], "empty")
    for options in ([], ["--format=jsonl"], ["--format=csv"], ["--thread", "1-40"], ["--grep=^3"]):
        lone, merged = (
            dump(*options, "log", *other, stderr=subprocess.STDOUT) for other in ([], [empty])
        )
        same(lone.out, merged.out)
    pattern = "{rank} {device} {launch} {sm} {block} {warp} {thread} {kernel} {marks} {message}"
    expected = [
        f"{r['rank']} {r['device']} {r['launch']} {r['sm']} {r['block'][0]} {r['warp']} "
        f"{r['thread'][0]} {r['kernel'].decode()} step={r['marks']['step']} "
        f"{r['line']} {r['args'][0]} {r['args'][1].decode()}"
        for r in spec_reader.read(Path("log").read_bytes())
        if r["kind"] == "message"
    ]
    same(lines("log", pattern=pattern), expected)
    messages = [r["message"] for r in records("--thread", "1-40", "log") if r["kind"] == "message"]
    same(messages, lines("--thread", "1-40", "log"))


def test_an_export_keeps_its_order_between_large_chunks_and_small():
    log, sizes = Log(), [1] * 256 + [400] * 16 + [1] * 3
    for index, size in enumerate(sizes):
        log.add([Group(Site("a"), dict.fromkeys(range(32), ()), launch=index)] * size)
    Path("log").write_bytes(log.finish())
    rows = dump("--format=csv", "--thread=0", "log").out.splitlines()[1:]
    expected = [index for index, size in enumerate(sizes) for _ in range(size)]
    same([int(row.split(",")[4]) for row in rows], expected)
