"""printf and logging for CUDA kernels: capture it in Python, and read logs as Arrow tables."""

from . import _install
from ._capture import Capture, Stats, capture
from ._errors import CudaError, Error, GpulogWarning, IncompleteLogError, TimedOutError
from ._install import include_dir, link_flags, nvcc_module_options, nvrtc_options
from ._parquet import to_parquet
from ._read import Log, Notice, read, read_batches
from ._record import Record
from ._schema import Site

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
    "capture",
    "include_dir",
    "link_flags",
    "nvcc_module_options",
    "nvrtc_options",
    "read",
    "read_batches",
    "to_parquet",
]

# So that tracebacks show the names under which they are caught.
for _kind in (CudaError, Error, GpulogWarning, IncompleteLogError, TimedOutError):
    _kind.__module__ = __name__
