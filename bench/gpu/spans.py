"""The loop of spans.cu with Proton, Triton's profiler. It prints its figures."""

import statistics

import torch
import triton
import triton.language as tl
import triton.profiler.language as pl
from triton import profiler

TURNS = 200
pl.enable_semantic("triton")


@triton.jit
def now():
    return tl.inline_asm_elementwise("mov.u64 $0, %clock64;", "=l", [], tl.int64, False, 1)


@triton.jit
def timed_loop(count, cycles):
    start = now()
    for _ in range(count):
        with pl.scope("s"):
            pass
    tl.store(cycles, now() - start)


def seconds(blocks, warps):
    """The kernel's own time. Events would also count the copies that Proton makes around it."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(3):
            timed_loop[(blocks,)](TURNS, cycles, num_warps=warps)
        torch.cuda.synchronize()
    launches = [event for event in profile.events() if event.name == "timed_loop"]
    return statistics.median(event.device_time for event in launches) / 1e6


cycles = torch.zeros(1, dtype=torch.int64, device="cuda")
# Its fastest mode. With four warps it keeps only each one's last 128 spans, and says so, however
# large the buffer is.
mode = profiler.mode.Default(buffer_type="shared", buffer_size=32768, optimizations="clock32")
profiler.start("proton", data="trace", backend="instrumentation", mode=mode)
print("proton_warp", seconds(1, 1))
print("proton_cycles", cycles.item() / TURNS)
print("proton_grid", seconds(256, 4))
profiler.finalize()
