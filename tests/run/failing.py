"""PyTorch programs that go wrong in the way that the argument names, while the host runs ahead.
failures.sh finds the lines by their comments."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def pick(table, rows):
    tl.store(table, tl.load(table + tl.load(rows + tl.program_id(0))))  # the load


@triton.jit(debug=True)
def checked(rows):
    tl.device_assert(tl.load(rows + tl.program_id(0)) == 0, "a row is out of range")


@triton.jit
def talk(rows):
    tl.device_print("row", tl.load(rows))  # the first print
    tl.device_print("row", tl.load(rows + 1))


def address():
    pick[(64,)](table, good)
    pick[(64,)](table, bad)  # address fails
    pick[(64,)](table, good)


def graph():
    pick[(64,)](table, good)
    replayed = torch.cuda.CUDAGraph()
    with torch.cuda.graph(replayed):
        pick[(64,)](table.relu(), good)  # graph fails
    replayed.replay()
    good.copy_(bad)
    replayed.replay()


def index():
    torch.nn.functional.embedding(good + 64, table)  # index fails


def triton_assert():
    checked[(64,)](bad)  # triton_assert fails


def triton_lines():
    talk[(1,)](good, num_warps=1)


table = torch.ones(64, 256, device="cuda")
good = torch.zeros(64, dtype=torch.int64, device="cuda")
bad = good + (1 << 36)
torch.cuda._sleep(200_000_000)
globals()[sys.argv[1]]()
print("it went on", table.sum().item())
