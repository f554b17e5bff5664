"""Reads the log that GPULOG_GOLDEN names."""

import os
from pathlib import Path

from exports import check_against_the_specification
from harness import dump, same

LOG = Path(os.environ["GPULOG_GOLDEN"])


def test_the_replay_is_the_live_text():
    same(dump(LOG).stdout, LOG.with_suffix(".txt").read_bytes())


def test_a_reader_made_from_the_specification_finds_the_same_records():
    check_against_the_specification(LOG)
