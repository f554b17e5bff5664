"""Logs that keep the format's rules, but that gpulog would never write. The file fuzzer stops at
the exports; this takes such logs through the other outputs, for the sanitizers to watch."""

import math
import random

from harness import dump, save, strict_json
from spec_reader import ARRAY, KINDS, LEVELS, SCALARS, STRING
from spec_writer import EPOCH, Group, Site

EXTREMES = {
    "i": [0, -1, 2**31 - 1, -(2**31)],
    "I": [0, 2**32 - 1],
    "q": [0, -1, 2**63 - 1, -(2**63)],
    "Q": [0, 1, 2**63, 2**64 - 1],
    "f": [0, -0.0, 1e-45, 3e38, -3e38, math.nan, math.inf],
    "d": [0, 5e-324, -5e-324, 1.7e308, -1.7e308, 1, math.nan, -math.inf],
}
TEXTS = [b"", b"%", b"%s%n%*d\n", b"%g %llu", b"\xff\x1b/", b"\n"]
CODES = [*SCALARS, STRING, 0x15, 0x43, 0x86, 0xA4]
OUTPUTS = [
    ["--pattern", "{time} {rank} {device} {block} {thread} {function} {message}"],
    ["--sort", "thread", "--sort-memory", "2K", "--collapse", "--tail", "50"],
    ["--since", "1s", "--thread", "0-3:*,40", "--where", "$1 > 0 || nonfinite", "--grep", "."],
    ["--stats"],
    ["--last"],
    ["--check"],
    ["--recover", "-"],
    ["--diff", "--rtol", "1", "--head", "1000"],
    ["--format", "trace", "--collapse"],
    ["--format", "html"],
]


def odd_value(code, pick):
    if code == STRING:
        return pick([*TEXTS, None])
    values, width = EXTREMES[SCALARS[code & 15]], code >> 4 & 7
    count = max(width, 1) * pick([0, 1, 3]) if code & ARRAY else width
    return pick(values) if code < STRING else [pick(values) for _ in range(count)]


def odd_site(pick):
    arguments = tuple((pick(TEXTS), pick(CODES)) for _ in range(pick([0, 1, 2, 65])))
    texts = {name: pick(TEXTS) for name in ("format", "file", "function")}
    line = pick(EXTREMES["I"])
    return Site(arguments=arguments, line=line, level=pick(LEVELS), kind=pick(KINDS), **texts)


def odd_group(site, pick):
    device = pick([-1, 0, 2**31 - 1])
    lanes = [0] if device < 0 else pick([[0], [31], [0, 5, 31]])
    rows = {lane: [odd_value(code, pick) for _, code in site.arguments] for lane in lanes}
    place = {name: (pick(EXTREMES["I"]),) * 3 for name in ("block", "grid_size")}
    place |= {name: pick([0, 65535]) for name in ("sm", "warp")}
    place |= {"time": pick(EXTREMES["q"]) - EPOCH, "block_size": (pick([1, 65535]),) * 3}
    return Group(site, rows, device=device, rank=pick([0, -1]), launch=pick([0, 1, 2]), **place)


def test_every_output_copes():
    for seed in range(8):
        pick = random.Random(seed).choice
        sites = [odd_site(pick) for _ in range(12)]
        logs = [save([odd_group(pick(sites), pick) for _ in range(60)], name) for name in "ab"]
        for options in OUTPUTS:
            done = dump(*options, *logs, status=int("--diff" in options))
            if "trace" in options:
                strict_json(done.stdout.decode())
