"""The package under gpulog-run, with the stand-in for the driver, and its gpulog-run command."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import gpulog

BUILD = Path(gpulog.__file__).parents[2]
COMMAND = [sys.executable, "-c", "from gpulog._programs import run; run()"]
# As a language that compiles at run time loads and launches a kernel that calls printf.
LAUNCH = """
from ctypes import byref, c_uint64, c_void_p
cuda, context, module, push = ctypes.CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p()
assert not cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
find = cuda.cuGetProcAddress_v2
assert not find(b"cuCtxPushCurrent", byref(push), 12000, c_uint64(), byref(c_uint64()))
assert not ctypes.CFUNCTYPE(ctypes.c_int)(push.value)(context)
assert not cuda.cuModuleLoadData(byref(module), open(os.environ["CUBIN"], "rb").read())
def launch(threads=2):
    assert not cuda.cuLaunchKernel(module, 1, 1, 1, threads, 1, 1, 0, None, None, None)
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    (folder / "k.cu").write_text('__global__ void k(int x) { printf("%d", x); }')
    command = [os.environ["CUDACXX"], "-include", "cstdio", "-arch=sm_90", "-cubin", "k.cu"]
    subprocess.run(command, cwd=folder, check=True)
    return {
        "CUBIN": str(folder / "k.cubin"),
        "LD_LIBRARY_PATH": str(BUILD / "tests/run"),
        "GPULOG_DEVICES": "",
        "GPULOG_RING": "64K",
    }


