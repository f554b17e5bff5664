"""Each function prints "device i" with 0 to 3, in its own way. frameworks.sh runs them."""

import ctypes
import importlib
import os
import sys

KERNEL = r'extern "C" __global__ void k() { printf("device i=%d\n", (int)threadIdx.x); }'


def need(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        print(error, file=sys.stderr)
        sys.exit(1 if os.environ.get("GPULOG_REQUIRE_GPU") == "1" else 77)


def triton_kernel():
    global tl
    tl = need("triton.language")

    @need("triton").jit
    def kernel(x):
        i = tl.load(x + tl.program_id(0))
        tl.device_print("device i", i)
        tl.store(x + tl.program_id(0), i)  # Inductor drops a kernel that changes nothing.

    return kernel


def triton():
    torch = need("torch")
    triton_kernel()[(4,)](torch.arange(4, device="cuda"), num_warps=1)
    torch.cuda.synchronize()


def compiled():
    torch = need("torch")
    kernel = triton_kernel()

    @torch.compile(fullgraph=True)
    def step(x):
        y = x - 1
        kernel[(4,)](y, num_warps=1)
        return y * 2

    assert step(torch.arange(1, 5, device="cuda")).sum().item() == 12


def extension():
    torch = need("torch")
    folder = os.path.abspath("extension")
    os.mkdir(folder)
    source = f'#include <cstdio>\n{KERNEL}\nextern "C" void run() {{ k<<<1, 4>>>(); }}'
    need("torch.utils.cpp_extension").load_inline(
        "prints",
        "",
        source,
        build_directory=folder,
        is_python_module=False,
        no_implicit_headers=True,
    )
    torch.zeros(1, device="cuda")
    ctypes.CDLL(f"{folder}/prints.so").run()
    torch.cuda.synchronize()


def numba():
    global cuda
    numpy = need("numpy")
    numpy.row_stack = numpy.vstack
    cuda = need("numba.cuda")

    @cuda.jit
    def kernel():
        print("device i=", cuda.threadIdx.x)

    kernel[1, 4]()
    cuda.synchronize()


def cupy():
    cupy = need("cupy")
    cupy.RawKernel(KERNEL, "k")((1,), (4,), ())
    assert cupy.arange(4).sum().get() == 6


def pallas():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax, pl = need("jax"), need("jax.experimental.pallas")

    def kernel(x, out):
        pl.debug_print("device i", x[...])
        out[...] = x[...]

    x = jax.numpy.arange(4)
    parameters = need("jax.experimental.pallas.triton").CompilerParams(num_warps=1)
    pl.pallas_call(kernel, out_shape=x, compiler_params=parameters)(x).block_until_ready()


def neighbours():
    """In a CUDA graph, and beside cuBLAS, cuDNN, NCCL and the profiler. torchrun starts it."""
    torch = need("torch")
    need("torch.distributed").init_process_group("nccl")
    kernel = triton_kernel()
    x = torch.arange(4, device="cuda")
    images, weights = torch.ones(2, 4, 8, 8, device="cuda"), torch.ones(4, 4, 3, 3, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernel[(4,)](x, num_warps=1)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        features = torch.nn.functional.conv2d(images, weights).flatten(1)
        product = features @ features.T
        torch.distributed.all_reduce(product)
        graph.replay()
        assert product[0, 0].item() == 36 * 36 * 144
    assert "kernel" in [event.name for event in profile.events()]
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
