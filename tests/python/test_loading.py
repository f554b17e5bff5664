"""Code that comes late, and prints that a capture cannot get. test_gpu.py has the real things."""

import ctypes
import importlib.machinery
import importlib.util
import subprocess
import sys
import types

import pytest

import gpulog
from gpulog import _native
from gpulog._live import _advice

EXTENSION = """
#include <gpulog/gpulog.h>
void *PyModuleDef_Init(void *);
static struct { long head[5]; const char *name; long rest[16]; } definition = {{1}, "late"};
void *PyInit_late(void) { return gpulog_last_cuda_error() ? 0 : PyModuleDef_Init(&definition); }
"""


@pytest.fixture
def attached(monkeypatch):
    """The library's attach calls, in a capture that believes that it has a GPU."""
    calls, library = [], _native.library()
    start = library.gpulog_private_init

    def init(request):
        status = start(request)
        request.uses_gpus = True
        return status

    monkeypatch.setenv("GPULOG_DEVICES", "none")
    monkeypatch.setattr(library, "gpulog_private_init", init)
    monkeypatch.setattr(library, "gpulog_attach", lambda: calls.append("files") or 0)
    return calls


def test_a_library_that_links_gpulog_is_covered_as_it_is_loaded(attached, plugin_path):
    plain = ctypes.CDLL.__init__
    with gpulog.capture():
        ctypes.CDLL("libm.so.6")
        assert attached == []
        ctypes.CDLL(plugin_path)
        assert attached == ["files"]
    assert ctypes.CDLL.__init__ is plain


@pytest.mark.parametrize("devices", ["none", " Off", False])
def test_a_capture_of_no_devices_covers_nothing(monkeypatch, plugin_path, devices):
    calls = []
    monkeypatch.setattr(_native.library(), "gpulog_attach", lambda: calls.append("files") or 0)
    with gpulog.capture(devices=devices):
        ctypes.CDLL(plugin_path)
    assert calls == []


def test_an_extension_module_is_covered_as_it_is_imported(attached, tmp_path):
    path = tmp_path / "late.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path, f"-I{gpulog.include_dir()}"]
    subprocess.run([*command, *gpulog.link_flags()], input=EXTENSION, text=True, check=True)
    with gpulog.capture():
        importlib.util.module_from_spec(importlib.util.spec_from_file_location("late", path))
        assert attached == ["files"]


def test_the_library_hears_of_each_module_that_cupy_compiles(monkeypatch):
    space, loads = types.SimpleNamespace, []
    compiler = space(_compile_with_cache_cuda=lambda handle: space(ptr=handle))
    monkeypatch.setitem(sys.modules, "cupy.cuda.compiler", compiler)
    monkeypatch.setattr(_native.library(), "gpulog_private_after_module_load", loads.append)
    gpulog.nvrtc_options()
    compiler._compile_with_cache_cuda(1)
    with gpulog.capture(devices="none"):
        compiler._compile_with_cache_cuda(2)
    assert loads == [1, 2]


def test_a_warning_names_pythons_calls_and_leaves_paths_alone():
    said = "/tmp/gpulog_init/gpulog_poll.cu came after gpulog_init: call gpulog_attach."
    assert _advice.in_python_terms(said) == (
        "/tmp/gpulog_init/gpulog_poll.cu came after gpulog.capture(): call log.attach()."
    )


def test_a_triton_kernel_that_prints_outside_gpulog_run_is_told_what_to_type(monkeypatch):
    class JITFunction:
        def __init__(self, fn):
            self.fn = fn

    def kernel(tl):
        tl.device_print("x")

    module = types.SimpleNamespace(JITFunction=JITFunction)
    monkeypatch.setitem(sys.modules, "triton.runtime.jit", module)
    monkeypatch.setattr(sys, "orig_argv", ["python", "my train.py"])
    kernels = [JITFunction(lambda tl: tl.static_print("x"))]
    with gpulog.capture(devices="none"):
        pass
    kernels.append(JITFunction(kernel))
    advice = "kernel kernel .* gpulog-run python 'my train.py'$"
    with pytest.warns(gpulog.GpulogWarning, match=advice), gpulog.capture(devices="none"):
        pass
