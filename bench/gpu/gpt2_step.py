"""Prints the time of a GPT-2 step. With an argument, a kernel then reads a bad address."""

import sys
import time

import torch
import transformers
import triton
import triton.language as tl


@triton.jit
def pick(table, row):
    tl.store(table, tl.load(table + row))


GPT2 = transformers.GPT2LMHeadModel  # this is where it is imported
print("imported", time.time(), flush=True)
with torch.device("cuda"):
    model = GPT2(transformers.GPT2Config()).bfloat16()
    ids = torch.randint(50000, (8, 1024))


def timed_step() -> float:
    start = time.perf_counter()
    model(ids, labels=ids).loss.backward()
    torch.cuda.synchronize()
    return time.perf_counter() - start


timed_step()
if sys.argv[1:]:
    pick[(1,)](ids, 1 << 40)
print("step", sorted(timed_step() for _ in range(21))[10])
