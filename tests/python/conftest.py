import ctypes
import os
import subprocess
import sys

import pytest

import gpulog

SOURCE = r"""
#include <gpulog/gpulog.cuh>
#include <unistd.h>
#line 1 "plugin.cpp"
extern "C" void say(const char *text) { gpulog("%s", text); }
extern "C" void count(int limit) { for (int i = 0; i < limit; i++) gpulog("i=%d", i); }
extern "C" void levels() { gpulog_debug("fine"); gpulog_warn("100%% odd"); gpulog_error("bad"); }
struct pair { float x, y; };
extern "C" void every_type() {
  const double wide[] = {0.1, 2};
  const pair pairs[] = {{1, 2}, {3, 4.5F}};
  const char *nothing = nullptr;
  gpulog_vars(-1, ~0ULL, 0.5F, nothing, pairs[1], gpulog_array(wide, 2), gpulog_array(pairs, 2),
              gpulog_array(wide, 0));
}
template <class T, int size> void tile() { int step = size, kernel = 1; gpulog_vars(step, kernel); }
extern "C" void tiles() { tile<float, 64>(); tile<int, 8>(); }
extern "C" void print_tile(unsigned long long size, int first) {
  for (unsigned long long i = 0; i < size; i++) gpulog_printf("x: [%llu]: %d\n", i, first + int(i));
}
extern "C" int hang() { for (;;) usleep(1000); }
extern "C" int start() { return gpulog_init(nullptr); }
extern "C" int start_with(gpulog_on_full on_full) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.on_full = on_full;
  options.text = "off";
  return gpulog_init(&options);
}
extern "C" int stop_and_count_lost() {
  gpulog_stats stats = GPULOG_STATS_INIT;
  return gpulog_shutdown() || gpulog_get_stats(&stats) ? -1 : int(stats.lost);
}
extern "C" int stop() { return gpulog_shutdown(); }
"""


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("GPULOG_") and name not in ("GPULOG_REQUIRE_GPU", "GPULOG_WRITE_LOG"):
            monkeypatch.delenv(name)


@pytest.fixture
def write_log(tmp_path):
    """Makes a log with write_log.c, which CTest builds and names in GPULOG_WRITE_LOG."""
    program = os.environ.get("GPULOG_WRITE_LOG")
    if not program:
        pytest.fail("run these tests through CTest, in a build with -DGPULOG_PYTHON=ON")

    def write(kind, number):
        path = tmp_path / f"{kind}-{number}.gpulog"
        with path.open("wb") as output:
            subprocess.run([program, kind, str(number)], stdout=output, check=True)
        return path

    return write


@pytest.fixture(scope="module")
def plugin_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "plugin.so"
    command = ["c++", "-std=c++17", "-shared", "-fPIC", "-xc++", "-", "-o", path]
    flags = [f"-I{gpulog.include_dir()}", *gpulog.link_flags()]
    subprocess.run([*command, *flags], input=SOURCE, text=True, check=True)
    return path


@pytest.fixture
def plugin(plugin_path):
    # PyDLL keeps the interpreter's lock during a call, as most extensions do.
    return ctypes.PyDLL(plugin_path)


@pytest.fixture
def run_script(plugin_path):
    def run(script, *launcher, **environment):
        start = f"import ctypes, gpulog, os; plugin = ctypes.PyDLL({str(plugin_path)!r})\n"
        return subprocess.run(
            [*launcher, sys.executable, "-c", start + script],
            env={
                **os.environ,
                "GPULOG_DEVICES": "none",
                "GPULOG_PATTERN": "{message}",
                **environment,
            },
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )

    return run
