"""Runs generated programs that fail under gpulog-run --locate. No answer may be wrong, 95% must be
exact, and no program may compute anything after its failure.

usage: check.py FIRST_SEED COUNT [RUNS_OF_EACH]

It takes BUILD and CUDACXX from the environment. With no GPU a few programs are only compiled.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from programs import Program

TOOLS = Path(os.environ["BUILD"], "bin")


def build(folder, has_gpu, program):
    source = folder / f"{program.name}.cu"
    source.write_text(program.source)
    flags = ["-arch=native" if has_gpu else "-arch=sm_80", "-std=c++17", "-w", "-lineinfo", "-g"]
    subprocess.run(
        [os.environ["CUDACXX"], *flags, source, "-o", source.with_suffix("")], check=True
    )
    return program


def answers_in(report, program):
    """For each question, what the report says, and what is true."""
    truth = (str(program.block), str(program.thread // 32))
    lines = re.findall(r"^  (?:at:|assert: .* at) \S+:(\d+)", report, re.M)
    threads = re.findall(r"^  in: block (\d+), warp (\d+)", report, re.M)
    if program.kind == "assert":
        truth = (str(program.block), str(program.thread))
        threads = re.findall(r"^    block (\d+) thread (\d+)", report, re.M)
    if program.kind == "hang":
        # The warp's other lanes wait at a line of their own, and a block may have only two warps.
        lone = re.findall(r"^    1 at \S+:(\d+) .*\(block (\d+), warp (\d+)\)", report, re.M)
        spinning = [row for row in lone if row[0] == str(program.line)] or lone
        lines, threads = [row[0] for row in spinning], [row[1:] for row in spinning]
    launches = re.search(r"^  launched from:(.*(\n    .*)*)", report, re.M)
    callers = re.findall(r"(?::|line )(\d+) in step", launches[1] if launches else "")
    return [
        (re.findall(r"^  kernel: (\w+)(?:<<<|$)", report, re.M), program.kernel),
        (lines, str(program.line)),
        (callers, str(program.launch_line)),
        (threads, truth),
    ]


def verdict_on(folder, program):
    word = os.memfd_create("word")
    os.ftruncate(word, 4096)
    timeout = ["--timeout", "0.2"] if program.kind == "hang" else []
    ran = subprocess.run(
        [TOOLS / "gpulog-run", "--locate", *timeout, folder / program.name, str(word)],
        pass_fds=[word],
        capture_output=True,
        text=True,
        timeout=100,
        check=False,
    )
    has_computed = any(os.read(word, 4))
    os.close(word)
    answers = answers_in(ran.stderr, program)
    if has_computed or not ran.returncode or "it went on" in ran.stdout:
        verdict = "swallowed"
    elif any(said and true not in said for said, true in answers):
        verdict = "wrong"
    else:
        verdict = "exact" if all(said == [true] for said, true in answers) else "partial"
    if verdict != "exact":
        print(f"{program.name}, {program.kind}: {verdict}: {answers}\n{ran.stderr}", flush=True)
    return verdict


def main(first, count, runs=1):
    missing = subprocess.call(TOOLS / "require_gpu")
    programs = [Program(seed) for seed in range(first, first + (2 if missing else count))]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.map(partial(build, Path(folder), not missing), programs)
        # One at a time: several faults at once can hang the driver.
        verdicts = Counter()
        for program in built:
            verdicts.update(
                verdict_on(Path(folder), program) for _ in range(0 if missing else runs)
            )
            print(f"up to {program.name}: {dict(verdicts)}", flush=True)
    if missing:
        return missing
    is_good = verdicts["exact"] >= 0.95 * count * runs
    return 0 if is_good and not verdicts["wrong"] and not verdicts["swallowed"] else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
