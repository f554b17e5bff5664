"""Where the package keeps its headers, libraries and programs, and how to build against them."""

import functools
import hashlib
import re
from pathlib import Path

from . import _loading
from ._errors import Error

ROOT = Path(__file__).resolve().parent


def include_dir() -> str:
    """The folder for `extra_include_paths` or `-I`."""
    _loading.watch_cupy()  # whoever asks is about to compile
    return str(ROOT / "include")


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


def link_flags() -> list[str]:
    """Flags for `extra_ldflags` or `extra_link_args`."""
    library = library_path()
    return [f"-L{library.parent}", f"-l:{library.name}", f"-Wl,-rpath,{library.parent}"]


@functools.cache
def _headers_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(include_dir()).rglob("*.*h")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def nvrtc_options() -> tuple[str, ...]:
    """Options for NVRTC, as `cupy.RawKernel` and `cupy.RawModule` take them."""
    # CuPy's disk cache looks at the options but not the headers, so it would outlive an upgrade.
    return ("--std=c++17", f"-I{include_dir()}", f"-DGPULOG_HEADERS_{_headers_digest()}")


def nvcc_module_options() -> tuple[str, ...]:
    """Options for `nvcc -cubin`, and for CuPy with `backend="nvcc"`."""
    return (*nvrtc_options(), "-DGPULOG_MODULE")
