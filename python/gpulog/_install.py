"""Where the package keeps its headers, libraries and programs."""

import re
from pathlib import Path

from ._errors import Error

ROOT = Path(__file__).resolve().parent


def version() -> str:
    """The release, from the header that is its one source."""
    header = (ROOT / "include/gpulog/constants.h").read_bytes()
    return b".".join(re.findall(rb"#define GPULOG_VERSION_\w+ (\d+)", header)[:3]).decode()


def library_path() -> Path:
    """The one copy of the library, under its soname, which the package and extensions share."""
    for path in (ROOT / "lib").glob("libgpulog.so*"):
        return path
    raise Error(
        "this gpulog package was built without the CUDA toolkit, so it only reads logs: "
        "put nvcc on PATH and install it again"
    )
