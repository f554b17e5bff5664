"""Checks the timeline of overlap.cu: check_overlap.py OVERLAP GPULOG_DUMP"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict

BLOCKS, TILES = 4, 8
TICK = 1.1  # microseconds: the coarsest GPU clock

program, dump = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    log = os.path.join(folder, "overlap.gpulog")
    subprocess.run([program], env={**os.environ, "GPULOG_FILE": log}, check=True)
    events = json.loads(subprocess.check_output([dump, "--format", "trace", log]))["traceEvents"]

spans = defaultdict(list)
for event in events:
    if event["ph"] == "X":
        who = event["args"]["block"][0], event["args"]["warp"], event["name"]
        spans[who].append((event["ts"], event["ts"] + event["dur"]))

overlaps = []
for block in range(BLOCKS):
    loads = sorted(spans[block, 0, "load"])
    counts = sorted(spans[block, 1, "count"])
    assert len(loads) == len(counts) == TILES, dict(spans)
    for load, count in zip(loads, counts, strict=True):
        assert load[1] <= count[0] + TICK, f"counted {count} before the load {load} had ended"
    for load, count in zip(loads[1:], counts, strict=False):
        shared = min(load[1], count[1]) - max(load[0], count[0])
        overlaps.append(shared / min(load[1] - load[0], count[1] - count[0]))

assert min(overlaps) > 0, overlaps
print(f"each load overlaps a count, by {sum(overlaps) / len(overlaps):.0%} of the shorter one")
