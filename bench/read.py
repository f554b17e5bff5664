"""Times the Python package's reading, on logs that it generates: python bench/read.py BUILD

The CSV has the same columns as the table, as plain numbers, which is the form that pandas reads
fastest. All files are in the page cache. Each figure is the best of the repeats, taken in turn.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow.csv

import gpulog

STEPS = 25


def seconds(read):
    wall, before = time.perf_counter(), os.times()
    result = read()
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - sum(before[:4])
    del result
    return wall, cpu


def compare(readers, repeats):
    """Prints each one's time, and that over the first one's."""
    rounds = [list(map(seconds, readers.values())) for _ in range(repeats)]
    best = [list(map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    print()
    for name, (wall, cpu) in zip(readers, best, strict=True):
        print(f"{name:36}{wall:7.3f} s{wall / best[0][0]:7.1f}x{cpu:9.2f} s of CPU", flush=True)


def compare_with_csv(log, repeats):
    ((site, table),) = gpulog.read(log, strict=True).items()
    table = table.drop_columns("kernel")
    types = {field.name: field.type.to_pandas_dtype() for field in table.schema}
    csv = log.with_suffix(".csv")
    pyarrow.csv.write_csv(table, csv)
    pd.testing.assert_frame_equal(pd.read_csv(csv, dtype=types), table.to_pandas())
    readers = {
        "gpulog.read": lambda: gpulog.read(log),
        "gpulog.read, then to_pandas": lambda: gpulog.read(log)[site].to_pandas(),
        "pandas.read_csv": lambda: pd.read_csv(csv, dtype=types),
        "pandas.read_csv, pyarrow engine": lambda: pd.read_csv(csv, engine="pyarrow"),
    }
    compare(readers, repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build folder")
    parser.add_argument("millions", type=float, nargs="?", default=10, help="of records")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    threads = int(options.millions * 1e6) // STEPS
    cores = len(os.sched_getaffinity(0))
    print(f"{threads * STEPS:,} records, {cores} cores, pandas {pd.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        one, many, tiles = logs = [Path(folder, name) for name in ("launches", "many", "tiles")]
        for log in logs:
            with log.open("wb") as file:
                words = map(str, (threads, STEPS, 0, 0, log.name))
                subprocess.run(
                    [options.build / "bin/bench_make_log", *words], stdout=file, check=True
                )
        compare_with_csv(one, options.repeats)
        sites = {
            "gpulog.read of one site": lambda: gpulog.read(one),
            "gpulog.read of 2,000 sites": lambda: gpulog.read(many),
            "that, then each site's table": lambda: dict(gpulog.read(many)),
        }
        compare(sites, options.repeats)
        read = gpulog.read(tiles)
        readers = {
            "gpulog.read of tiles": lambda: gpulog.read(tiles),
            "tensors": lambda: read.tensors("x"),
        }
        compare(readers, options.repeats)


if __name__ == "__main__":
    main()
