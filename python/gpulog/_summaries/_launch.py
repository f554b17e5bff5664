"""Hands an array to gpulog_tensor. A call must cost no more than one of PyTorch's operations."""

import functools
import math
import os
import struct
import sys
from collections.abc import Callable
from typing import Any

from .. import _native
from .._live import _capture, _frameworks

# In the order of gpulog_dtype, from 1.
_TYPES = (
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"),
)
_KINDS = {"b": "bool", "i": "int", "u": "uint", "f": "float"}  # of the array interface
_MOST_AXES = 8

_file_name = functools.cache(os.fsencode)


@functools.cache
def _type_code(dtype: object) -> int:
    """0 for one that the library does not know."""
    name = str(dtype).removeprefix("torch.")
    return _TYPES.index(name) + 1 if name in _TYPES else 0


def _unknown_type(name: str, dtype: object) -> TypeError:
    return TypeError(f"gpulog cannot log {name!r}: {dtype} is none of {', '.join(_TYPES)}")


@functools.cache
def _entry(words: int) -> tuple[Callable[..., int], Callable[..., bytes]]:
    _capture.expect_tensors()
    # It takes three strings of bytes, which ctypes passes fastest if it is told no types.
    return _native.library().gpulog_private_tensor, struct.Struct(f"{words}q").pack


def _submit(name: str, file: str, words: tuple[int, ...]) -> None:
    """The words are those of gpulog_private_tensor, in src/session/tensor.c."""
    call, pack = _entry(len(words))
    if status := call(_file_name(file), name.encode(), pack(*words)):
        _capture.check(status)


def on_gpu(x: Any) -> bool:
    return bool(x.is_cuda)


def fits(x: Any) -> bool:
    """Whether a PyTorch tensor's place, type and axes will do."""
    return bool(on_gpu(x) and _type_code(x.dtype) and x.ndim <= _MOST_AXES)


def can_log(x: Any) -> bool:
    try:
        return fits(x) and not x.is_nested and x.data_ptr() != 0
    except RuntimeError:  # it is sparse, or a wrapper with no memory of its own
        return False


def log_torch(x: Any, name: str, file: str, line: int, values: bool = False) -> None:
    if not x.is_cuda:
        raise ValueError(f"gpulog cannot log {name!r}: it is on {x.device}, and not on a GPU")
    if not (code := _type_code(x.dtype)):
        raise _unknown_type(name, x.dtype)
    # torch.cuda.current_stream would take as long as all the rest.
    stream = sys.modules["torch"]._C._cuda_getCurrentRawStream(x.get_device())
    _submit(name, file, (line, stream, x.data_ptr(), code, values, x.ndim, *x.shape, *x.stride()))


def log_array(x: Any, name: str, file: str, line: int, values: bool) -> None:
    array = getattr(x, "__cuda_array_interface__", None)
    if array is None:
        raise TypeError(
            f"gpulog cannot log {name!r}: a {type(x).__name__} is not PyTorch's, and has no "
            "__cuda_array_interface__"
        )
    shape, (order, kind), size = array["shape"], array["typestr"][:2], int(array["typestr"][2:])
    # The interface has no letters for bfloat16 and the 8-bit floats.
    dtype = f"{_KINDS[kind]}{size * 8 if kind != 'b' else ''}" if kind in _KINDS else None
    code = _type_code(dtype or getattr(x, "dtype", None))
    if not code or order == ">":
        raise _unknown_type(name, getattr(x, "dtype", array["typestr"]))
    strides = array.get("strides") or [size * math.prod(shape[i + 1 :]) for i in range(len(shape))]
    if any(stride % size for stride in strides):
        raise ValueError(f"gpulog cannot log {name!r}: its strides are not whole elements")
    stream = array.get("stream") or _frameworks.current_stream()
    steps = (stride // size for stride in strides)
    _submit(name, file, (line, stream, array["data"][0], code, values, len(shape), *shape, *steps))
