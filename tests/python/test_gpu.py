"""PyTorch and CuPy on a real GPU. Whatever faults runs in a process of its own."""

import ctypes
import importlib
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

import gpulog

EXAMPLES = Path(__file__).parents[2] / "examples/frameworks"
SOURCE = r"""
#include <gpulog/gpulog.cuh>
extern "C" __global__ void hello(int step) { gpulog("step %d", step); }
extern "C" __global__ void check(int limit) {
  gpulog_assert(threadIdx.x < limit, "index %d", threadIdx.x);
}
extern "C" __global__ void spin(long long cycles) {
  gpulog("waiting");
  for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""


def require(package):
    try:
        if ctypes.CDLL("libcuda.so.1").cuInit(0):
            raise OSError("the driver finds no GPU")
        return importlib.import_module(package)
    except (OSError, ImportError) as error:
        stop = pytest.fail if os.environ.get("GPULOG_REQUIRE_GPU") == "1" else pytest.skip
        stop(f"needs a GPU and {package}: {error}")


@pytest.fixture
def cupy():
    return require("cupy")


@pytest.fixture
def module(cupy):
    return cupy.RawModule(code=SOURCE, options=gpulog.nvrtc_options())


def run_python(*arguments, **environment):
    result = subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        text=True,
        timeout=280,
        check=False,
    )
    print(result.stdout)
    assert result.returncode == 0
    return result.stdout


def run_until_error(kernel, argument, settings):
    return run_python(
        "-c",
        f"""
import cupy, gpulog
kernel = cupy.RawKernel({SOURCE!r}, {kernel!r}, options=gpulog.nvrtc_options())
try:
    with gpulog.capture("off", {settings}) as log:
        log.attach(kernel)
        kernel((1,), (32,), ({argument},))
        log.drain()
except gpulog.Error as error:
    print(type(error).__name__, len(error.records), error)
""",
    )


def test_the_pytorch_example(tmp_path):
    require("torch")
    output = run_python(EXAMPLES / "torch_extension.py", TORCH_EXTENSIONS_DIR=str(tmp_path))
    assert "x[0] = 0.200195" in output
    assert f"index={1 << 44}" in output


@pytest.mark.usefixtures("cupy")
def test_the_cupy_example():
    assert "1.414214" in run_python(EXAMPLES / "cupy_kernel.py")


@pytest.mark.parametrize("backend", ["nvrtc", "nvcc"])
def test_a_module_logs_in_one_capture_after_another(cupy, backend):
    options = gpulog.nvrtc_options() if backend == "nvrtc" else gpulog.nvcc_module_options()
    # CuPy would share an equal module with the other tests, and this one leaves a loss in it.
    module = cupy.RawModule(code=SOURCE, options=(*options, "-DAPART"), backend=backend)
    hello = module.get_function("hello")
    for step in range(2):
        records = []
        warns = pytest.warns(gpulog.GpulogWarning, match="lost")
        with warns if step else nullcontext(), gpulog.capture(records):
            hello((2,), (40,), (cupy.int32(step),))
        seen = sorted((record.block[0], record.thread[0], record["step"]) for record in records)
        assert seen == [(block, thread, step) for block in range(2) for thread in range(40)]
        # With no capture open, the kernel must not touch the ring that is gone.
        hello((2,), (40,), (cupy.int32(-1),))
        cupy.cuda.Device().synchronize()
    with pytest.warns(gpulog.GpulogWarning, match="lost"), gpulog.capture():
        pass


@pytest.mark.usefixtures("cupy")
def test_with_no_capture_a_kernels_lines_come_at_exit():
    script = f"""
