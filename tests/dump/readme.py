"""The README's commands print what it shows."""

import os
import re
import subprocess
from pathlib import Path

from harness import PATIENCE, PROGRAMS, ROOT, contains, environment, records, same

SAMPLE = "examples/gpt2.gpulog"


def sessions(page):
    return re.findall(r"^```console\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def commands_and_outputs(session):
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.M)


def test_the_commands_on_the_sample_log():
    (session,) = [each for each in sessions("README.md") if SAMPLE in each]
    Path("examples").symlink_to(ROOT / "examples")
    path = environment(PATH=f"{PROGRAMS}:{os.environ['PATH']}")
    for command, shown in commands_and_outputs(session):
        same(
            subprocess.check_output(command, shell=True, text=True, timeout=PATIENCE, **path), shown
        )
    contains(Path("gpt2.html").read_text(), "transformer.h.0.mlp.c_fc")
    same(len(records(SAMPLE)), 1600)


def test_its_other_commands_are_the_guides():
    """tests/examples/guide.sh runs those on a GPU."""
    (session,) = [each for each in sessions("README.md") if SAMPLE not in each]
    shown = set(commands_and_outputs(session))
    assert shown
    same(shown - set(commands_and_outputs("".join(sessions("docs/guide.md")))), set())
