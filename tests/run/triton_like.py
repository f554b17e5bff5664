"""Writes like.py, and like.ptx with its prints in the shapes that Triton gives them."""

from pathlib import Path

SOURCE = """\
def before(x): tl.device_print("x", x)
def k(x):
    x += 1  # tl.device_print("x", x)
    tl.device_print("x", x)
    tl.device_print('end')
    tl.device_print("twice: ", x)
    tl.device_print("twice: ", x + 1)
    if x: tl.device_print("merged", x)
    else: tl.device_print("merged", x + 1)
def after(x): tl.device_print("x", x)
"""
FORMATS = ["idx (%3u) x: %i", "end", "idx () twice: %i", "idx () merged: %i"]


def call(line, register, before=""):
    return f""".loc 1 {line} 0
{before}
{{
.param .b64 param0;
.param .b64 param1;
.param .b32 retval0;
st.param.b64 [param0], {register};
st.param.b64 [param1], 0;
call.uni (retval0), vprintf, (param0, param1);
}}
"""


variables = addresses = ""
for i, end in enumerate(FORMATS):
    text = list(f"pid (%u, %u, %u) {end}\n\0".encode())
    variables += f".global .b8 printfFormat_{i}[{len(text)}] = {{{str(text)[1:-1]}}};\n"
    addresses += f"mov.b64 %a{i}, printfFormat_{i};\ncvta.global.u64 %f{i}, %a{i};\n"
calls = [
    call(3, "%f0"),
    call(0, "%f1"),
    call(6, "%f2"),
    call(7, "%f2"),
    call(8, "%f3"),
    call(4, "%f4", "selp.b64 %f4, %f0, %f1, %p;"),
    call(4, "%f5", "mov.b64 %f5, %f1;\n@%p bra JOIN;\nmov.b64 %f5, %f0;\nJOIN:"),
]
Path("like.py").write_text(SOURCE)
Path("like.ptx").write_text(f""".version 7.0
.target sm_75
.address_size 64
.file 1 "{Path("like.py").resolve()}"
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 arguments);
{variables}.visible .entry k(.param .u32 x)
{{
.reg .pred %p;
.reg .b32 %r;
.reg .b64 %a<4>, %f<6>;
.loc 1 2 0
ld.param.b32 %r, [x];
setp.eq.s32 %p, %r, 0;
{addresses}{"".join(calls)}ret;
}}
""")
