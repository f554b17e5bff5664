#!/usr/bin/env python3
"""Times gpulog-dump, and takes its peak memory, on logs that it generates. Needs no GPU."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

STEPS = 25
FILE_COUNTS = (8, 1000)
GRAIN = 32 * STEPS * max(FILE_COUNTS)  # records that fill one warp in each file
Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    peak_mib: float  # a child starts as this script, so its peak is at least ours
    cpu_seconds: float


def measure(command: Command, output: str | Path = os.devnull, errors: int | None = None) -> Cost:
    with open(output, "wb") as sink:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=sink, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{command[:4]} ended with status {child.returncode}")
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def speedups(ours: Command, theirs: Command) -> str:
    """By the best of three runs each, taken in turn."""
    own, other = zip(*((measure(ours), measure(theirs)) for _ in range(3)), strict=True)
    wall = min(cost.seconds for cost in other) / min(cost.seconds for cost in own)
    cpu = min(cost.cpu_seconds for cost in other) / min(cost.cpu_seconds for cost in own)
    return f"{wall:9.1f}x{cpu:9.1f}x"


def make_logs(programs: Path, folder: Path, records: int) -> dict[int, list[Path]]:
    """The same number of records in one file (twice, in two orders), and dealt out to ranks."""
    logs = {1: [folder / "a.gpulog", folder / "b.gpulog"]}
    jobs = [(path, records, 0, seed) for seed, path in enumerate(logs[1])]
    for count in FILE_COUNTS:
        logs[count] = [folder / f"{rank}-of-{count}.gpulog" for rank in range(count)]
        jobs += [(path, records // count, rank, rank) for rank, path in enumerate(logs[count])]

    def make(job: tuple[Path, int, int, int]) -> None:
        path, size, rank, seed = job
        measure([programs / "bench_make_log", *map(str, (size // STEPS, STEPS, rank, seed))], path)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(make, jobs))
    return logs


def tasks(logs: dict[int, list[Path]], records: int) -> list[tuple[str, Command, int | str]]:
    """Each has a name, arguments, and the number of lines or a piece of text that it must give."""
    log = logs[1][0]
    return [
        ("replay", [log], records),
        ("--block 3 --thread 17", ["--block", "3", "--thread", "17", log], STEPS),
        ("--where 'i == 5'", ["--where", "i == 5", log], STEPS),
        ("--grep '^i=5 '", ["--grep", "^i=5 ", log], STEPS),
        ("--format jsonl", ["--format", "jsonl", log], records),
        ("--stats", ["--stats", log], f"total: {records} records"),
        *((f"merge of {count} files", logs[count], records) for count in FILE_COUNTS),
        ("--sort thread", ["--sort", "thread", log], records),
        ("--diff", ["--diff", *logs[1]], f" {records} "),
    ]


def verify(command: Command, expected: int | str) -> None:
    """A run of its own, because a pipe would be the slowest part of a timed one."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        if isinstance(expected, str):
            right = expected.encode() in child.communicate()[0]
        else:
            right = int(subprocess.check_output(["wc", "-l"], stdin=child.stdout)) == expected
    if not right:
        raise SystemExit(f"{command[:4]} did not give {expected!r}")


def compare_shapes(programs: Path, records: int) -> None:
    """Each row is how many times as fast gpulog-dump is as another program, and the bytes that a
    record takes in a log and under gzip -6."""
    dump = programs / "gpulog-dump"
    shapes = {
        "full warps": ("warps", records // STEPS),
        "with a mark and a kernel": ("marked", records // STEPS),
        "one lane of a block": ("lanes", records // STEPS),
        "the same, 128 to a drain": ("lanes", 128),
        "host records": ("host", records // STEPS),
    }
    print(f"{'log':26}{'output':11}{'beside':10}{'wall':>10}{'CPU':>10}{'bytes':>8}{'gzip':>8}")
    with tempfile.TemporaryDirectory() as folder:
        log, text, packed = (Path(folder, name) for name in ("log", "text", "text.gz"))
        for name, (shape, threads) in shapes.items():
            numbers = map(str, (threads, records // threads, 0, 0))
            measure([programs / "bench_make_log", *numbers, shape], log)
            for output, options in (("{message}", ["--pattern={message}"]), ("default", [])):
                verify([dump, *options, log], records)
                measure([dump, *options, log], text)
                measure(["gzip", "-6", "-c", text], packed)
                sizes = "".join(f"{path.stat().st_size / records:8.2f}" for path in (log, packed))
                faster = speedups([dump, *options, log], ["zcat", packed])
                print(f"{name:26}{output:11}{'zcat':10}{faster}{sizes}", flush=True)


def compare_exports(programs: Path, records: int, baseline: Path) -> None:
    """On the baseline's own log, since it may not read a newer one."""
    with tempfile.NamedTemporaryFile() as log:
        numbers = map(str, (records // STEPS, STEPS, 0, 0))
        measure([baseline / "bench_make_log", *numbers], log.name)
        options = ["--format=jsonl", log.name]
        faster = speedups(
            [programs / "gpulog-dump", *options], [baseline / "gpulog-dump", *options]
        )
        size = os.path.getsize(log.name) / records
        print(f"{'full warps':26}{'jsonl':11}{'baseline':10}{faster}{size:8.2f}")


def run_size(programs: Path, records: int, first: bool) -> dict[str, Cost]:
    dump = programs / "gpulog-dump"
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        logs = make_logs(programs, Path(folder), records)
        for name, arguments, expected in tasks(logs, records):
            if first:
                verify([dump, *arguments], expected)
            results[name] = measure([dump, *arguments])
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build folder")
    parser.add_argument(
        "millions", type=float, nargs="*", default=[10, 100], help="of records (default: 10 100)"
    )
    parser.add_argument("--baseline", type=Path, help="another commit's build folder, to compare")
    arguments = parser.parse_args()
    os.environ.pop("GPULOG_PATTERN", None)
    programs = arguments.build / "bin"
    sizes = [max(int(millions * 1e6 / GRAIN + 0.5), 1) * GRAIN for millions in arguments.millions]
    subprocess.run([programs / "bench_per_thread"], check=True)
    print(f"\n{len(os.sched_getaffinity(0))} cores. Output goes to {os.devnull}.", flush=True)
    compare_shapes(programs, sizes[0])
    if arguments.baseline:
        compare_exports(programs, sizes[0], arguments.baseline / "bin")
    columns = [run_size(programs, size, not index) for index, size in enumerate(sizes)]
    print("\n" + " " * 24 + "".join(f"{size:>22,} records" for size in sizes))
    print(" " * 24 + f"{'seconds':>12}{'M/s':>9}{'MiB':>9}" * len(sizes))
    for name in columns[0]:
        cells = (
            f"{column[name][0]:12.2f}{size / column[name][0] / 1e6:9.1f}{column[name][1]:9.0f}"
            for size, column in zip(sizes, columns, strict=True)
        )
        print(f"{name:24}" + "".join(cells))


if __name__ == "__main__":
    main()
