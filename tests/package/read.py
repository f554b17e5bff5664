"""Reads the log of consumer/host.c with whichever gpulog is installed."""

import sys

import gpulog

assert gpulog.__file__.startswith(sys.prefix), gpulog.__file__
messages = gpulog.read(sys.argv[1], messages=True)["host.c"]["message"].to_pylist()
assert messages == ["host 1"], messages
