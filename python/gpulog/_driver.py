"""The few calls that the package makes to a CUDA driver that is already loaded."""

import ctypes
import functools
import os
from ctypes import byref, c_int, c_uint64, c_void_p
from typing import Any

_VERSION = 12000


@functools.cache
def _function(name: bytes) -> Any:
    find = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD).cuGetProcAddress_v2
    address = c_void_p()
    if find(name, byref(address), _VERSION, c_uint64(0), byref(c_int())) or not address.value:
        raise OSError(f"the driver has no {name!r}")
    return ctypes.CFUNCTYPE(c_int)(address.value)


def _succeeds(name: bytes, *arguments: object) -> bool:
    try:
        return not _function(name)(*arguments)
    except (OSError, AttributeError):  # no driver, or one from before CUDA 12
        return False


def current_context() -> int | None:
    context = c_void_p()
    _succeeds(b"cuCtxGetCurrent", byref(context))
    return context.value


def enter_context(context: int | None) -> None:
    """For the rest of this thread's life."""
    if context:
        _succeeds(b"cuCtxPushCurrent", c_void_p(context))
