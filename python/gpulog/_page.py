"""A log as the page that gpulog-dump draws."""

import html
import os
import subprocess
from pathlib import Path

from ._errors import Error
from ._install import ROOT
from ._native import text_of

_DAMAGED = 3  # an exit status; the page says so itself


def can_draw(logs: list[str]) -> bool:
    return bool(logs) and all(map(os.path.isfile, logs))


def _draw(logs: list[str]) -> bytes:
    command = [str(ROOT / "bin" / "gpulog-dump"), "--format", "html", *logs]
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode not in (0, _DAMAGED):
        raise Error(text_of(result.stderr).strip() or f"gpulog-dump ended with {result.returncode}")
    return result.stdout


def write(logs: list[str], path: str | os.PathLike[str]) -> None:
    if not can_draw(logs):
        raise Error(f"a page is drawn from the log's file, and {', '.join(logs)} is not a file now")
    if os.path.exists(path) and any(os.path.samefile(log, path) for log in logs):
        raise ValueError(f"{path} is the log itself: give the page another name")
    Path(path).write_bytes(_draw(logs))


def framed(logs: list[str]) -> str:
    """The frame keeps the page's script and style apart from the notebook's."""
    return (
        '<iframe title="gpulog" sandbox="allow-scripts" allow="clipboard-write *" '
        'style="width:100%;height:48em;border:0" '
        f'srcdoc="{html.escape(text_of(_draw(logs)))}"></iframe>'
    )
