import os
import subprocess

import pytest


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
