"""A PyTorch extension logs bf16 from a side stream and from a CUDA graph, and then overruns."""

from pathlib import Path

import torch
from torch.utils import cpp_extension

import gpulog


def build():
    cpp_extension.load(
        "gpulog_example",
        [str(Path(__file__).with_suffix(".cu"))],
        extra_include_paths=[gpulog.include_dir()],
        extra_ldflags=gpulog.link_flags(),
        is_python_module=False,
    )


def values_in(records):
    return [record["x[i]"] for record in sorted(records, key=lambda record: record["i"])]


def print_to_stdout():
    x = torch.tensor([0.1, 1.5, -3.0], dtype=torch.bfloat16, device="cuda")
    with gpulog.capture():
        build()  # before the capture or within it
        torch.ops.example.scale_(x, 2.0)


def log_from_a_side_stream():
    x = torch.linspace(-5, 5, 1000, device="cuda").bfloat16()
    expected = (x * 3).tolist()
    side, records = torch.cuda.Stream(), []
    side.wait_stream(torch.cuda.current_stream())
    with gpulog.capture(records) as log:
        with torch.cuda.stream(side):
            torch.ops.example.scale_(x, 3.0)
        log.drain(side)
        assert values_in(records) == expected


def log_from_a_graph():
    x = torch.linspace(-5, 5, 1000, device="cuda").bfloat16()
    graph, records = torch.cuda.CUDAGraph(), []
    with gpulog.capture(records) as log:
        with torch.cuda.graph(graph):
            torch.ops.example.scale_(x, 2.0)
        for _ in range(3):
            expected = (x * 2).tolist()
            graph.replay()
            log.drain()
            assert values_in(records) == expected
            records.clear()


def rescue_an_overrun():
    """This comes last: after a fault, the process can no longer use the GPU."""
    out = torch.zeros(4, dtype=torch.bfloat16, device="cuda")
    indices = [0, 3, 1 << 44, 1]
    try:
        with gpulog.capture("off"):
            torch.ops.example.mark_(out, torch.tensor(indices, device="cuda"))
            out.cpu()
    except gpulog.CudaError as error:
        print(error)
        illegal_address = 700
        assert error.code == illegal_address
        assert [record["index"] for record in error.records] == indices
    else:
        raise AssertionError("the overrun went unnoticed")


if __name__ == "__main__":
    print_to_stdout()
    log_from_a_side_stream()
    log_from_a_graph()
    rescue_an_overrun()