@pytest.mark.parametrize("launcher", [COMMAND, [BUILD / "bin/gpulog-run"]], ids=["own", "other"])
def test_a_capture_gets_printfs_lines_and_hands_them_back(environment, launcher):
    script = f"""import ctypes, gpulog, os
{LAUNCH}
launch()
cuda.cuCtxSynchronize()
records = []
with gpulog.capture(records):
    launch()
print([record.message for record in records], flush=True)
launch()
cuda.cuCtxSynchronize()
print(len({{line.split()[-1] for line in open("/proc/self/maps") if "/libgpulog.so" in line}}))"""
    result = subprocess.run(
        [*launcher, sys.executable, "-c", script],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    lines = ["device 0", "device 1"]
    captured = str([f"{line}\n" for line in lines])
    assert (result.stdout.splitlines(), result.stderr) == ([*lines, captured, *lines, "1"], "")


IN_PYTHON = "with gpulog.capture('off', {}) as log: launch(1024)\nprint(log.stats.lost)"
IN_C = "plugin.start_with({}); launch(1024); print(plugin.stop_and_count_lost())"


@pytest.mark.parametrize(
    ("script", "drops"),
    [
        (IN_PYTHON.format(""), False),
        (IN_PYTHON.format("on_full='drop'"), True),
        (IN_C.format(2), False),
        (IN_C.format(0), True),
    ],
    ids=["default", "drop", "GPULOG_ON_FULL_WAIT", "GPULOG_ON_FULL_DROP"],
)
def test_a_full_ring_drops_only_if_the_program_asks(run_script, environment, script, drops):
    """The first launch has gpulog-run start a session of its own, which waits."""
    small = {**environment, "GPULOG_RING": "4K", "GPULOG_FLUSH": "off"}
    result = run_script(f"{LAUNCH}launch(1)\n{script}", *COMMAND, **small)
    first, lost = result.stdout.splitlines()
    assert first == "device 0"
    assert 0 < int(lost) < 1024 if drops else int(lost) == 0


def test_a_child_of_a_process_with_cuda_captures_host_records(run_script, environment):
    script = f"""{LAUNCH}
with gpulog.capture("off"):
    launch()
if not os.fork():
    with gpulog.capture():
        plugin.say(b"child")
    os._exit(0)
os.wait()"""
    result = run_script(
        script, *COMMAND, **environment, PYTHONWARNINGS="ignore::DeprecationWarning"
    )
    assert (result.stdout, result.stderr) == ("child\n", "")


def test_summaries_print_go_to_a_capture_and_come_back_as_tensors(
    environment, run_script, tmp_path
):
    script = f"""{LAUNCH}
import types
allocate, data = c_void_p(), c_void_p()
assert not find(b"cuMemAlloc", byref(allocate), 12000, c_uint64(), byref(c_uint64()))
assert not ctypes.CFUNCTYPE(ctypes.c_int)(allocate.value)(byref(data), c_uint64(16))
(ctypes.c_float * 4).from_address(data.value)[:] = 1, 2, 3, float("nan")
array = {{"shape": (2, 2), "strides": (4, 8), "typestr": "<f4", "data": (data.value, False)}}
x = types.SimpleNamespace(__cuda_array_interface__=array)
gpulog.mark(step=3)
gpulog.tensor(x, "before")
with gpulog.capture(file={str(tmp_path / "log")!r}):
    gpulog.tensor(x, "x", values=True)
gpulog.tensor(x, "after")"""
    result = run_script(script, *COMMAND, **environment, GPULOG_PATTERN="{marks}|{message}")
    figures = "float32[2, 2] min=1 max=3 mean=2 rms=2.16025 nans=1 infs=0 neg_infs=0"
    lines = [f"{start}: {figures} first_nan=[1, 1]" for start in ("step=3|before", "|after")]
    assert (result.stdout.splitlines(), result.stderr) == (lines, "")
    ((tile,),) = gpulog.read(tmp_path / "log", strict=True).tensors("x").values()
    assert str(tile.tolist()) == "[[1.0, 3.0], [2.0, nan]]"


def test_a_capture_gets_lines_while_the_program_is_busy(environment, run_script):
    script = f"""{LAUNCH}
import threading
arrived = threading.Event()
with gpulog.capture(lambda record: arrived.set()):
    launch()
    print(arrived.wait(30))"""
    result = run_script(script, *COMMAND, **environment)
    assert (result.stdout, result.stderr) == ("True\n", "")


def test_append_false_keeps_what_gpulog_run_has_logged(run_script, tmp_path):
    path = tmp_path / "run.gpulog"
    script = "plugin.count(2)\nwith gpulog.capture(append=False): plugin.count(1)"
    assert run_script(script, *COMMAND, "--file", path).stderr == ""
    assert gpulog.read(path)["count"]["i"].to_pylist() == [0, 1, 0]


def test_append_false_empties_a_captures_own_file(run_script, tmp_path):
    path = tmp_path / "run.gpulog"
    script = f"""
for limit in (2, 1):
    plugin.say(b"outside")
    with gpulog.capture(file={str(path)!r}, append=False): plugin.count(limit)"""
    assert run_script(script, *COMMAND).stdout == "outside\noutside\n"
    assert gpulog.read(path)["count"]["i"].to_pylist() == [0]


@pytest.mark.parametrize("launcher", [[], COMMAND])
def test_a_record_from_before_a_capture_stays_outside_it(run_script, launcher):
    script = """
plugin.say(b"before")
records = []
with gpulog.capture(records.append): plugin.say(b"within")
print([record.message for record in records])"""
    result = run_script(script, *launcher)
    assert (result.stdout, result.stderr) == ("before\n['within']\n", "")


def test_a_mark_needs_no_capture(run_script, tmp_path):
    path = tmp_path / "run.gpulog"
    result = run_script("gpulog.mark(step=37); plugin.count(1)", *COMMAND, "--file", path)
    assert result.stderr == ""
    assert gpulog.read(path)["count"]["step"].to_pylist() == [37]


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 7", 7), ("kill -PIPE $$", -signal.SIGPIPE), ("kill -TERM $$", -signal.SIGTERM)],
)
def test_the_command_ends_as_the_program_does(script, status):
    assert subprocess.run([*COMMAND, "sh", "-c", script], check=False).returncode == status


def test_the_command_adds_nothing_of_pythons_to_the_environment():
    given = {"PYTHONPATH": os.environ["PYTHONPATH"], "LANG": "C"}
    found = subprocess.check_output([*COMMAND, shutil.which("env")], env=given, text=True)
    assert "LANG=C" in found.splitlines()
    assert "LC_CTYPE" not in found


def test_an_assert_is_the_text_of_a_captures_exception(run_script, environment):
    script = f"""{LAUNCH}
try:
    with gpulog.capture("off"):
        cuda.cuLaunchKernel(module, 4, 1, 1, 1, 1, 1, 0, None, None, None)
except gpulog.CudaError as error:
    print(error)"""
    printed = run_script(script, *COMMAND, **environment).stdout
    assert "assert: `i < n` at k.cu:7" in printed
    assert "1 thread of 1 block" in printed


def test_ptx_that_is_too_new_is_reported_once(run_script, environment):
    script = f"""{LAUNCH}
for _ in range(2):
    print(cuda.cuModuleLoadData(byref(module), b".version 99.0\\n.target sm_90\\n"))"""
    result = run_script(script, *COMMAND, **environment)
    assert result.stdout == "222\n222\n"
    assert result.stderr.count("was refused as it was loaded") == 1
    assert "newer than the driver" in result.stderr
