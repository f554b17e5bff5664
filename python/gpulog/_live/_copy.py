"""Copies a record out of the library's memory."""

import ctypes
import struct
from typing import Any

from .. import _native
from .._native import text_of
from .._record import Record

_STRING = 8
_ARRAY, _CUT, _NULL = 1, 2, 4
_ELEMENT_CODES = " iIqQfdQ"  # for struct, by gpulog_type
_UNION_MEMBERS = " iuiuffu"


def _value_of(argument: _native.Argument) -> Any:
    if argument.type == _STRING:
        if argument.flags & _NULL:
            return None
        return text_of(ctypes.string_at(argument.value.address, argument.length))
    if not argument.width and not argument.flags & _ARRAY:
        return getattr(argument.value, _UNION_MEMBERS[argument.type])
    if not argument.length:
        return []
    layout = struct.Struct(f"={argument.length}{_ELEMENT_CODES[argument.type]}")
    numbers = layout.unpack(ctypes.string_at(argument.value.address, layout.size))
    if not argument.flags & _ARRAY:
        return numbers
    width = argument.width
    return [numbers[i : i + width] for i in range(0, len(numbers), width)] if width else [*numbers]


def message_of(record: _native.Record) -> bytes:
    return ctypes.string_at(record.message, record.message_length)


def copy_record(record: _native.Record) -> Record:
    arguments = record.arguments[: record.argument_count]
    sources = tuple(argument.name for argument in arguments)
    types = tuple(argument.type for argument in arguments)
    return Record(
        kind=_native.KINDS[record.kind],
        level=_native.LEVELS[record.level],
        time_ns=record.time_ns,
        rank=record.rank,
        device=record.device,
        launch=record.launch,
        sm=record.sm,
        warp=record.warp,
        block=tuple(record.block),
        thread=tuple(record.thread),
        file=text_of(record.file),
        line=record.line,
        function=text_of(record.function),
        format=text_of(record.format),
        message=text_of(message_of(record)),
        args=tuple(map(_value_of, arguments)),
        names=tuple(map(text_of, sources)),
        value_names=_native.value_names(record.kind, record.format, sources, types),
        cut=any(argument.flags & _CUT for argument in arguments),
        kernel=text_of(record.kernel),
        template_arguments=text_of(record.template_arguments),
        marks={text_of(mark.name): mark.value for mark in record.marks[: record.mark_count]},
    )
