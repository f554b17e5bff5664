"""Random kernels, and a check of their lines against NVIDIA's disassembler.

lines.py write SEED            writes first.cu, second.cu and their headers
lines.py check PROGRAM CUBIN   compares what tests/run/lines.c prints with nvdisasm -gi
"""

import random
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

KINDS = ["__forceinline__", "__forceinline__", "inline", "static __noinline__"]
STEPS = [
    "x[{n}] += y;",
    "y = y / x[{n}];",
    "for (int i = 0; i < y; i++) y -= x[i * {n}];",
    'if (y > {n}) printf("%f", y);',
    "y += {call}(x + {n}, y);",
    "y += {call}(x + {n}, y);",
    "if (x[{n}] > y) y = {call}(x, y) * {call}(x + 1, y);",
]


def body(rng, callees):
    steps = rng.choices(STEPS if callees else STEPS[:4], k=3)
    return "".join(
        "\n" * rng.choice([1, 1, 2, 200])
        + step.format(n=rng.randrange(1, 99), call=rng.choice(callees[-3:] or [""]))
        for step in steps
    )


def write(seed):
    rng = random.Random(seed)
    Path("a folder").mkdir(exist_ok=True)
    for unit in "first", "second":
        texts, callees = ["", f'#include "a folder/{unit}.h"\n'], []
        for i in range(6):
            name, template = f"{unit}_f{i}", rng.choice(["", "template <int N> "])
            texts[i // 3] += (
                f"{template}__device__ {rng.choice(KINDS)} float {name}(float *x, float y) {{"
                f"{body(rng, callees)}\nreturn y * {'N' if template else 3}; }}\n"
            )
            callees.append(f"{name}<{i + 2}>" if template else name)
        # The linker drops this one.
        texts[1] += f"__device__ void {unit}_f6(float *x, float y) {{{body(rng, callees)} }}\n"
        for i in 7, 8:
            texts[1] += (
                f"__global__ void {unit}_f{i}(float *x, float y) {{{body(rng, callees)}\n"
                f"*x = {callees[-1]}(x, y); }}\n"
            )
        Path(f"a folder/{unit}.h").write_text(texts[0])
        Path(f"{unit}.cu").write_text(texts[1])


def disassembled(cubin):
    """The place, symbol and chain of each instruction. A chain ends with its function."""
    found, section, symbol, chain, fresh = [], "", "", [], False
    for text in subprocess.check_output(["nvdisasm", "-c", "-gi", cubin], text=True).splitlines():
        if match := re.match(r"\s*\.section\s+([^,]+)", text):
            section = match[1]
        elif match := re.match(r"\s*\.type\s+(.*),@function", text):
            symbol, chain = match[1], []
        elif match := re.match(r'\s*//## File "(.*?)", line (\d+)(.*)', text):
            chain = [*(chain if fresh else []), (match[1], match[2])]
            fresh = "inlined at" in match[3]
        elif match := re.match(r"\s*/\*([0-9a-f]+)\*/", text):
            found.append((section, str(int(match[1], 16)), symbol, chain))
    return found


@cache
def function_at(file, line):
    above = "\n".join(Path(file).read_text().split("\n")[: int(line)])
    return re.findall(r"(\w+_f\d)\(float", above)[-1]


def check(program, cubin):
    printed, deepest = subprocess.check_output([program, cubin], text=True).splitlines(), 0
    for text, (section, offset, symbol, chain) in zip(printed, disassembled(cubin), strict=True):
        fields = text.split("\t")
        files, lines, functions = fields[2::3], fields[3::3], fields[4::3]
        assert fields[1] == offset and section.startswith(fields[0]), (text, section, offset)
        assert list(zip(files, lines, strict=True)) == chain, (text, chain)
        assert functions[-1:] in ([], [symbol]), (text, symbol)
        for (file, line), function in zip(chain[:-1], functions, strict=False):
            is_lost = not function and "linked" in cubin and "second" in file
            assert is_lost or function_at(file, line) in function, text
        deepest = max(deepest, len(chain))
    print(deepest)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](*sys.argv[2:])
