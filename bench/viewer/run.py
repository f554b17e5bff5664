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

STEPS = 25
FILE_COUNTS = (8, 1000)
GRAIN = 32 * STEPS * max(FILE_COUNTS)  # records that fill one warp in each file
Command = Sequence[str | Path]


def measure(command: Command, output: str | Path = os.devnull) -> tuple[float, float]:
    """Seconds, and peak MiB. A child starts as this script, so its peak is at least ours."""
    with open(output, "wb") as sink:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=sink)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{command[:4]} ended with status {child.returncode}")
    return seconds, usage.ru_maxrss / 1024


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


def compare_with_gzip(dump: Path, log: Path, records: int) -> None:
    text = log.with_suffix(".txt")
    packed = log.with_suffix(".gz")
    for name, options in (("{message}", ["--pattern", "{message}"]), ("the default pattern", [])):
        measure([dump, *options, log], text)
        measure(["gzip", "-6", "-c", text], packed)
        ours = min(measure([dump, *options, log])[0] for _ in range(3))
        theirs = min(measure(["zcat", packed])[0] for _ in range(2))
        size, gzip_size = (path.stat().st_size / records for path in (log, packed))
        print(
            f"With {name}: replay {ours:.3f} s, zcat {theirs:.3f} s ({theirs / ours:.1f}x); "
            f"log {size:.2f} bytes a record, gzip -6 {gzip_size:.2f} ({size / gzip_size:.0%})"
        )


def run_size(programs: Path, records: int, first: bool) -> dict[str, tuple[float, float]]:
    dump = programs / "gpulog-dump"
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        logs = make_logs(programs, Path(folder), records)
        for name, arguments, expected in tasks(logs, records):
            if first:
                verify([dump, *arguments], expected)
            results[name] = measure([dump, *arguments])
        if first:
            compare_with_gzip(dump, logs[1][0], records)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build folder")
    parser.add_argument(
        "millions", type=float, nargs="*", default=[10, 100], help="of records (default: 10 100)"
    )
    arguments = parser.parse_args()
    os.environ.pop("GPULOG_PATTERN", None)
    programs = arguments.build / "bin"
    sizes = [max(int(millions * 1e6 / GRAIN + 0.5), 1) * GRAIN for millions in arguments.millions]
    subprocess.run([programs / "bench_per_thread"], check=True)
    print(f"\n{len(os.sched_getaffinity(0))} cores. Output goes to {os.devnull}.", flush=True)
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
