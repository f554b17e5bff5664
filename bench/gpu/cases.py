"""Takes the measurements. Each case runs in the current folder and returns figures by name."""

import filecmp
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from subprocess import PIPE

SOURCE = Path(__file__).resolve().parents[2]
NVCC = [os.environ.get("CUDACXX", "nvcc"), "-std=c++17"]
NVCC += [f"-I{SOURCE / folder}" for folder in ("include", "device")]
Figures = dict[str, float]
Command = Sequence[str | Path]


def output(command: Command) -> str:
    return subprocess.check_output(command, text=True)


def seconds(command: Command, target: str = os.devnull) -> float:
    with open(target, "wb") as sink:
        start = time.perf_counter()
        subprocess.run(command, stdout=sink, check=True)
        return time.perf_counter() - start


def figures_in(text: str) -> Figures:
    return {name: float(value) for name, value in map(str.split, text.splitlines())}


def native(case: str, build: Path, prefix: Command = ()) -> Figures:
    return figures_in(output([*prefix, build / "bin/bench_gpu", case]))


def taken_over(build: Path) -> Figures:
    """The cases of the built-in printf and of launches again, under gpulog-run."""
    run: Command = [build / "bin/gpulog-run"]
    figures = native("printf", build, run) | native("printf_cycles", build, run)
    figures |= native("launches", build, run)
    flood = subprocess.Popen(
        [*run, build / "bin/bench_gpu", "printf_flood"], stdout=PIPE, stderr=PIPE, text=True
    )
    lines = int(subprocess.check_output(["wc", "-l"], stdin=flood.stdout))
    figures |= figures_in(flood.communicate()[1])
    if lines != figures["flood_lines"]:
        raise SystemExit(f"only {lines} lines of the flood came out")
    return {f"{name}_run": value for name, value in figures.items()}


def ways_to_run(build: Path) -> dict[str, Command]:
    run = build / "bin/gpulog-run"
    return {"": [], "_run": [run], "_locate": [run, "--locate"]}


def pytorch(build: Path) -> Figures:
    """A training loop that prints nothing, with and without gpulog-run in turn."""
    if not importlib.util.find_spec("torch"):
        return {}
    loop: Command = [sys.executable, SOURCE / "bench/gpu/torch_loop.py"]
    ways = {way: [*prefix, *loop] for way, prefix in ways_to_run(build).items()}
    samples = defaultdict(list)
    for way, command in [*ways.items()] * 2:
        began = time.time()
        figures = figures_in(output(command))
        samples[f"torch_start{way}"].append(figures["first_step_ended"] - began)
        samples[f"torch_step{way}"].append(figures["step"])
    return {name: min(values) for name, values in samples.items()}


def locating(build: Path) -> Figures:
    """What it costs to know where a kernel fails, and how soon one knows."""
    ways = ways_to_run(build)
    figures = {
        f"{name}_locate": value
        for name, value in native("launches", build, ways["_locate"]).items()
    }
    if not all(map(importlib.util.find_spec, ("torch", "transformers", "triton"))):
        return figures
    step: Command = [sys.executable, SOURCE / "bench/gpu/gpt2_step.py"]
    for way, prefix in ways.items():
        figures[f"gpt2_step{way}"] = figures_in(output([*prefix, *step]))["step"]
    tools = {"locate": ways["_locate"], "sanitizer": ["compute-sanitizer"]}
    for name, tool in tools.items():
        if shutil.which(tool[0]):
            start = time.time()
            ran = subprocess.run(
                [*tool, *step, "fail"], capture_output=True, text=True, check=False
            )
            if "gpt2_step.py:14" in ran.stdout + ran.stderr:
                figures[f"answer_{name}"] = time.time() - start
                imported = float(ran.stdout.split("imported")[1].split()[0])
                figures[f"after_imports_{name}"] = time.time() - imported
    return figures


def tensors(build: Path) -> Figures:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        return {}
    package = f"PYTHONPATH={build / 'python'}"
    return figures_in(output(["env", package, sys.executable, SOURCE / "bench/gpu/tensors.py"]))


def capture(build: Path) -> Figures:
    """Beside the cases logs and patterns."""
    if not all(map(importlib.util.find_spec, ("cupy", "pyarrow"))):
        return {}
    package = f"PYTHONPATH={build / 'python'}"
    return figures_in(output(["env", package, sys.executable, SOURCE / "bench/capture.py"]))


def spans(build: Path) -> Figures:
    if not all(map(importlib.util.find_spec, ("torch", "triton"))):
        return native("spans", build)
    return native("spans", build) | figures_in(
        output([sys.executable, SOURCE / "bench/gpu/spans.py"])
    )


