"""The C declarations. The library's are in its headers and in src/session, and the helper's
are in python/native."""

import ctypes
import enum
import functools
import os
from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

from ._install import ROOT, library_path

LEVELS = ("trace", "debug", "info", "warn", "error", "off")
KINDS = ("message", "print", "span", "loss", "skipped", "report")
MAX_ARGUMENTS = 65
MAX_MARKS = 8


class Status(enum.IntEnum):
    OK = 0
    USAGE = 1
    SETTING = 2
    CUDA = 3
    IO = 4
    MEMORY = 5
    TIMEOUT = 6
    FORMAT = 7
    DAMAGED = 8
    END = 9


class InitRequest(ctypes.Structure):
    _fields_ = (
        ("settings", POINTER(c_char_p)),
        ("text_stream", c_void_p),
        ("handler", c_void_p),
        ("sink", c_void_p),
        ("last", c_size_t),
        ("prints", c_void_p),
        ("afresh", c_bool),
        ("uses_gpus", c_bool),
        ("is_live", c_bool),
        ("other_file", c_char_p),
    )


class Stats(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("counts", c_uint64 * 5))


class Value(ctypes.Union):
    _fields_ = (("i", c_int64), ("u", c_uint64), ("f", c_double), ("address", c_void_p))


class Argument(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("flags", c_uint32),
        ("width", c_uint32),
        ("length", c_uint32),
        ("value", Value),
    )


class Mark(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", c_int64))


class Record(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("level", c_int),
        ("time_ns", c_int64),
        ("rank", c_int32),
        ("device", c_int32),
        ("launch", c_uint32),
        ("sm", c_uint32),
        ("warp", c_uint32),
        ("block", c_uint32 * 3),
        ("thread", c_uint32 * 3),
        ("grid_size", c_uint32 * 3),
        ("block_size", c_uint32 * 3),
        ("line", c_uint32),
        ("file", c_char_p),
        ("function", c_char_p),
        ("format", c_char_p),
        ("message", c_void_p),
        ("message_length", c_size_t),
        ("argument_count", c_size_t),
        ("arguments", POINTER(Argument)),
        ("kernel", c_char_p),
        ("template_arguments", c_char_p),
        ("mark_count", c_size_t),
        ("marks", Mark * MAX_MARKS),
    )


class Letter(ctypes.Structure):
    TEXT, EXPLANATION, RECORD = range(3)
    _fields_ = (("next", c_void_p), ("kind", c_int), ("status", c_int), ("record", Record))


class SiteDefinition(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("level", c_int),
        ("line", c_uint32),
        ("file", c_char_p),
        ("function", c_char_p),
        ("format", c_char_p),
        ("argument_count", c_uint32),
        ("types", c_uint8 * MAX_ARGUMENTS),
        ("names", c_char_p * MAX_ARGUMENTS),
        ("template_arguments", c_char_p),
    )


class Column(ctypes.Structure):
    _fields_ = (("counts", c_int64 * 5), ("pointers", c_void_p * 5), ("cut", c_uint64))


class Table(ctypes.Structure):
    _fields_ = (
        ("columns", POINTER(Column)),
        ("mark_count", c_size_t),
        ("mark_names", POINTER(c_char_p)),
    )


NameCallback = ctypes.CFUNCTYPE(None, c_char_p)
PrintsTaker = ctypes.CFUNCTYPE(None, c_void_p, c_size_t)


def text_of(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="backslashreplace")


def _declare(loaded: ctypes.CDLL, **signatures: tuple[Any, ...]) -> ctypes.CDLL:
    for name, (result, *parameters) in signatures.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


def _open_library() -> ctypes.CDLL:
    """A copy that gpulog-run or an extension has loaded is the one that kernels log to."""
    path = library_path()
    try:
        return ctypes.CDLL(path.name, os.RTLD_NOLOAD)
    except OSError:
        return ctypes.CDLL(str(path))


@functools.cache
def library() -> ctypes.CDLL:
    return _declare(
        _open_library(),
        gpulog_private_init=(c_int, POINTER(InitRequest)),
        gpulog_shutdown_at=(c_int, c_char_p, c_int, c_void_p),
        gpulog_drain_at=(c_int, c_char_p, c_int, c_void_p),
        gpulog_drain_stream_at=(c_int, c_void_p, c_int, c_char_p, c_int, c_void_p),
        gpulog_poll=(c_int,),
        gpulog_attach=(c_int,),
        gpulog_attach_module=(c_int, c_void_p),
        gpulog_private_after_module_load=(None, c_void_p),
        gpulog_configure=(c_int, c_char_p, c_char_p),
        gpulog_mark=(c_int, c_void_p, c_char_p, c_int64),
        gpulog_private_start_for_tensors=(c_int,),
        gpulog_remove_sink=(c_int, c_void_p, c_void_p),
        gpulog_get_stats=(c_int, POINTER(Stats)),
        gpulog_last_error=(c_char_p,),
        gpulog_last_cuda_error=(c_int,),
    )


@functools.cache
def helper() -> ctypes.CDLL:
    return _declare(
        ctypes.CDLL(str(ROOT / "lib" / "libgpulog_python_helper.so")),
        gl_tables_open=(c_void_p, c_int, c_char_p, c_uint32, c_int),
        gl_tables_include=(c_int, c_char_p, c_char_p),
        gl_tables_next=(c_int, c_void_p, POINTER(Table)),
        gl_tables_problem=(c_char_p, c_void_p),
        gl_tables_growing=(c_int, c_void_p),
        gl_tables_take_prints=(None, c_void_p, PrintsTaker),
        gl_tables_close=(None, c_void_p),
        gl_names_find_logs=(None, c_char_p, NameCallback),
        gl_names_of_values=(c_int, POINTER(SiteDefinition), NameCallback),
        gl_names_match_kernel=(c_int, c_char_p, c_char_p),
        gl_inbox_open=(c_void_p, c_int, c_size_t),
        gl_inbox_close=(None,),
        gl_inbox_take=(c_void_p,),
        gl_inbox_take_prints=(None, PrintsTaker),
        gl_inbox_copy_last=(c_void_p,),
        gl_inbox_free=(None, c_void_p),
        gl_inbox_size=(c_size_t,),
        gl_inbox_dropped=(c_size_t,),
    )


@functools.lru_cache(maxsize=4096)
def value_names(
    kind: int, format: bytes, sources: tuple[bytes, ...], types: tuple[int, ...]
) -> tuple[str, ...]:
    """What gpulog-dump calls each of a site's values."""
    site = SiteDefinition(kind=kind, format=format, argument_count=len(sources))
    site.types[: len(types)], site.names[: len(sources)] = types, sources
    found: list[bytes] = []
    if not helper().gl_names_of_values(site, NameCallback(found.append)):
        raise MemoryError
    return tuple(map(text_of, found))
