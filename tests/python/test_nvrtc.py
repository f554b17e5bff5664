"""NVRTC needs no GPU, so the header and its checks are tested under it everywhere."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import pytest

import gpulog

ROOT = Path(__file__).parents[2]
NVRTC = ctypes.CDLL(os.environ.get("NVRTC_LIBRARY", "libnvrtc.so"))


def compile_kernel(source, *options, before=""):
    """Returns NVRTC's log, and the cubin or None."""
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    text = f"{before}\n#include <gpulog/gpulog.cuh>\n{source}".encode()
    assert NVRTC.nvrtcCreateProgram(ctypes.byref(program), text, b"kernel.cu", 0, None, None) == 0
    encoded = [option.encode() for option in (*gpulog.nvrtc_options(), *options)]
    failed = NVRTC.nvrtcCompileProgram(
        program, len(encoded), (ctypes.c_char_p * len(encoded))(*encoded)
    )

    def fetch(what):
        assert NVRTC[f"nvrtcGet{what}Size"](program, ctypes.byref(size)) == 0
        buffer = ctypes.create_string_buffer(size.value)
        assert NVRTC[f"nvrtcGet{what}"](program, buffer) == 0
        return buffer.raw

    result = fetch("ProgramLog").rstrip(b"\0").decode(), None if failed else fetch("CUBIN")
    NVRTC.nvrtcDestroyProgram(ctypes.byref(program))
    return result


def global_symbols(cubin):
    listing = subprocess.check_output(["readelf", "--syms", "--wide", cubin], text=True)
    return set(re.findall(r" OBJECT .* (gpulog_\w+)$", listing, re.MULTILINE))


EVERY_CALL = f"""
#include "{ROOT}/tests/compile/every_call.cuh"
extern "C" __global__ void every_call(const float *values) {{
  log_every_call(threadIdx.x, values);
}}
"""


@pytest.mark.parametrize(
    "options",
    [
        ["-arch=sm_75"],
        ["-arch=sm_90", "-default-device", "-ftz=true"],
        ["-arch=sm_90", "-DGPULOG_MIN_LEVEL=GPULOG_LEVEL_WARN"],
    ],
    ids=" ".join,
)
def test_every_call_compiles_with_no_warning_and_can_be_attached(options, tmp_path):
    log, cubin = compile_kernel(EVERY_CALL, *options)
    assert log == ""
    (tmp_path / "kernel.cubin").write_bytes(cubin)
    assert global_symbols(tmp_path / "kernel.cubin") == {"gpulog_binding_v4", "gpulog_early_v4"}


@pytest.mark.parametrize(
    ("call", "printed"),
    [
        ('gpulog("n=%d", n)', b"n=%lld\n\0"),
        ('gpulog_printf("n=%d", n)', b"n=%lld\0"),
        ('gpulog_printf("%s", n)', b"need gpulog_attach_module"),
        ('gpulog("%.2s", "abc")', b"need gpulog_attach_module"),
    ],
)
def test_an_unseen_module_gives_printf_only_what_it_gets_right(call, printed):
    source = f"__global__ void kernel(int n) {{ {call}; }}"
    log, cubin = compile_kernel(source, "-arch=sm_90")
    assert log == ""
    assert printed in cubin and b"vprintf" in cubin
    assert printed in compile_kernel(source, "-arch=sm_80")[1]
    assert b"vprintf" not in compile_kernel(source, "-arch=sm_90", "-DGPULOG_ATTACHED")[1]


@pytest.mark.parametrize("macro", ["printf gpulog_printf", "printf(format, ...) format"])
def test_a_macro_named_printf_does_no_harm(macro):
    source = '__global__ void kernel(int n) { gpulog("%d", n); }'
    assert compile_kernel(source, "-arch=sm_90", before=f"#define {macro}")[0] == ""


def test_a_128_bit_integer_compiles():
    source = '__global__ void kernel(__int128 n) { gpulog("%d", n); }'
    log, cubin = compile_kernel(source, "-arch=sm_90", "--device-int128")
    assert cubin, log
    assert b"%lld" not in cubin


def test_a_redirected_printf_compiles():
    source = """#include <gpulog/redirect_printf.cuh>
    extern "C" __global__ void kernel() { printf("size %zu\\n", sizeof(int)); }"""
    log, cubin = compile_kernel(source, "-arch=sm_90")
    assert log == ""
    assert b"printf_site" in cubin


@pytest.mark.parametrize("switch", ["-DGPULOG_DISABLE", "-DGPULOG_USE_PRINTF"])
def test_logging_can_be_compiled_out(switch):
    log, cubin = compile_kernel(EVERY_CALL, "-arch=sm_90", switch)
    assert log == ""
    assert b"gpulog_binding" not in cubin


def test_nvcc_makes_a_module_that_can_be_attached(tmp_path):
    source, cubin = ROOT / "examples/frameworks/squares.cu", tmp_path / "squares.cubin"
    nvcc, options = os.environ.get("CUDACXX", "nvcc"), gpulog.nvcc_module_options()
    subprocess.run([nvcc, "-cubin", "-arch=sm_90", *options, source, "-o", cubin], check=True)
    assert global_symbols(cubin) == {"gpulog_binding_v4", "gpulog_early_v4"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('gpulog("%d %d", 1)', "too few arguments"),
        ('gpulog("%d", 1, 2)', "too many arguments"),
        ('gpulog("%d", 1.5F)', "need an integer"),
        ('gpulog("%f", 1)', "need a floating-point value"),
        ('gpulog("%s", pointer)', "%s needs a string"),
        ('gpulog("%n", pointer)', "%n is not supported"),
        ('gpulog("%y", 1)', "unknown conversion"),
        ("gpulog(text)", "the format must be a string literal"),
    ],
)
def test_a_mistake_does_not_compile_and_is_named(call, message):
    source = f"__global__ void wrong(const char *text, int *pointer) {{ {call}; }}"
    log, cubin = compile_kernel(source, "-arch=sm_90")
    assert cubin is None
    assert re.search(f"error.*gpulog: .*{message}", log)
