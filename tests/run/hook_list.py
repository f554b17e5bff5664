"""Holds gpulog-run's hooks against a cuda.h, so that a new toolkit's calls are not overlooked.

usage: hook_list.py CUDA_H HOOKS_H
"""

import re
import sys
from pathlib import Path

# A library's handle stands for a copy in each context, and a capture must be followed.
MATTERS = r"\b(CU(kernel|function|library|graphNodeParams|streamCaptureMode)\b|CUDA_KERNEL_NODE)"
NEEDS_NO_HOOK = [
    r"cu(Func|Kernel|Library)Get(Name|ParamCount|ParamInfo|KernelCount)",  # alike in each copy
    r"cuKernelGetLibrary|cuThreadExchangeStreamCaptureMode",  # about the program's own handles
    r"cuFunc(GetModule|IsLoaded|Load|SetSharedMemConfig)",  # a function is of a copy already
    r"cuGraph(Kernel)?NodeGetParams",  # likewise
    r"cuFuncSet(BlockShape|SharedSize)|cuParamSet\w+|cuLaunch(Grid(Async)?)?",  # before CUDA 4
    r"cuLaunchCooperativeKernelMultiDevice|cuStreamBeginCapture",  # deprecated, or replaced
    r"cuLibraryGet(Managed|UnifiedFunction)",  # such a library has no copies
]


def split(name):
    base, version = re.fullmatch(r"(\w+?)(?:_v(\d+))?", name).groups()
    return base, int(version or 1)


header, hooks = (Path(path).read_text() for path in sys.argv[1:])
hooked = set(re.findall(r"\b(?:X\(|GL_BOTH\(X, )(cu\w+),", hooks))
newest = dict(sorted(map(split, hooked)))
declared = re.findall(r"CUDAAPI (cu\w+)\s*\(([^;]*)\);", re.sub(r"(?s)/\*.*?\*/", "", header))
assert len(declared) > 300 and len(hooked) > 50
missing = {
    name
    for name, parameters in declared
    for base, version in [split(name)]
    if version > newest.get(base, 0)
    and (base in newest or re.search(MATTERS, parameters))
    and not any(re.fullmatch(pattern, base) for pattern in NEEDS_NO_HOOK)
}
sys.exit(f"these calls have no hook: {sorted(missing)}" if missing else None)