import cupy, gpulog
cupy.RawKernel({SOURCE!r}, "hello", options=gpulog.nvrtc_options())((1,), (1,), (cupy.int32(7),))
print("first", flush=True)
"""
    assert run_python("-c", script, GPULOG_PATTERN="{message}") == "first\nstep 7\n"


def test_filters_change_between_launches(cupy, module):
    hello, records = module.get_function("hello"), []
    with gpulog.capture(records, block=1, thread=[3, 5]) as log, cupy.cuda.Stream() as stream:
        log.attach(module)
        hello((4,), (64,), (cupy.int32(0),))
        log.drain(stream)
        log.configure(block="all", thread=63)
        hello((2,), (64,), (cupy.int32(1),))
    seen = sorted((record["step"], record.block[0], record.thread[0]) for record in records)
    assert seen == [(0, 1, 3), (0, 1, 5), (1, 0, 63), (1, 1, 63)]


def test_a_full_ring_warns_and_counts(cupy, module):
    def overfill():
        with gpulog.capture("off", ring="1M", on_full="drop") as log:
            log.attach(module)
            module.get_function("hello")((4096,), (256,), (cupy.int32(0),))
        return log.stats

    with pytest.warns(gpulog.GpulogWarning, match="lost"):
        stats = overfill()
    assert stats.lost > 0
    assert stats.delivered + stats.lost == 4096 * 256


def test_by_default_a_full_ring_loses_nothing(cupy, module, tmp_path):
    with gpulog.capture(file=tmp_path / "run.gpulog", ring="1M") as log:
        for step in range(3):
            log.mark(step=step)
            module.get_function("hello")((4096,), (256,), (cupy.int32(step),))
    table = gpulog.read(tmp_path / "run.gpulog", strict=True)["hello"]
    assert len(table) == 3 << 20
    assert table["step"].equals(table["step_mark"].cast("int32"))


def test_a_mark_goes_to_the_current_stream(cupy, module):
    records = []
    with gpulog.capture(records) as log, cupy.cuda.Stream(non_blocking=True):
        for step in range(3):
            log.mark(step=step)
            module.get_function("spin")((1,), (1,), (cupy.int64(1e7),))
    assert [record.marks for record in records] == [{"step": step} for step in range(3)]


def test_an_elementwise_kernel_logs_from_its_first_use(cupy):
    records = []
    header, options = "#include <gpulog/gpulog.cuh>", gpulog.nvrtc_options()
    kernel = cupy.ElementwiseKernel(
        "int32 x", "int32 y", 'y = x; gpulog("%d", y)', preamble=header, options=options
    )
    for _ in range(2):
        with gpulog.capture(records):
            kernel(cupy.arange(3, dtype=cupy.int32))
    assert sorted(record["y"] for record in records) == [0, 0, 1, 1, 2, 2]


@pytest.mark.usefixtures("cupy")
def test_ctrl_c_interrupts_a_drain():
    script = f"""
import cupy, gpulog, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
kernel = cupy.RawKernel({SOURCE!r}, "spin", options=gpulog.nvrtc_options())
try:
    with gpulog.capture(pattern="{{message}}") as log:
        kernel((1,), (1,), (cupy.int64(8e9),))
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        log.drain()
except KeyboardInterrupt:
    print("busy", not cupy.cuda.Stream.null.done)
gpulog.close()
"""
    assert sorted(run_python("-c", script).splitlines()) == ["busy True", "waiting"]


@pytest.mark.parametrize("language", ["triton", "numba"])
def test_a_capture_gets_a_languages_prints_under_gpulog_run_or_says_so(language):
    require(language)
    script = f"""
import frameworks, gc, gpulog, warnings
gc.disable()  # the kernel is a local variable
records = []
with warnings.catch_warnings(record=True) as said, gpulog.capture(records):
    frameworks.{language}()
print("got", sum("device i" in record.message for record in records) > 0)
print(*(one.message for one in said))
"""
    paths = os.pathsep.join(
        [os.environ.get("PYTHONPATH", ""), str(EXAMPLES.parents[1] / "tests/run")]
    )
    assert "Start again with: gpulog-run " in run_python("-c", script, PYTHONPATH=paths)
    command = ["-c", "from gpulog._programs import run; run()", sys.executable, "-c", script]
    output = run_python(*command, PYTHONPATH=paths)
    assert "got True" in output
    assert "device i" not in output


def test_a_drain_inside_a_graph_capture_is_refused_and_spoils_nothing(cupy, module):
    hello, records = module.get_function("hello"), []
    with gpulog.capture(records) as log, cupy.cuda.Stream(non_blocking=True) as stream:
        log.attach(module)
        stream.begin_capture()
        hello((1,), (1,), (cupy.int32(7),))
        with pytest.raises(gpulog.Error, match="capturing a CUDA graph"):
            log.drain()
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
    assert [record.message for record in records] == ["step 7"] * 2


@pytest.mark.usefixtures("cupy")
def test_a_failed_assert_raises_with_its_values():
    output = run_until_error("check", "cupy.int32(30)", "")
    assert output.startswith("CudaError 2 ")
    assert "index 30" in output
    assert "index 31" in output


@pytest.mark.usefixtures("cupy")
def test_a_hang_raises_with_the_last_records():
    output = run_until_error("spin", "cupy.int64(6e9)", "timeout=0.5, last=5")
    assert output.startswith("TimedOutError 5 ")
    assert "waiting" in output
