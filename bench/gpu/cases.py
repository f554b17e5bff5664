"""Takes the measurements. Each case runs in the current folder and returns figures by name."""

import filecmp
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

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


def native(case: str, build: Path, prefix: Command = ()) -> Figures:
    lines = output([*prefix, build / "bin/bench_gpu", case]).splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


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
    seconds(["gzip", "-6", "-c", "live.txt"], "live.gz")
    return {
        "replay_gpulog": records / statistics.median(seconds(dump) for _ in range(5)),
        "replay_zcat": records / seconds(["zcat", "live.gz"]),
        "size_gpulog": os.path.getsize("live.gpulog") / records,
        "size_gzip": os.path.getsize("live.gz") / records,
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
        figures[f"init_{files}"] = statistics.median(float(output(["./init"])) for _ in range(5))
    return figures


def compiling(_: Path) -> Figures:
    def kernels(call: str) -> str:
        body = f'(const float *x) {{ {call}("i=%d x=%f\\n", threadIdx.x, x[threadIdx.x]); }}\n'
        return "".join(f"__global__ void kernel{i}{body}" for i in range(200))

    header = "#include <gpulog/gpulog.cuh>\n"
    files = {
        "empty": ("", 5),
        "header": (header, 5),
        "printf": ("#include <cstdio>\n" + kernels("printf"), 1),
        "sites": (header + kernels("gpulog"), 1),
    }
    figures = {}
    for name, (text, samples) in files.items():
        Path(f"{name}.cu").write_text(text)
        command = [*NVCC, "-arch=native", "-c", f"{name}.cu"]
        figures[f"compile_{name}"] = statistics.median(seconds(command) for _ in range(samples))
    return figures


NATIVE: tuple[str, ...] = (
    "printf",
    "writer",
    "saxpy",
    "matmul",
    "wgmma",
    "text",
    "patterns",
    "logs",
)
NATIVE += ("empty_drain", "latency")
CASES: dict[str, Callable[[Path], Figures]] = {name: partial(native, name) for name in NATIVE}
CASES |= {case.__name__: case for case in (two_cores, replay, billion, start_up, compiling)}
