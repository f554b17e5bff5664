"""gpulog.read against pandas.read_csv, on the same records: python bench/read.py LOG

The CSV has the same columns as the table, as plain numbers, which is the form that pandas reads
fastest. Both files are in the page cache. Each figure is the best of the repeats, taken in turn.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow.csv

import gpulog


def seconds(read):
    start = time.perf_counter()
    result = read()
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a log with one site, whose arguments are numbers")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    ((site, table),) = gpulog.read(options.log, strict=True).items()
    table = table.drop_columns("kernel")
    types = {field.name: field.type.to_pandas_dtype() for field in table.schema}
    with tempfile.TemporaryDirectory() as folder:
        csv = Path(folder, "records.csv")
        pyarrow.csv.write_csv(table, csv)
        pd.testing.assert_frame_equal(pd.read_csv(csv, dtype=types), table.to_pandas())
        print(f"{len(table):,} records, {table.num_columns} columns", end=", ")
        print(f"{len(os.sched_getaffinity(0))} cores, pandas {pd.__version__}")
        print(
            f"log {options.log.stat().st_size / 1e6:.0f} MB, CSV {csv.stat().st_size / 1e6:.0f} MB"
        )
        readers = {
            "pandas.read_csv": lambda: pd.read_csv(csv, dtype=types),
            "pandas.read_csv, pyarrow engine": lambda: pd.read_csv(csv, engine="pyarrow"),
            "gpulog.read": lambda: gpulog.read(options.log),
            "gpulog.read, then to_pandas": lambda: gpulog.read(options.log)[site].to_pandas(),
        }
        rounds = [list(map(seconds, readers.values())) for _ in range(options.repeats)]
    best = list(map(min, zip(*rounds, strict=True)))
    for name, elapsed in zip(readers, best, strict=True):
        print(f"{name:32} {elapsed:7.3f} s {best[0] / elapsed:6.1f}x")


if __name__ == "__main__":
    main()
