"""Notices code that is loaded while a capture is open, in time for its first launch.

Neither Python nor CuPy has a hook for after a load, so this wraps the functions that do it."""

import contextlib
import ctypes
import functools
import importlib.machinery
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from . import _native
from ._errors import Error

_LINKED = "gpulog_private_add_module"  # a symbol of the library

_on_load: Callable[[], None] | None = None


def _after(function: Callable[..., Any], then: Callable[..., None]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        then(result, *arguments)
        return result

    return wrapped


def _library_loaded(_: None, library: ctypes.CDLL, *__: Any) -> None:
    # The search takes in the libraries that it needs.
    if _on_load and hasattr(library, _LINKED):
        _on_load()


def _extension_loaded(module: Any, loader: Any, *_: Any) -> None:
    with contextlib.suppress(OSError):
        ctypes.CDLL(loader.path, os.RTLD_NOLOAD)  # which leads to _library_loaded


def _cupy_compiled(module: Any, *_: Any) -> None:
    if handle := getattr(module, "ptr", 0):
        with contextlib.suppress(Error):  # With no library, such a kernel uses printf.
            _native.library().gpulog_private_after_module_load(handle)


def watch_cupy() -> None:
    """For good, since a kernel may be compiled between captures."""
    compiler: Any = sys.modules.get("cupy.cuda.compiler")
    compile_module = getattr(compiler, "_compile_with_cache_cuda", None)
    if compile_module and not hasattr(compile_module, "gpulog_watches"):
        compiler._compile_with_cache_cuda = _after(compile_module, _cupy_compiled)
        compiler._compile_with_cache_cuda.gpulog_watches = True


@contextlib.contextmanager
def watching(on_load: Callable[[], None]) -> Iterator[None]:
    global _on_load
    watch_cupy()
    places = [
        (ctypes.CDLL, "__init__", _library_loaded),  # torch.ops.load_library too
        (importlib.machinery.ExtensionFileLoader, "create_module", _extension_loaded),
    ]
    with contextlib.ExitStack() as undo:
        for owner, name, then in places:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, _after(getattr(owner, name), then))
        _on_load = on_load
        try:
            yield
        finally:
            _on_load = None