def two_cores(build: Path) -> Figures:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    figures = native("text", build, ["taskset", "-c", cores])
    figures |= native("logs", build, ["taskset", "-c", cores])
    return {f"{name}_2": value for name, value in figures.items()}


def replay(build: Path) -> Figures:
    records = native("replay", build)["replay_records"]
    dump = [build / "bin/gpulog-dump", "--pattern", "{message}", "live.gpulog"]
    seconds(dump, "replay.txt")
    if not filecmp.cmp("live.txt", "replay.txt", shallow=False):
        raise SystemExit("the replay is not the live text")
    # gzip would take half a minute over all of it.
    sample = int(records) // 8
    seconds(["head", "-n", str(sample), "live.txt"], "sample.txt")
    seconds(["gzip", "-6", "sample.txt"])
    return {
        "replay_gpulog": records / statistics.median(seconds(dump) for _ in range(5)),
        "replay_zcat": sample / seconds(["zcat", "sample.txt.gz"]),
        "size_gpulog": os.path.getsize("live.gpulog") / records,
        "size_gzip": os.path.getsize("sample.txt.gz") / sample,
    }


def billion(build: Path) -> Figures:
    return native("billion", build) | native("empty_program", build)


def start_up(build: Path) -> Figures:
    source = SOURCE / "bench/gpu/start_up.cu"
    compile_for_this_gpu = [*NVCC, "-arch=native", "-c", source]
    seconds([*compile_for_this_gpu, "-o", "main.o"])
    seconds([*compile_for_this_gpu, "-DONE_MORE", "-o", "more.o"])
    library = [f"-L{build}/lib", "-lgpulog", f"-Xlinker=-rpath={build}/lib"]
    figures = {}
    for files in (1, 200):
        seconds([*NVCC, "-nodlink", "main.o", *["more.o"] * (files - 1), *library, "-o", "init"])
        runs = [figures_in(output(["./init"])) for _ in range(5)]
        figures[f"init_{files}"] = statistics.median(run["init"] for run in runs)
        figures.setdefault("cuda_start", statistics.median(run["cuda"] for run in runs))
    return figures


def cpu_seconds(command: Command) -> float:
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime


def compiling(_: Path) -> Figures:
    def site(call: str, number: int) -> str:
        return f'if (x[{number}] > 0) {call}("i=%d x=%f\\n", threadIdx.x, x[threadIdx.x]);\n'

    def kernels(call: str, count: int, sites: int) -> str:
        body = "".join(site(call, number) for number in range(sites))
        return "".join(f"__global__ void k{i}(float *x) {{\n{body}}}\n" for i in range(count))

    def template(call: str) -> str:
        body = "".join(site(call, number) + "x[N] += N;\n" for number in range(3))
        uses = "".join(f"template __global__ void k<{i}>(float *);\n" for i in range(64))
        return f"template <int N> __global__ void k(float *x) {{\n{body}}}\n{uses}"

    header = "#include <gpulog/gpulog.cuh>\n"
    files = {"empty": "", "header": header}
    for call in ("printf", "gpulog", "gpulog_printf"):
        start = "#include <cstdio>\n" if call == "printf" else header
        files[f"sites_{call}"] = start + kernels(call, 200, 1)
        files[f"crowded_{call}"] = start + kernels(call, 10, 20)
        files[f"template_{call}"] = start + template(call)

    def measure(name: str) -> float:
        Path(f"{name}.cu").write_text(files[name])
        command = [*NVCC, "-arch=sm_90", "-c", f"{name}.cu"]
        return statistics.median(cpu_seconds(command) for _ in range(1 if "_" in name else 3))

    # Half of the cores, since two may be threads of one.
    with ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // 2, 1)) as pool:
        times = {name: pool.submit(measure, name) for name in files}
    return {f"compile_{name}": found.result() for name, found in times.items()}


NATIVE: tuple[str, ...] = (
    "printf",
    "printf_cycles",
    "writer",
    "idle",
    "training",
    "saxpy",
    "matmul",
    "wgmma",
    "text",
    "patterns",
    "logs",
)
NATIVE += ("empty_drain", "latency", "launches")
CASES: dict[str, Callable[[Path], Figures]] = {name: partial(native, name) for name in NATIVE}
CASES |= {case.__name__: case for case in (spans, two_cores, replay, billion, start_up, compiling)}
# The first import of PyTorch is slow, so a case that does not time it goes first.
CASES |= {case.__name__: case for case in (taken_over, capture, tensors, pytorch, locating)}
