"""gpulog.tensor and gpulog.watch on a real GPU."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from test_gpu import require

import gpulog

PROGRAMS = Path(gpulog.__file__).parent / "bin"
GPT2 = Path(__file__).with_name("gpt2_overflow.py")


@pytest.fixture
def torch():
    return require("torch")


def run(*command, fails=False, **environment):
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    print(done.stdout[-5000:], done.stderr[-5000:])
    assert bool(done.returncode) == fails
    return done.stdout


def findings(log):
    return run(PROGRAMS / "gpulog-dump", "--findings", log)


def test_each_type_matches_pytorch_on_a_side_stream(torch):
    types = "bool int8 uint8 int16 int32 int64 float8_e4m3fn float8_e5m2 half bfloat16 float double"
    with gpulog.capture(records := []), torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(20_000_000)
        source = torch.rand(70, 33, 129, device="cuda") * 100
        arrays = [source.to(getattr(torch, name)).permute(2, 0, 1)[1:] for name in types.split()]
        for x in arrays:
            gpulog.tensor(x, "x")
        gpulog.tensor(source[:0], "empty")
    empty = "empty: float32[0, 33, 129] min=nan max=nan mean=nan rms=nan nans=0"
    assert records.pop().message.startswith(empty)
    for record, x in zip(records, arrays, strict=True):
        assert (f"torch.{record['dtype']}", record.file) == (str(x.dtype), __file__)
        x = x.double()
        right = [x.min(), x.max(), x.mean(), x.square().mean().sqrt()]
        found = [record[name] for name in ("min", "max", "mean", "rms")]
        assert found == pytest.approx([number.item() for number in right], rel=1e-5)


def test_cupys_arrays_and_their_elements(tmp_path):
    cupy = require("cupy")
    x = cupy.arange(32, dtype=cupy.float32).reshape(4, 8)[::-1]
    with gpulog.capture(file=tmp_path / "log"), cupy.cuda.Stream():
        gpulog.tensor(x, "x", values=True)
    log = gpulog.read(tmp_path / "log", strict=True)
    assert log["rms"]["max"].to_pylist() == [31]
    ((tile,),) = log.tensors("x").values()
    assert tile.tolist() == x.tolist()


def test_a_graph_logs_at_each_replay_of_any_capture(torch):
    x = torch.zeros(1 << 20, device="cuda")
    with gpulog.capture("off"), torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        gpulog.tensor(x.add_(1), "x")
    with gpulog.capture(records := []):
        for step in range(3):
            gpulog.mark(step=step)
            graph.replay()
    assert [(record["step"], record["max"]) for record in records] == [(0, 1), (1, 2), (2, 3)]


ALONE = """
import time, torch, gpulog
x = torch.ones(3, device="cuda")
gpulog.mark(step=5)
with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
    gpulog.tensor(x, "early")
graph.replay()
time.sleep(1)
print("it has printed", flush=True)
with gpulog.capture("off"):
    gpulog.tensor(x, "hidden")
gpulog.mark(step=6)
gpulog.tensor(x, "late")
"""


@pytest.mark.parametrize("launcher", [(), (PROGRAMS / "gpulog-run",)], ids=["alone", "under_run"])
def test_with_no_capture_they_print(torch, launcher):
    figures = "float32[3] min=1 max=1 mean=1 rms=1 nans=0 infs=0 neg_infs=0 first_nan=[]"
    assert run(*launcher, sys.executable, "-c", ALONE).splitlines() == [
        f"[gpu0 block 0 thread 0 step=5] info <string>:6: early: {figures}",
        "it has printed",
        f"[gpu0 block 0 thread 0 step=6] info <string>:13: late: {figures}",
    ]


def test_each_rank_of_torchrun_has_its_log(torch, tmp_path):
    (script := tmp_path / "train.py").write_text(
        "import os, torch, gpulog\n"
        "gpulog.watch(model := torch.nn.Softmax(0))\n"
        "model(torch.ones(4, device='cuda') / (1 - int(os.environ['RANK'])))\n"
    )
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"
    run(*torchrun, "--master-addr=127.0.0.1", script, GPULOG_FILE=str(tmp_path / "run.gpulog"))
    told = run(PROGRAMS / "gpulog-dump", "--findings", *tmp_path.glob("run*.gpulog"))
    assert re.search(r"infinity: input at step 0\n  > rank 1 ", told)


@pytest.mark.parametrize("way", ["eager", "checkpointed", "graph", "compiled", "reduce-overhead"])
def test_one_line_and_one_command_name_the_step_and_the_layer(torch, tmp_path, way):
    require("transformers")
    layers = 2 if way in ("compiled", "reduce-overhead") else 12
    log = tmp_path / "run.gpulog"
    run(PROGRAMS / "gpulog-run", "--file", log, sys.executable, GPT2, way, str(layers))
    layer = f"transformer.h.{layers // 2}"
    told = findings(log)
    assert told.startswith(f"First tensor with an infinity: {layer}.mlp.c_fc at step 37\n")
    assert f"The last good one before it is {layer}.ln_2." in told
    assert run(PROGRAMS / "gpulog-dump", log).count(f" {layer}.grad: ") == 40


OVERFLOW = """import torch, gpulog
gpulog.watch()
for scale in (1, 300):
    x = torch.full((64, 256), scale, device="cuda").half()
    logits = (x * x) @ x.T
    print(torch.multinomial(logits.float().softmax(-1), 1).sum().item())
"""


def test_an_operation_is_named_though_a_later_one_faults(torch, tmp_path):
    (script := tmp_path / "overflow.py").write_text(OVERFLOW)
    run(sys.executable, script, fails=True, GPULOG_FILE=str(tmp_path / "run.gpulog"))
    assert "an infinity: mul at overflow.py:5\n" in findings(tmp_path / "run.gpulog")


def test_every_cell_of_the_notebook(torch, tmp_path):
    notebook = json.loads((Path(__file__).parents[2] / "examples/diverging.ipynb").read_text())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    (tmp_path / "cells.py").write_text("\n".join(cells))
    command = [PROGRAMS / "gpulog-run", sys.executable, "cells.py"]
    said = subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    assert re.search(r"first in the layer softmax, at step 3\d\n", said)
    assert re.search(r"first in p, at step 3\d, in the kernel softmax\n", said)
    assert float(re.search(r"the logit is (\S+)", said)[1]) > 88.7
    assert "gpulog:" not in said
