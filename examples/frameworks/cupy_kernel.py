"""A CuPy kernel logs to a file, which then becomes a table."""

import tempfile
from pathlib import Path

import cupy

import gpulog

# CuPy names the source by its hash; #line gives records a better name.
SOURCE = r"""
#include <gpulog/gpulog.cuh>
#line 1 "roots.cu"
extern "C" __global__ void roots(const float *x, float *root) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  root[i] = sqrtf(x[i]);
  gpulog_vars(i, x[i], root[i]);
}
"""

kernel = cupy.RawKernel(SOURCE, "roots", options=gpulog.nvrtc_options())
x = cupy.arange(-2, 65534, dtype=cupy.float32)
root = cupy.empty_like(x)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "roots.gpulog")
    with gpulog.capture(file=path):
        kernel((256,), (256,), (x, root))
    table = gpulog.read(path, strict=True)["roots.cu:4"].sort_by("i")

print(table.select(["block", "thread", "x[i]", "root[i]"]).slice(0, 5).to_pandas())
cupy.testing.assert_array_equal(table["x[i]"].to_numpy(), x)
cupy.testing.assert_array_equal(table["root[i]"].to_numpy(), root)
