"""Turns the figures into a table and a chart. What was not measured is left out."""

import math
from html import escape

from cases import Figures

UNITS = {
    "G/s": 1e9,
    "M/s": 1e6,
    "GB/s": 1e9,
    "cycles": 1,
    "bytes": 1,
    "MiB": 2**20,
    "s": 1,
    "ms": 1e-3,
    "µs": 1e-6,
}

# A label, a unit, gpulog's figure, and then the figure that it is divided by, with its name.
ROWS = [
    ("Records in the kernel", "M/s", "rate_gpulog", "rate_printf", "printf"),
    ("Records in the kernel, beside the limit", "G/s", "rate_gpulog", "rate_bare", "bare writer"),
    ("A burst that fills half the ring", "G/s", "rate_half", "rate_drop", "`drop`"),
    ("Bytes of records in the kernel", "GB/s", "rate_bytes", "memset_bytes", "cudaMemset"),
    ("A launch of 1 M records", "M/s", "rate_short", "rate_printf", "printf"),
    ("Records of `gpulog_printf`", "M/s", "rate_gpulog_printf", "rate_printf", "printf"),
    ("One lane of each warp logs", "G/s", "rate_one_lane", "rate_gpulog", "first row"),
    ("Lanes split among 4 sites", "G/s", "rate_divergent", "rate_gpulog", "first row"),
    ("16 arguments", "G/s", "rate_sixteen", "rate_gpulog", "first row"),
    ("One call, one warp", "cycles", "cycles_gpulog", "cycles_printf", "printf"),
    ("One call of `gpulog_printf`", "cycles", "cycles_gpulog_printf", "cycles_printf", "printf"),
    ("saxpy, 1 thread in 1,024 logs", "µs", "saxpy_sparse", "saxpy_plain", "no logging"),
    ("saxpy, 1 thread in 1,024 logs", "µs", "saxpy_sparse", "saxpy_printf", "printf"),
    ("saxpy, site switched off", "µs", "saxpy_off", "saxpy_plain", "no logging"),
    ("saxpy, every thread logs", "µs", "saxpy_all", "saxpy_plain", "no logging"),
    ("A matrix multiply that logs", "ms", "matmul_gpulog", "matmul_plain", "no logging"),
    ("A matrix multiply that logs", "ms", "matmul_gpulog", "matmul_printf", "printf"),
    ("That multiply with launch bounds", "ms", "matmul_bounded", "matmul_plain", "no logging"),
    ("wgmma loop", "µs", "wgmma_gpulog", "wgmma_plain", "no logging"),
    ("A span", "cycles", "span_cycles", "proton_cycles", "Proton"),
    (
        "A collected span, without its write",
        "cycles",
        "collected_cycles",
        "proton_cycles",
        "Proton",
    ),
    ("200 spans in one warp", "µs", "span_warp", "proton_warp", "Proton"),
    ("Those collected, with their writes", "µs", "collected_warp", "proton_warp", "Proton"),
    ("200 spans in 1,024 warps", "µs", "span_grid", "proton_grid", "Proton"),
    ("Those collected, with their writes", "µs", "collected_grid", "proton_grid", "Proton"),
    ("Launch to text, `{message}`", "M/s", "text_message", "text_printf", "printf"),
    ("Launch to text, `{message}`", "M/s", "text_message", "text_limit", "plain write"),
    ("Launch to text, 1 M records", "M/s", "text_short", "text_printf", "printf"),
    ("Launch to text, on 2 cores", "M/s", "text_message_2", "text_printf", "printf"),
    ("Launch to text, default pattern", "M/s", "text_default", "text_printf", "printf"),
    ("Launch to text, `%g`", "M/s", "text_g", "text_printf", "printf with `%f`"),
    ("Launch to text, `%e`", "M/s", "text_e", "text_printf", "printf with `%f`"),
    ("Launch to text, `%s`", "M/s", "text_s", "text_printf", "printf with `%f`"),
    ("Launch to a log, drained", "M/s", "log_drained", "text_printf", "printf"),
    ("To a log, drained, on 2 cores", "M/s", "log_drained_2", "text_printf", "printf"),
    ("Launch to a log, streamed", "M/s", "log_streamed", "text_printf", "printf"),
    ("To a log, streamed, on 2 cores", "M/s", "log_streamed_2", "text_printf", "printf"),
    ("Python's capture to a log", "M/s", "capture_log", "log_streamed", "C, streamed"),
    ("Python's capture to a log", "M/s", "capture_log", "log_drained", "C, drained"),
    ("Python's capture to text", "M/s", "capture_text", "text_default", "C"),
    ("A billion records, streamed", "M/s", "billion_rate", "text_printf", "printf"),
    ("Its host memory", "MiB", "billion_memory", "empty_memory", "empty CUDA program"),
    ("Longest delay with `GPULOG_FLUSH=10ms`", "ms", "latency", None, None),
    ("Size of a record in the log", "bytes", "size_gpulog", "size_gzip", "gzip -6"),
    ("Replay to text", "M/s", "replay_gpulog", "replay_zcat", "zcat"),
    ("Launch and empty drain", "µs", "empty_drain", "empty_synchronize", "synchronize"),
    ("`gpulog_mark`, the call", "µs", "mark_call", "launch_empty_call", "empty kernel"),
    ("`gpulog_mark`, until it has run", "µs", "mark", "launch_empty", "empty kernel"),
    ("`gpulog_launch`, until it has run", "µs", "launch_checked", "launch_site", "`<<<>>>`"),
    ("`gpulog_init`, 1 source file", "ms", "init_1", "cuda_start", "CUDA's start"),
    ("`gpulog_init`, 200 source files", "ms", "init_200", "init_1", "1 file"),
    ("gpulog-run: one call, one warp", "cycles", "cycles_printf_run", "cycles_printf", "plain"),
    ("gpulog-run: records in the kernel", "M/s", "rate_printf_run", "rate_printf", "plain"),
    ("gpulog-run: launch to text", "M/s", "text_printf_run", "text_printf", "plain"),
    ("gpulog-run: 10^8 lines to a pipe", "M/s", "flood_rate_run", "text_printf", "plain, 10^6"),
    ("Its host memory", "MiB", "flood_memory_run", "empty_memory", "empty CUDA program"),
    ("gpulog-run: a launch with no site", "µs", "launch_empty_run", "launch_empty", "plain"),
    ("gpulog-run: a launch with a printf", "µs", "launch_printf_run", "launch_printf", "plain"),
    ("gpulog-run: launches of 16 threads", "µs", "launch_threads_run", "launch_threads", "plain"),
    ("gpulog-run: a graph of 10 kernels", "µs", "launch_graph_run", "launch_graph", "plain"),
    ("gpulog-run: a PyTorch step", "µs", "torch_step_run", "torch_step", "plain"),
    ("Its start", "s", "torch_start_run", "torch_start", "plain"),
    ("gpulog-run: a GPT-2 step", "ms", "gpt2_step_run", "gpt2_step", "plain"),
    ("`--locate`: a GPT-2 step", "ms", "gpt2_step_locate", "gpt2_step", "plain"),
    (
        "`--locate`: a PyTorch step of tiny kernels",
        "µs",
        "torch_step_locate",
        "torch_step",
        "plain",
    ),
    ("`--locate`: an empty kernel", "µs", "launch_empty_locate", "launch_empty", "plain"),
    ("`--locate`: to a bad address's line", "s", "answer_locate", "answer_sanitizer", "sanitizer"),
    (
        "That, after the imports",
        "s",
        "after_imports_locate",
        "after_imports_sanitizer",
        "sanitizer",
    ),
    ("Compiling the header", "s", "compile_header", "compile_empty", "empty file"),
]
for label, name in (
    ("A summary of 2 GiB of float32", "float32"),
    ("Of bfloat16", "bfloat16"),
    ("Of 8-bit floats", "float8"),
    ("Of transposed bfloat16", "transposed"),
    ("Of half of each row", "sliced"),
    ("Of every other element", "stepped"),
    ("Of NaNs", "nans"),
):
    ROWS.append((label, "GB/s", f"summary_{name}", "memory_bandwidth", "the memory's peak"))
