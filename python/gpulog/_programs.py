"""The console scripts."""

import argparse
import os
import signal
import sys

from ._errors import Error
from ._install import ROOT
from ._parquet import to_parquet
from ._read import Notice


def _become(name: str) -> None:
    program = ROOT / "bin" / name
    if not program.exists():
        sys.exit(f"{name}: this gpulog package was built without the CUDA toolkit")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


def dump() -> None:
    _become("gpulog-dump")


def doctor() -> None:
    _become("gpulog-doctor")


def parquet() -> int:
    parser = argparse.ArgumentParser(
        prog="gpulog-parquet", description="Export logs to Parquet, with a folder for each site."
    )
    parser.add_argument("logs", nargs="+", metavar="LOG")
    parser.add_argument("-o", "--output", required=True, help="a new or empty folder")
    parser.add_argument("--messages", action="store_true", help="add each record's text")
    parser.add_argument("--coordinates", action="store_true", help="add block_x to thread_z")
    options = parser.parse_args()
    notices = []

    def show(notice: Notice) -> None:
        notices.append(notice)
        print(notice, file=sys.stderr)

    try:
        to_parquet(
            options.logs,
            options.output,
            messages=options.messages,
            coordinates=options.coordinates,
            on_notice=show,
        )
    except (Error, OSError) as error:
        print(f"gpulog-parquet: {error}", file=sys.stderr)
        return 2
    return 3 if any(notice.kind == "damage" for notice in notices) else 0
