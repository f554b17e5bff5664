"""Compiles generated kernels, runs them on the GPU, and compares them with their reference.

usage: check.py WAY FIRST_SEED COUNT [FOLDER]

It takes SOURCE, BUILD, CUDACXX and NVRTC_LIBRARY from the environment. Images that are already in
FOLDER are used again. So they can be compiled by another toolkit, or on a machine with no GPU, for
the ARCHITECTURE that the environment names.
"""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from kernels import BLOCKS, FIRST, PRELUDE, Kernel

KERNELS_IN_A_FILE = 20
SKIPPED = 77  # there is no GPU that can run the code
NATIVE = ["-cubin", f"-arch={os.environ.get('ARCHITECTURE', 'native')}"]
WAYS = {
    "native": NATIVE,
    "ptx": ["-ptx", "-arch=compute_75"],
    "sm_90a": ["-cubin", "-arch=sm_90a"],
    "debug": [*NATIVE, "-G"],
    "run": NATIVE,
    "nvrtc": ["-arch=compute_80"],
}
OPTIONS = ["-std=c++17", *(f"-I{os.environ['SOURCE']}/{part}" for part in ("include", "device"))]


def kernels_of(way, seeds):
    return [Kernel(seed, taken_over=way == "run") for seed in seeds]


def source_of(kernels):
    return PRELUDE + "".join(kernel.source() for kernel in kernels)


def is_attached(seeds):
    """Every other file has no printf to fall back on, like the code of a program's own files."""
    return seeds[0] // KERNELS_IN_A_FILE % 2


def compile_with_nvrtc(source, options):
    nvrtc = ctypes.CDLL(os.environ["NVRTC_LIBRARY"])
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernels.cu", 0, None, None)
    words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    failed = nvrtc.nvrtcCompileProgram(program, len(options), words)
    result = "ProgramLog" if failed else "PTX"
    getattr(nvrtc, f"nvrtcGet{result}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{result}")(program, text)
    assert not failed, text.value.decode()
    return text.value


def image_of(way, folder, seeds):
    return folder / f"{way}{seeds[0]}.image"


def build(way, folder, seeds):
    image = image_of(way, folder, seeds)
    if image.exists():
        return
    source = image.with_suffix(".cu")
    source.write_text(source_of(kernels_of(way, seeds)))
    options = OPTIONS + WAYS[way] + ["-DGPULOG_ATTACHED"] * is_attached(seeds)
    if way == "nvrtc":
        image.write_bytes(compile_with_nvrtc(source.read_text(), options))
    else:
        command = [os.environ["CUDACXX"], *options, "-DGPULOG_MODULE", "-w", source]
        subprocess.run([*command, "-o", image], check=True)


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


def compare(kernel, policy, lines, site_at, must_rejoin):
    """Raises an AssertionError unless `lines` is what the kernel must give."""
    threads, total = kernel.reference()
    found, lost, results = defaultdict(list), Counter(), None
    for kind, first, rest in (line.split(" ", 2) for line in lines):
        if kind == "record":
            found[int(first)].append((int(rest.split()[0][1:]), rest))
        elif kind == "lost":
            lost[site_at[int(first)]] += int(rest)
        elif kind == "apart":
            assert not (must_rejoin and int(first)), "a warp stayed in parts"
        elif kind == "results":
            results = [int(first), *map(int, rest.split())]
    assert results == [total, *(thread.v for thread in threads)], "the results differ"
    assert policy in ("drop", "overwrite") or not lost, f"lost {lost}"
    assert set(found) <= {thread.id for thread in threads}, "a record from no thread"
    for thread in threads:
        assert is_subsequence(found[thread.id], thread.records), (thread, found[thread.id])
    # A loss of a printf that was taken over has no line, so those sites count as one.
    one = {site: call if call == "built_in" else site for site, call in kernel.calls.items()}
    logged = Counter(one[site] for thread in threads for site, _ in thread.records)
    delivered = Counter(one[site] for records in found.values() for site, _ in records)
    for site, call in zip(one.values(), kernel.calls.values(), strict=True):
        wanted = min(logged[site], FIRST) if call == "gpulog_first" else logged[site]
        assert delivered[site] + lost[site] == wanted, (site, delivered[site], lost[site], wanted)
        assert call != "gpulog_error" or not lost[site], "an error was lost"


def compare_printed(kernel, lines):
    """The same for a kernel that has used printf. An array comes in pieces, which threads mix."""
    threads, total = kernel.reference()
    assert lines[-1].split()[1:] == [str(v) for v in (total, *(thread.v for thread in threads))]
    text, source, declined = "\n".join(lines), kernel.source(), 0
    for site, call in kernel.calls.items():
        logged = Counter(one for thread in threads for at, one in thread.records if at == site)
        wanted = min(logged.total(), FIRST) if call == "gpulog_first" else logged.total()
        code = "".join(re.findall(rf'"s{site} .*', source))
        if ".*" in code or call == "variable_printf":
            declined += wanted
            wanted = 0
        assert text.count(f"s{site} ") == (0 if call == "gpulog_span" else wanted), site
        assert "array" in code or Counter(re.findall(rf"s{site} .*", text)) <= logged, site
    assert text.count("need gpulog_attach_module") == declined


def check_file(way, folder, seeds):
    """Returns how many of the kernels are wrong."""
    kernels = {kernel.name: kernel for kernel in kernels_of(way, seeds)}
    image = image_of(way, folder, seeds)
    site_at = {
        number: int(line.split('"s')[1].split()[0])
        for number, line in enumerate(source_of(kernels.values()).splitlines(), 1)
        if '"s' in line and "gpulog" in line
    } | {0: "built_in"}
    calls_writer = way != "debug" and b"$_ZZ" in image.read_bytes()
    names = [f"{kernel.name}:{kernel.threads}" for kernel in kernels.values()]
    command = [f"{os.environ['BUILD']}/bin/launch_generated", image, str(BLOCKS)]
    prints = not is_attached(seeds) and way != "run"
    command += ["unseen" if prints else "seen", *names]
    if way == "run":
        command.insert(0, f"{os.environ['BUILD']}/bin/gpulog-run")
    launched = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=200, check=False)
    if launched.returncode == SKIPPED:
        sys.exit(SKIPPED)
    runs = ("\n" + launched.stdout).split("\nkernel ")[1:]
    is_whole = not launched.returncode and len(runs) == (4 + prints) * len(kernels)
    wrong = set() if is_whole else set(kernels)
    for first, *lines in map(str.splitlines, runs):
        name, policy = first.split()
        try:
            if policy == "unseen":
                compare_printed(kernels[name], lines)
                continue
            compare(kernels[name], policy, lines, site_at, kernels[name].must_rejoin(calls_writer))
        except (AssertionError, KeyError, ValueError) as error:
            print(f"{name}, {way}, {policy}: {error!r}"[:1000])
            wrong.add(name)
    return len(wrong)


def main(way, first, count, folder=None):
    missing = subprocess.call(f"{os.environ['BUILD']}/bin/require_gpu")
    if missing and not folder:
        return missing
    seeds = range(int(first), int(first) + int(count))
    files = [seeds[i : i + KERNELS_IN_A_FILE] for i in range(0, len(seeds), KERNELS_IN_A_FILE)]
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor() as pool:
        folder = Path(folder or temporary)
        list(pool.map(partial(build, way, folder), files))
        if missing:
            return missing
        wrong = sum(pool.map(partial(check_file, way, folder), files))
    print(f"{way}: {wrong} of {count} kernels are wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
