"""Holds gpulog-run's hooks against a cuda.h: a new toolkit's calls must not be overlooked, and each
hook must read a call's arguments with their true types.

usage: hook_list.py CUDA_H SRC_RUN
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


# What hooks/call.h means by its own types.
MEANS = {
    "gl_unused": r".*",
    "gl_code_handle": r"CU(module|library)",
    "gl_kernel_handle": r"CU(function|kernel)",
    "gl_kernel_handle*": r"CU(function|kernel)\*",
    "gl_image": r"const (void|char)\*",
    "gl_node": r"(const )?(CUDA_(KERNEL|HOST)_NODE_PARAMS|CUgraphNodeParams)(_v\d)?\*",
    "unsigned": r"unsigned( int)?",
}


def split(name):
    base, version = re.fullmatch(r"(\w+?)(?:_v(\d+))?", name).groups()
    return base, int(version or 1)


def code_of(path):
    return re.sub(r"(?s)/\*.*?\*/", "", path.read_text())


def type_of(declaration):
    return re.sub(r"\s+\*", "*", re.sub(r"GL_SMALL|\w+\s*$", "", declaration)).strip()


def shapes_in(text):
    """The types of the fields of each member of gl_call's union."""
    union = text[text.index("union {") + 7 : text.index("} gl_call;")]
    shapes = {}
    member = r"(?:struct[ \w]*\{([^}]*)\}([^;]*)|(\w+) (\w+));"
    for fields, names, alone, its_name in re.findall(member, union):
        types = [alone] if alone else []
        for field in fields.split(";")[:-1]:
            types += [type_of(field.split(",")[0])] * len(field.split(","))
        shapes.update((name.strip(), types) for name in (names or its_name).split(","))
    return shapes | {"first": []}


header, folder = code_of(Path(sys.argv[1])), Path(sys.argv[2])
row = r"\b(?:X\(|GL_BOTH\(X, )(cu\w+),[^)]*, (\w+)[.\w]*\)"
hooked = dict(re.findall(row, code_of(folder / "hook_list.h")))
declared = re.findall(r"CUDAAPI (cu\w+)\s*\(([^;]*)\);", header)
assert len(declared) > 300 and len(hooked) > 50

newest = dict(sorted(map(split, hooked)))
missing = {
    name
    for name, parameters in declared
    for base, version in [split(name)]
    if version > newest.get(base, 0)
    and (base in newest or re.search(MATTERS, parameters))
    and not any(re.fullmatch(pattern, base) for pattern in NEEDS_NO_HOOK)
}
assert not missing, f"these calls have no hook: {sorted(missing)}"

# A header declares a call by its plain name, which may stand for the newest version.
renamed = dict(re.findall(r"#define (cu\w+) +(?:__CUDA_API_\w+\()?(cu\w+)", header))
shapes = shapes_in(code_of(folder / "hooks" / "call.h"))
checked = set()
for plain, parameters in declared:
    name = plain if plain in checked or renamed.get(plain) in checked else renamed.get(plain, plain)
    if name not in hooked:
        continue
    checked.add(name)
    true, read = [type_of(one) for one in parameters.split(",")], shapes[hooked[name]]
    assert len(read) <= len(true) <= 11, name
    for own, wanted in zip(read, true, strict=False):
        assert re.fullmatch(MEANS.get(own, re.escape(own)), wanted), f"{name}: {own} for {wanted}"
assert len(checked) > 55, checked
