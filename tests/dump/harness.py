"""Runs gpulog-dump for the tests here. `harness.py MODULE [TEST...]` runs a module's test_
functions, each in an empty folder. GPULOG_BIN names the folder of the built programs."""

import importlib
import json
import os
import pty
import re
import subprocess
import sys
import tempfile
import tty
from pathlib import Path

from spec_writer import FLOAT32, INT32, UINT64, Group, Site, log_of

PROGRAMS = Path(os.environ["GPULOG_BIN"]).resolve()
DUMP = PROGRAMS / "gpulog-dump"
ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 120  # seconds
SANITIZER_REPORT = re.compile("Sanitizer|runtime error")  # its exit status is also --diff's

STEP = Site("i=%d x=%g", (("i", INT32), ("x[i]", FLOAT32)))
LOSS = Site("gpulog: lost %llu records", (("count", UINT64),), level="warn", kind="loss")


def same(actual, expected):
    assert actual == expected, f"\n{actual!r:.3000}\nshould be\n{expected!r:.3000}"


def contains(text, *parts):
    for part in parts:
        assert part in text, f"\n{text}\nshould contain\n{part}"


def dump(*arguments, status=0, **options):
    """The finished process, with `out` and `errors` as text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run([DUMP, *map(str, arguments)], timeout=PATIENCE, check=False, **options)
    done.out = (done.stdout or b"").decode(errors="replace")
    done.errors = (done.stderr or b"").decode()
    assert not SANITIZER_REPORT.search(done.errors), done.errors
    assert done.returncode == status, f"{arguments} gave {done.returncode}:\n{done.errors}"
    return done


def lines(*arguments, pattern="{message}", **options):
    return dump("--pattern", pattern, *arguments, **options).out.splitlines()


def strict_json(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def records(*arguments, **options):
    output = dump("--format", "jsonl", *arguments, **options).stdout
    return [strict_json(line.decode()) for line in output.splitlines()]


def refused(*arguments, saying, **options):
    done = dump(*arguments, status=2, **options)
    contains(done.errors, saying)
    same(done.out, "")


def save(groups, name="log", **options):
    Path(name).write_bytes(log_of(groups, **options))
    return name


def random_log():
    """Written by the library, with every type and shape."""
    Path("random").write_bytes(subprocess.check_output([PROGRAMS / "test_make_sample"]))
    return "random"


def said(message, **place):
    return Group(Site(message), **place)


def environment(**changes):
    return {"env": os.environ | changes}


def on_terminal(*arguments, **options):
    """What a terminal is given. It must fit the terminal's buffer."""
    screen, program = pty.openpty()
    tty.setraw(program)
    dump(*arguments, stdout=program, **options)
    os.write(program, b"<end>")
    shown = b""
    while not shown.endswith(b"<end>"):
        shown += os.read(screen, 4096)
    os.close(program)
    os.close(screen)
    return shown.removesuffix(b"<end>").decode()


def main(module, *wanted):
    for name in ("GPULOG_PATTERN", "NO_COLOR", "TERM", "PAGER", "LESS"):
        os.environ.pop(name, None)
    tests = vars(importlib.import_module(module))
    names = wanted or [name for name in tests if name.startswith("test_")]
    assert names
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            tests[name]()
            os.chdir(ROOT)
        print("ok", name)


if __name__ == "__main__":
    main(*sys.argv[1:])