ROWS += [
    ("`gpulog.tensor`, the call", "µs", "tensor_call", "sum_call", "`x.sum()`"),
    ("`gpulog.tensor` of 12 MiB, on the GPU", "µs", "tensor_run", "sum_run", "`x.sum()`"),
]
for label, model in (("A GPT-2 step", "gpt2"), ("A small model's step", "small")):
    for text, way in (
        ("`watch(model)`", "watch"),
        ("`watch()`", "operations"),
        ("`detect_anomaly`", "anomaly"),
        ("hooks of PyTorch's operations", "hooks"),
    ):
        ROWS.append((f"{label} with {text}", "ms", f"{model}_{way}", f"{model}_plain", "plain"))
for label, shape in (
    ("200 sites in 200 kernels", "sites"),
    ("200 sites in 10 kernels", "crowded"),
    ("3 sites in a template, 64 times", "template"),
):
    for text, call in (
        (f"Compiling {label}", "gpulog"),
        (f"Compiling {label}, with `gpulog_printf`", "gpulog_printf"),
    ):
        ROWS.append((text, "s", f"compile_{shape}_{call}", f"compile_{shape}_printf", "printf"))
for label, part in (
    ("layer norm", "layer_norm"),
    ("forward matmul", "forward"),
    ("softmax", "softmax"),
    ("backward matmul", "backward"),
    ("Adam", "adam"),
):
    ROWS.append(
        (
            f"Guarded training: {label}",
            "µs",
            f"training_{part}_guarded",
            f"training_{part}_plain",
            "no guard",
        )
    )

