"""gpulog.capture(), with its default arguments, on the GPU benchmark's record. It needs CuPy, and
prints records a second for bench/gpu/run.py."""

import contextlib
import os
import statistics
import subprocess
import time
from pathlib import Path

import cupy

import gpulog

THREADS, STEPS = 1 << 20, 16
SOURCE = r"""
#include <gpulog/gpulog.cuh>
#line 1 "measure.cuh"
extern "C" __global__ void log_steps(const float *xs, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = xs[i];
  for (int step = 0; step < steps; step++)
    gpulog("i=%d step=%d x=%f\n", i, step, x + step);
}
"""
kernel = cupy.RawKernel(SOURCE, "log_steps", options=gpulog.nvrtc_options())
xs = cupy.random.uniform(0, 100, THREADS, dtype=cupy.float32)


def rate(**settings):
    with gpulog.capture(**settings) as log:
        for steps in (0, STEPS):  # the first launch loads the code
            start = time.perf_counter()
            kernel((THREADS // 256,), (256,), (xs, cupy.int32(steps)))
            log.drain()
            seconds = time.perf_counter() - start
    return THREADS * STEPS / seconds


def to_log():
    result = rate(file="timed.gpulog")
    assert len(gpulog.read("timed.gpulog", strict=True)["log_steps"]) == THREADS * STEPS
    os.remove("timed.gpulog")
    return result


def to_text():
    with Path("timed.txt").open("w") as text, contextlib.redirect_stdout(text):
        result = rate()
    assert int(subprocess.check_output(["wc", "-l", "timed.txt"]).split()[0]) == THREADS * STEPS
    os.remove("timed.txt")
    return result


for name, measure in (("capture_log", to_log), ("capture_text", to_text)):
    print(name, statistics.median(measure() for _ in range(3)))
