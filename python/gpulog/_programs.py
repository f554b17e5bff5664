"""The console scripts."""

import os
import signal
import sys
from pathlib import Path

from ._errors import Error
from ._install import ROOT


def _first_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE to its own where the locale is C."""
    entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    pairs = (entry.partition(b"=") for entry in entries)
    return {name: value for name, equals, value in pairs if name and equals}


def _become(name: str) -> None:
    program = ROOT / "bin" / name
    if not program.exists():
        needs = "the CUDA toolkit" + (", libzstd or liblz4" if name == "gpulog-run" else "")
        print(f"{name}: this gpulog package was built without {needs}", file=sys.stderr)
        sys.exit(125 if name == "gpulog-run" else 1)
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(program, [str(program), *sys.argv[1:]], _first_environment())


def dump() -> None:
    _become("gpulog-dump")


def doctor() -> None:
    _become("gpulog-doctor")


def run() -> None:
    _become("gpulog-run")


def parquet() -> int:
    # Not at the top, where they would slow the start of the other programs.
    import argparse

    parser = argparse.ArgumentParser(
        prog="gpulog-parquet", description="Exports logs to Parquet, with a folder for each site."
    )
    parser.add_argument("logs", nargs="+", metavar="LOG", help="a log, or a glob of them")
    parser.add_argument("-o", "--output", required=True, help="a new or empty folder")
    parser.add_argument("--messages", action="store_true", help="add each record's text")
    parser.add_argument("--coordinates", action="store_true", help="add block_x to thread_z")
    options = parser.parse_args()
    # A wheel's build asks for --help, and has no pyarrow.
    from ._parquet import to_parquet
    from ._read import Notice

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
