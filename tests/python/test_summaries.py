"""What gpulog.tensor makes of __cuda_array_interface__. It needs no GPU and no PyTorch."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import gpulog
from gpulog._summaries import _launch


def array(typestr="<f4", dtype=None, **more):
    interface = {"shape": (2, 3), "typestr": typestr, "data": (4096, False), **more}
    return SimpleNamespace(__cuda_array_interface__=interface, dtype=dtype or typestr)


@pytest.mark.parametrize(
    ("x", "words"),
    [
        (array(), (0, 4096, 14, False, 2, 2, 3, 3, 1)),
        (array("|b1", stream=7), (7, 4096, 1, False, 2, 2, 3, 3, 1)),
        (array("<u8", strides=(-8, 16)), (0, 4096, 9, False, 2, 2, 3, -1, 2)),
        (array("<V2", "bfloat16", shape=()), (0, 4096, 13, False, 0)),
    ],
)
def test_an_interface_becomes_a_view(monkeypatch, x, words):
    calls = []
    monkeypatch.setattr(_launch, "_submit", lambda *call: calls.append(call))
    gpulog.tensor(x, "x")
    assert calls == [("x", __file__, (sys._getframe().f_lineno - 1, *words))]


@pytest.mark.parametrize(
    ("x", "error", "words"),
    [
        ([1.0], TypeError, "a list is not PyTorch's"),
        (array("<c8"), TypeError, "<c8 is none of bool, int8"),
        (array(">f4"), TypeError, ">f4 is none of"),
        (array(strides=(6, 2)), ValueError, "not whole elements"),
        (array(shape=(1,) * 9), gpulog.Error, r"test_summaries.py:\d+: it must have 0 to 8 axes"),
    ],
)
def test_mistakes_get_clear_errors_and_leave_the_capture_well(x, error, words):
    with gpulog.capture("off", devices="none"), pytest.raises(error, match=words):
        gpulog.tensor(x, "x")


def test_a_call_that_is_switched_off_needs_no_gpu_and_no_pytorch():
    script = f"""import sys, gpulog
from types import SimpleNamespace as namespace
gpulog.mark(step=1)
gpulog.tensor({array()!r}, "x")
gpulog.mark(step=2)
print("torch" in sys.modules)"""
    environment = os.environ | {"GPULOG_LEVEL": "warn"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"False\n"
