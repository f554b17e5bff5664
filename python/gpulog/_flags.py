"""How to build against the package's headers and library."""

import functools
import hashlib
from pathlib import Path

from . import _loading
from ._install import ROOT, library_path


def include_dir() -> str:
    """The folder for `extra_include_paths` or `-I`."""
    _loading.watch_cupy()  # whoever asks is about to compile
    return str(ROOT / "include")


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
