"""A fused RMS norm gives NaN. Which row, and at which of its steps?

gpulog-run --file run.gpulog python triton_nan.py
gpulog-dump --where nonfinite --head 1 --prefix run.gpulog
gpulog-dump --tensor scale --block 309 run.gpulog
"""

import torch
import triton
import triton.language as tl


@triton.jit
def rms_norm(x_ptr: tl.tensor, y_ptr: tl.tensor, rows: tl.constexpr, width: tl.constexpr) -> None:
    row = tl.program_id(0) * rows + tl.arange(0, rows)
    at = row[:, None] * width + tl.arange(0, width)[None, :]
    x = tl.load(x_ptr + at)
    scale = tl.rsqrt(tl.sum(x * x, axis=1) / width)  # The bug: it has no epsilon.
    tl.device_print("scale", scale)
    y = x * scale[:, None]
    tl.device_print("y", y)
    tl.store(y_ptr + at, y)


inputs = torch.full((4096, 256), 0.5, device="cuda")
inputs[1237] = 0  # a row of padding
outputs = torch.empty_like(inputs)
rms_norm[(4096 // 4,)](inputs, outputs, 4, 256)
print("NaNs:", outputs.isnan().sum().item())
