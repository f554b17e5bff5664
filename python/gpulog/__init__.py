"""printf and logging for CUDA kernels: capture it in Python, and read logs as Arrow tables."""

import importlib
from typing import TYPE_CHECKING

from . import _install
from ._errors import CudaError, Error, GpulogWarning, IncompleteLogError, TimedOutError
from ._flags import include_dir, link_flags, nvcc_module_options, nvrtc_options
from ._live._capture import Capture, Stats, capture, close, mark
from ._record import Record
from ._summaries import Watch, tensor, watch

if TYPE_CHECKING:
    from ._parquet import to_parquet
    from ._read import Log, Notice, read, read_batches
    from ._schema import Site
else:

    def __getattr__(name: str) -> object:
        """pyarrow is slow to import, and only reading needs it."""
        if name not in __all__:
            raise AttributeError(f"module 'gpulog' has no attribute {name!r}")
        module = "._parquet" if name == "to_parquet" else "._read"
        return getattr(importlib.import_module(module, __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = _install.version()

__all__ = [
    "Capture",
    "CudaError",
    "Error",
    "GpulogWarning",
    "IncompleteLogError",
    "Log",
    "Notice",
    "Record",
    "Site",
    "Stats",
    "TimedOutError",
    "Watch",
    "capture",
    "close",
    "include_dir",
    "link_flags",
    "mark",
    "nvcc_module_options",
    "nvrtc_options",
    "read",
    "read_batches",
    "tensor",
    "to_parquet",
    "watch",
]

# So that tracebacks show the names under which they are caught.
for _kind in (CudaError, Error, GpulogWarning, IncompleteLogError, TimedOutError):
    _kind.__module__ = __name__
