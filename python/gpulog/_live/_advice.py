"""What the package tells a Python user, where the library would speak of C or could not know."""

import ctypes
import functools
import gc
import re
import shlex
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from .._errors import GpulogWarning
from ._text import in_notebook

_IN_PYTHON = {
    "GPULOG_DEVICES=all": "devices='all'",
    "cudaSetDevice": "choosing the device",
    "gpulog_init": "gpulog.capture()",
    "gpulog_shutdown": "gpulog.close()",
    "gpulog_attach": "log.attach()",
    "gpulog_drain": "log.drain()",
    "gpulog_poll": "log.poll()",
}
_C_WORDS = re.compile(rf"(?<![\w/])({'|'.join(_IN_PYTHON)})(?![\w/]|\.\w)")

# A language's module, its class of kernels, and their attribute that is the Python function.
_LANGUAGES = [
    ("triton.runtime.jit", "JITFunction", "fn"),
    ("numba.cuda.dispatcher", "CUDADispatcher", "py_func"),
]
_searched_at: set[object] = set()


def in_python_terms(text: str) -> str:
    return _C_WORDS.sub(lambda words: _IN_PYTHON[words[0]], text)


@functools.cache
def under_run() -> bool:
    return hasattr(ctypes.pythonapi, "gpulog_run_find")


def _kernels_that_print() -> Iterator[str]:
    for module, name, attribute in _LANGUAGES:
        kind: Any = getattr(sys.modules.get(module), name, None)
        for kernel in gc.get_referrers(kind) if kind else ():
            function = getattr(kernel, attribute, None) if type(kernel) is kind else None
            code = getattr(function, "__code__", None)
            if code and {"print", "device_print"} & set(code.co_names):
                yield code.co_name


def point_to_run(place: object) -> None:
    """The search takes some milliseconds, so a capture in a loop makes it once."""
    if under_run() or place in _searched_at:
        return
    _searched_at.add(place)
    if kernel := next(_kernels_that_print(), None):
        command = "jupyter lab" if in_notebook(sys.stdout) else shlex.join(sys.orig_argv)
        warnings.warn(
            f"gpulog: the kernel {kernel} uses the built-in printf, which a capture gets only "
            f"under gpulog-run. Start again with: gpulog-run {command}",
            GpulogWarning,
            stacklevel=1,
        )
