"""What gpulog needs to know of PyTorch and CuPy. It never imports them itself."""

import contextlib
import sys
from typing import Any

from .._errors import Error


def capturing() -> bool:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    try:
        if torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            return True
        stream = cupy.cuda.get_current_stream() if cupy else None
        return bool(stream is not None and stream.ptr and stream.is_capturing())
    except RuntimeError:
        # After a fault even these questions fail. The drain that follows explains why.
        return False


def refuse_during_graph_capture(action: str) -> None:
    """The library is not shown a framework's capture, and would invalidate it."""
    if capturing():
        raise Error(
            f"gpulog cannot {action} while the current stream is capturing a CUDA graph: "
            "do it before or after; captured kernels log on each replay"
        )


def module_handle(code: Any) -> int:
    """The CUmodule of a cupy.RawKernel or RawModule, compiled if need be for the current device."""
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(code, cupy.RawKernel):
        return int(code.kernel.module.ptr)
    if cupy and isinstance(code, cupy.RawModule):
        return int(code.module.ptr)
    if type(code) is int and code > 0:
        return code
    raise TypeError(f"attach takes a cupy.RawKernel, a RawModule or a CUmodule, not {code!r}")


def current_stream() -> int:
    """PyTorch's, or CuPy's if that is the default one."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    handle = 0
    with contextlib.suppress(RuntimeError):  # no GPU, or a fault
        if torch and torch.cuda.is_initialized():
            handle = torch.cuda.current_stream().cuda_stream
        if cupy and not handle:
            handle = cupy.cuda.get_current_stream().ptr
    return handle


def stream_handle(stream: Any) -> int:
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(handle) is not int or handle < 0:
        raise TypeError(f"a stream is PyTorch's, CuPy's or a cudaStream_t, not {stream!r}")
    return handle
