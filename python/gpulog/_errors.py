"""What the package raises and warns with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._record import Record


class GpulogWarning(UserWarning):
    """Something is missing from the records, or the library has a remark."""


class Error(RuntimeError):
    """A failure, with the library's explanation and the records that came last before it."""

    def __init__(self, diagnosis: str, records: Sequence[Record] = ()) -> None:
        super().__init__(diagnosis)
        self.diagnosis = diagnosis
        self.records = list(records)

    def __str__(self) -> str:
        heading = ["The last records:"] if self.records else []
        return "\n".join([self.diagnosis, *heading, *(f"  {record}" for record in self.records)])


class CudaError(Error):
    """A kernel faulted, a launch was refused, or CUDA cannot run. `code` is the cudaError_t."""

    def __init__(self, diagnosis: str, records: Sequence[Record] = (), code: int = 0) -> None:
        super().__init__(diagnosis, records)
        self.code = code


class TimedOutError(Error):
    """The GPU was still busy after `timeout` seconds."""


class IncompleteLogError(Error):
    """A strict read met lost records, cut values, damage or an unfinished file."""
