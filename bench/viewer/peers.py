#!/usr/bin/env python3
"""Times gpulog-dump's questions beside their peers: ripgrep on zstd's text, DuckDB on Parquet, or a
simpler command of its own. Needs zstd, rg and the duckdb module, and no GPU."""

import argparse
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb
from run import STEPS, Command, measure

Timer = Callable[[], float]  # runs something once, and gives its seconds of CPU time
WIDE_NAMES = ("i", "step", "x", *"abcdefghjklmn")


class Row(NamedTuple):
    log: str
    question: Command
    peer: str
    time_peer: Timer


def command_timer(command: Command) -> Timer:
    return lambda: measure(command, errors=subprocess.DEVNULL).cpu_seconds


def query_timer(query: str) -> Timer:
    """DuckDB is already loaded and connected, whereas gpulog-dump pays for its start."""

    def run() -> float:
        with duckdb.connect() as connection:
            start = time.process_time()
            connection.execute(query).fetchall()
            return time.process_time() - start

    return run


class Bench:
    def __init__(self, programs: Path, folder: Path, records: int, seed: int) -> None:
        self.programs, self.folder, self.records, self.seed = programs, folder, records, seed
        self.dump = programs / "gpulog-dump"

    def log(self, shape: str, threads: int = 0, steps: int = STEPS) -> Path:
        threads = threads or self.records // steps
        path = self.folder / f"{shape}-{threads}-{steps}"
        if not path.exists():
            numbers = map(str, (threads, steps, 0, self.seed))
            measure([self.programs / "bench_make_log", *numbers, shape], path)
        return path

    def check_count(self, question: Command, expected: int) -> None:
        if int(subprocess.check_output([self.dump, "--count", *question])) != expected:
            raise SystemExit(f"{question} should find {expected} records, as its peer does")

    def searches(self) -> Iterator[Row]:
        """The peer searches the messages alone, which is the least text that can answer."""
        for shape, patterns in {
            "warps": ("x=42.125", r"^i=\d*77 step=1\d x=.*55$"),
            "lanes": ("x=42.125",),
            "sites": ("loss 42.12", r"index \d+77 is past (3|12) ", r"\d{2}77\b.*99"),
        }.items():
            log, packed = self.log(shape), self.folder / f"{shape}.zst"
            text = shlex.join(map(str, (self.dump, "--pattern={message}", log)))
            measure(["sh", "-c", f"{text} | zstd"], packed)
            for pattern in patterns:
                peer = f"zstd -dc {shlex.quote(str(packed))} | rg {shlex.quote(pattern)}"
                found = subprocess.check_output(peer, shell=True).count(b"\n")
                self.check_count(["--grep", pattern, log], found)
                timer = command_timer(["sh", "-c", peer])
                yield Row(shape, ["--grep", pattern, log], "zstd | rg", timer)

    def queries(self) -> Iterator[Row]:
        """The peer's table has each record's time, place and values. Its figures lack the
        histogram of --stats."""
        for shape, names, threads, conditions in (
            ("wide", WIDE_NAMES, self.records // STEPS // 2, ("n > 14.999", "x < 1 and a > 2.9")),
            ("lanes", WIDE_NAMES[:3], 0, ("x > 123.9", "i == 768")),
        ):
            log, csv = self.log(shape, threads), self.folder / "table.csv"
            table = self.folder / f"{shape}.parquet"
            measure([self.dump, "--csv", log], csv)
            values = ", ".join(
                f"{n}::{'int' if n in WIDE_NAMES[:2] else 'float'} {n}" for n in names
            )
            duckdb.execute(
                f"copy (select time_ns, launch, sm, block, warp, thread, {values} from '{csv}') "
                f"to '{table}' (compression zstd)"
            )
            csv.unlink()
            for condition in conditions:
                query = f"select * from '{table}' where {condition}"
                self.check_count(["--where", condition, log], len(duckdb.sql(query).fetchall()))
                yield Row(shape, ["--where", condition, log], "DuckDB", query_timer(query))
            figures = ", ".join(f"min({name}), avg({name}), max({name})" for name in names)
            query = f"select count(*), {figures} from '{table}'"
            yield Row(shape, ["--stats", log], "DuckDB", query_timer(query))

    def own_commands(self) -> Iterator[Row]:
        for shape in ("warps", "lanes"):
            log = self.log(shape)
            for question, simpler in (
                (["--where", "nan", "--before", "3"], ["--where", "nan"]),
                (["--collapse"], []),
                (["--format", "trace"], ["--format", "jsonl"]),
            ):
                timer = command_timer([self.dump, *simpler, log])
                yield Row(shape, [*question, log], " ".join(simpler) or "replay", timer)
        for threads in (1, 32):
            log = self.log("launches", threads, 500_000)
            copy = Path(shutil.copy(log, self.folder / "copy"))
            timer = command_timer([self.dump, log])
            yield Row(f"launches of {threads}", ["--diff", log, copy], "replay of one", timer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build folder")
    parser.add_argument(
        "millions", type=float, nargs="?", default=4, help="of records (default: 4)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--baseline", type=Path, help="another commit's build folder, to compare")
    arguments = parser.parse_args()
    os.environ.pop("GPULOG_PATTERN", None)
    builds = [arguments.build, *filter(None, [arguments.baseline])]
    print("Seconds of CPU time, the best of three, and gpulog-dump's time over the peer's")
    print(f"{'log':16}{'question':38}{'peer':16}{'its':>7}{'ours':>15}{'baseline':>15}")
    with tempfile.TemporaryDirectory() as folder:
        records = int(arguments.millions * 1e6)
        bench = Bench(arguments.build / "bin", Path(folder), records, arguments.seed)
        for rows in (bench.searches, bench.queries, bench.own_commands):
            for row in rows():
                ours = [
                    command_timer([build / "bin/gpulog-dump", *row.question]) for build in builds
                ]
                rounds = [[timer() for timer in (row.time_peer, *ours)] for _ in range(3)]
                peer, *own = map(min, zip(*rounds, strict=True))
                words = " ".join(word for word in row.question if isinstance(word, str))
                cells = "".join(f"{seconds:8.3f}{seconds / peer:6.1f}x" for seconds in own)
                print(f"{row.log:16}{words:38}{row.peer:16}{peer:7.3f}{cells}", flush=True)


if __name__ == "__main__":
    main()
