"""Runs generated programs plainly and under gpulog-run. Both must give the defined output.

usage: check.py FIRST_SEED COUNT

It takes BUILD and CUDACXX from the environment. With no GPU the programs are only compiled.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from programs import Program, source_of

PROGRAMS_IN_A_FILE = 10
TOOLS = Path(os.environ["BUILD"], "bin")


def difference(expected, found):
    at = next((i for i, byte in enumerate(expected) if found[i : i + 1] != byte), len(expected))
    return f"{found[max(at - 20, 0) : at + 60]!r} for {expected[max(at - 20, 0) : at + 60]!r}"


def is_right(program, command):
    environment = os.environ | {"CUDA_LAUNCH_BLOCKING": str(int(program.blocking))}
    ran = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=120, check=False
    )
    way = "plainly" if len(command) == 2 else "under gpulog-run"
    # gpulog-run's one word of its own is a single report for any launches that were refused.
    said, reports = re.subn(
        r"gpulog: the launch of quiet<<<.* was refused.*\n(  .*\n)*", "", ran.stderr
    )
    expected = (program.output, "", program.status, program.is_refused and way != "plainly")
    if (ran.stdout, said, ran.returncode, reports) == expected:
        return True
    print(f"{program.name} {way}: status {ran.returncode} {ran.stderr[:300]}", end="")
    print(difference(program.output, ran.stdout))
    return False


def check_file(folder, has_gpu, seeds):
    """Returns how many of the programs are wrong."""
    programs = [Program(seed) for seed in seeds]
    executable = folder / programs[0].name
    source = executable.with_suffix(".cu")
    source.write_text(source_of(programs))
    architecture = "-arch=native" if has_gpu else "-arch=sm_80"
    subprocess.run(
        [os.environ["CUDACXX"], "-std=c++17", "-w", architecture, source, "-o", executable],
        check=True,
    )
    ways = [[], [TOOLS / "gpulog-run"]] if has_gpu else []
    return sum(
        False in [is_right(program, [*way, executable, str(number)]) for way in ways]
        for number, program in enumerate(programs)
    )


def main(first, count):
    missing = subprocess.call(TOOLS / "require_gpu")
    seeds = range(int(first), int(first) + (PROGRAMS_IN_A_FILE if missing else int(count)))
    files = [seeds[i : i + PROGRAMS_IN_A_FILE] for i in range(0, len(seeds), PROGRAMS_IN_A_FILE)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        wrong = sum(pool.map(partial(check_file, Path(folder), not missing), files))
    if missing:
        return missing
    print(f"{wrong} of {count} programs are wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
