"""What gpulog.tensor and gpulog.watch cost, beside PyTorch's own ways. It prints its figures."""

import contextlib
import ctypes
import time

import torch
import transformers
from torch import nn

import gpulog


def seconds(work, calls=1, waits=True):
    """For one call, in the best of 7 rounds."""
    rounds = []
    for _ in range(7):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        if waits:
            torch.cuda.synchronize()
        rounds.append(time.perf_counter() - start)
    return min(rounds) / calls


def memory_bandwidth():
    kilohertz, bits = ctypes.c_int(), ctypes.c_int()
    for attribute, value in enumerate((kilohertz, bits), 36):
        ctypes.CDLL("libcuda.so.1").cuDeviceGetAttribute(ctypes.byref(value), attribute, 0)
    return 2 * kilohertz.value * 1e3 * bits.value / 8


def measure_reads():
    x = torch.randn(32768, 32768, device="cuda", dtype=torch.bfloat16)
    arrays = {
        "float32": x[:16384].float(),
        "bfloat16": x,
        "float8": x.repeat(2, 1).to(torch.float8_e4m3fn),
        "transposed": x.T,
        "sliced": x[:, :16384],
        "stepped": x[:, ::2],
        "nans": x * torch.nan,
    }
    print("memory_bandwidth", memory_bandwidth())
    for name, array in arrays.items():
        print(f"summary_{name}", array.nbytes / seconds(lambda x=array: gpulog.tensor(x, "x"), 10))


def measure_calls():
    x = torch.randn(8, 1024, 768, device="cuda", dtype=torch.bfloat16)
    small = x[:1, :4]
    for name, call in (("tensor", gpulog.tensor), ("sum", torch.Tensor.sum)):
        print(f"{name}_call", seconds(lambda call=call: call(small), 300, waits=False))
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            for _ in range(100):
                call(x)
        print(f"{name}_run", seconds(graph.replay) / 100)


def hooks_of_operations(model):
    def check(x):
        x.aminmax(), x.mean(), x.isnan().sum()

    def hook(module, inputs, output):
        if torch.is_tensor(output):
            check(output.detach())
            output.register_hook(check)

    undo = contextlib.ExitStack()
    for module in model.modules():
        if not list(module.children()):
            undo.enter_context(module.register_forward_hook(hook))
    return undo


def measure_steps(name, model, loss):
    ways = {
        "plain": contextlib.nullcontext,
        "watch": lambda: gpulog.watch(model),
        "operations": gpulog.watch,
        "anomaly": lambda: torch.autograd.set_detect_anomaly(True),
        "hooks": lambda: hooks_of_operations(model),
    }
    for way, checks in ways.items():
        with checks():
            print(f"{name}_{way}", seconds(lambda: loss().backward()), flush=True)


with gpulog.capture(file="tensors.gpulog"):
    measure_reads()
    measure_calls()
    with torch.device("cuda"):
        gpt2 = transformers.GPT2LMHeadModel(transformers.GPT2Config()).bfloat16()
        ids = torch.randint(50000, (8, 1024))
        layers = [layer for _ in range(4) for layer in (nn.Linear(256, 256), nn.ReLU())]
        small, rows = nn.Sequential(*layers), torch.randn(64, 256)
    measure_steps("gpt2", gpt2, lambda: gpt2(ids, labels=ids).loss)
    measure_steps("small", small, lambda: small(rows).sum())
