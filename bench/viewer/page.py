#!/usr/bin/env python3
"""Sets --format html beside --stats, on logs that it generates, and times the page in Chromium
where that is installed. Needs no GPU."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from run import STEPS, measure

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/page"))
from browser import CHROMIUM, Browser

# From the start of navigation until a frame has been shown.
DRAWN = "new Promise(go => requestAnimationFrame(() => setTimeout(() => go(performance.now()))))"


def seconds_to_draw(page: Path) -> float:
    browser = Browser()
    times = []
    for _ in range(3):
        browser.open(page)
        times.append(browser.evaluate(DRAWN) / 1000)
    browser.close()
    return float(min(times))


def print_row(name: str, dump: Path, log: Path) -> None:
    """By the best of three runs each, taken in turn."""
    page = log.with_suffix(".html")
    pairs = [
        (measure([dump, "--stats", log]), measure([dump, "--format=html", log], page))
        for _ in range(3)
    ]
    stats, html = (
        [min(each) for each in zip(*runs, strict=True)] for runs in zip(*pairs, strict=True)
    )
    (stats_wall, _, stats_cpu), (wall, peak_mib, cpu) = stats, html
    drawn = f"{seconds_to_draw(page):9.2f}" if CHROMIUM else f"{'-':>9}"
    print(
        f"{name:28}{stats_wall:9.2f}{wall:9.2f}{wall / stats_wall:8.1f}x{cpu / stats_cpu:8.1f}x"
        f"{peak_mib:9.0f}{page.stat().st_size / 1e6:9.2f}{drawn}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build folder")
    parser.add_argument("millions", type=float, nargs="?", default=100, help="of records")
    arguments = parser.parse_args()
    programs, records = arguments.build / "bin", int(arguments.millions * 1e6)
    shapes = {
        "full warps": ("warps", records // STEPS),
        "with a mark and a kernel": ("marked", records // STEPS),
        "the same, 160 blocks a step": ("marked", 160 * 256),
        "one lane of 128 blocks": ("lanes", 128),
        "Triton's tiles": ("tiles", records // STEPS),
        "host records": ("host", records // STEPS),
    }
    print(f"{records:,} records, {len(os.sched_getaffinity(0))} cores. Times are in seconds.")
    titles = ("--stats", "html", "wall", "CPU", "peak MiB", "page MB", "drawn")
    print(f"{'log':28}" + "".join(f"{title:>9}" for title in titles))
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "run.gpulog")
        for name, (shape, threads) in shapes.items():
            numbers = map(str, (threads, records // threads, 0, 0))
            measure([programs / "bench_make_log", *numbers, shape], log)
            print_row(name, programs / "gpulog-dump", log)


if __name__ == "__main__":
    main()