# Of a kernel's copies, the fastest or the slowest is shown.
LOOPS, BOUNDED = ([f"{name}{copy}" for copy in range(8)] for name in ("loop", "bounded"))
IDLE_ROWS = [
    ("saxpy, blocks of 256", ["saxpy"], max),
    ("saxpy, blocks of 1,024", ["wide_saxpy"], max),
    ("Adam", ["adam"], max),
    ("Tiled matrix multiply, blocks of 1,024", ["matmul"], max),
    ("Site in a hot loop, best of 8 copies", LOOPS, min),
    ("The worst of them", LOOPS, max),
    ("The worst with `__launch_bounds__`", BOUNDED, max),
    ("8 sites in a hot loop", ["stages"], max),
]
IDLE_CALLS = {
    "printf": "printf",
    "warn": "`gpulog_warn`",
    "error": "`gpulog_error`",
    "assert": "`gpulog_assert`",
    "gpulog_printf": "`gpulog_printf`",
}

BARS = [
    ("In the kernel", "rate_bare", "bare writer"),
    ("", "rate_gpulog", "gpulog"),
    ("", "rate_printf", "printf"),
    ("Launch to a file", "log_drained", "gpulog, log"),
    ("", "text_message", "gpulog, text"),
    ("", "text_printf", "printf"),
    ("Replay to text", "replay_gpulog", "gpulog-dump"),
    ("", "replay_zcat", "zcat"),
]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def ratio(value: float) -> str:
    if value < 0.1:
        return f"1/{1 / value:,.0f}"
    return f"{value:.3f}x" if 1 <= value < 1.1 else f"{number(value)}x"


def table(figures: Figures) -> str:
    lines = ["| Measure | gpulog | Beside | Ratio |", "|---|--:|--:|--:|"]
    for label, unit, ours, theirs, peer in ROWS:
        if ours not in figures:
            continue
        cells = [label, f"{number(figures[ours] / UNITS[unit])} {unit}", "", ""]
        if theirs in figures:
            cells[2] = f"{peer}: {number(figures[theirs] / UNITS[unit])}"
            cells[3] = ratio(figures[ours] / figures[theirs])
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def idle_table(figures: Figures) -> str:
    """Each call's time over that of no site, and its registers."""
    lines = [f"| Time (registers) | No site | {' | '.join(IDLE_CALLS.values())} |"]
    lines.append("|---|--:|" + "--:|" * len(IDLE_CALLS))
    for label, kernels, choose in IDLE_ROWS:
        plain = min(figures[f"idle_{kernel}_plain"] for kernel in kernels)
        cells = []
        for call in ("plain", *IDLE_CALLS):
            time, registers = choose(
                (figures[f"idle_{kernel}_{call}"], figures[f"registers_{kernel}_{call}"])
                for kernel in kernels
            )
            shown = f"{number(plain * 1e6)} µs" if call == "plain" else f"{time / plain:.2f}x"
            cells.append(f"{shown} ({registers:.0f})")
        lines.append(f"| {label} | {' | '.join(cells)} |")
    return "\n".join(lines)


def chart(figures: Figures, machine: str) -> str:
    """Dots on a logarithmic axis, where the length of a bar would mean nothing."""
    rows = [(group, figures[name], label) for group, name, label in BARS if name in figures]
    bottom = 50 + 26 * len(rows)

    def x(rate: float) -> float:
        return round(230 + 80 * math.log10(rate / 1e5), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="22" font-weight="bold">Records a second ({escape(machine)})</text>',
    ]
    for power, tick in enumerate(("100 k", "1 M", "10 M", "100 M", "1 G", "10 G", "100 G"), 5):
        parts.append(f'<path d="M{x(10**power)} 38V{bottom}" stroke="#ddd"/>')
        parts.append(
            f'<text x="{x(10**power)}" y="{bottom + 18}" text-anchor="middle">{tick}</text>'
        )
    for row, (group, rate, label) in enumerate(rows):
        y = 60 + 26 * row
        colour = "#0a6ebd" if label.startswith("gpulog") else "#888"
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{group}</text>')
        parts.append(f'<text x="220" y="{y}" text-anchor="end">{label}</text>')
        parts.append(f'<circle cx="{x(rate)}" cy="{y - 4}" r="6" fill="{colour}"/>')
        parts.append(f'<text x="{x(rate) + 11:.1f}" y="{y}">{number(rate / 1e6)} M</text>')
    return "\n".join([*parts, "</svg>", ""])
