#!/usr/bin/env python3
"""Measures gpulog beside the built-in printf and beside the limits, and prints a Markdown table."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from subprocess import CalledProcessError

from cases import CASES, output
from report import chart, idle_table, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build folder")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES, help="these cases")
    parser.add_argument("--chart", type=Path, help="also draw an SVG chart into this file")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    chart_path = arguments.chart and arguments.chart.resolve()
    for name in [name for name in os.environ if name.startswith("GPULOG_")]:
        del os.environ[name]

    machine = f"{output([build / 'bin/bench_gpu', 'gpu']).strip()}, "
    machine += f"{len(os.sched_getaffinity(0))} host cores"
    figures = {}
    for name in arguments.only:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            figures |= CASES[name](build)
            os.chdir(build)
        print(f"{name}: measured in {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(f"{machine}\n\n{table(figures)}")
    if "idle" in arguments.only:
        print(f"\n{idle_table(figures)}")
    if chart_path:
        chart_path.write_text(chart(figures, machine))


if __name__ == "__main__":
    try:
        main()
    except CalledProcessError as error:
        sys.exit(f"The benchmark stopped: {error}")
