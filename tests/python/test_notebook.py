"""examples/diverging.ipynb in a Jupyter kernel. test_summaries_gpu.py runs its kernels too."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

NOTEBOOK = Path(__file__).parents[2] / "examples/diverging.ipynb"
nbclient, nbformat = map(pytest.importorskip, ("nbclient", "nbformat"))


def execute(cells, folder):
    notebook = nbformat.read(NOTEBOOK, 4)
    notebook.cells = cells(notebook.cells)
    client = nbclient.NotebookClient(
        notebook, timeout=200, resources={"metadata": {"path": folder}}
    )
    client.km = client.create_kernel_manager()
    client.km.transport, client.km.ip = "ipc", os.path.join(folder, "kernel")
    return client.execute(cleanup_kc=True)


def printed(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return "".join(output.get("text", "") for output in outputs)


def check_the_page(notebook):
    page = notebook.cells[-1].outputs[0].data["text/html"]
    assert page.startswith("<iframe ")
    assert page.count("<") == 2
    assert "softmax" in page


def training_log():
    """What the kernels log, but for 4 steps and 2 rows, with an overflow planted."""
    from spec_writer import FLOAT64, UINT32, Group, Site, log_of

    def printed_by(kernel, name, values, **place):
        arguments = (*[("", UINT32)] * 4, (name, FLOAT64))
        text = f"pid (%u, %u, %u) idx (%2u) {name}: %f\n"
        site = Site(text, arguments, file="", function="", line=0, kind="print")
        lanes = {i: (place["block"][0], 0, 0, i, float(value)) for i, value in enumerate(values)}
        return Group(site, lanes, kernel=kernel, **place)

    groups = []
    for step, row in np.ndindex(4, 2):
        logits = np.linspace(-1, 1, 32, dtype=np.float32)
        logits[26] += 100 * (step + row > 2)
        with np.errstate(all="ignore"):
            p = np.exp(logits) / np.exp(logits).sum()
        place = {"block": (row, 0, 0), "marks": {"step": step}, "time": step}
        groups += [
            printed_by("rms_norm", "h", np.ones(32), launch=2 * step + 1, **place),
            printed_by("softmax", "logit", logits, launch=2 * step + 2, **place),
            printed_by("softmax", "p", p, launch=2 * step + 2, **place),
        ]
    return log_of(groups)


def layers_log():
    from spec_writer import log_of
    from summary_logs import SUMMARY, summary

    sites = {name: replace(SUMMARY, line=len(name)) for name in ("norm", "linear", "softmax")}
    return log_of(
        [
            summary(name, nans=int(at >= 8), site=site, marks={"step": at // 3}, time=at)
            for at, (name, site) in enumerate([*sites.items()] * 4)
        ]
    )


def test_the_part_that_needs_no_gpu_finds_the_element_and_shows_the_page(tmp_path):
    (tmp_path / "diverging.gpulog").write_bytes(training_log())
    (tmp_path / "layers.gpulog").write_bytes(layers_log())
    notebook = execute(
        lambda cells: [cell for cell in cells if "gpu" not in cell.metadata.get("tags", ())],
        tmp_path,
    )
    assert printed(notebook).splitlines() == [
        "first in the layer softmax, at step 2",
        "first in p, at step 2, in the kernel softmax",
        "row 1, column 26: the logit is 100.7",
    ]
    check_the_page(notebook)


def test_each_real_cell_is_capped(plugin_path, tmp_path):
    cell = f"""import ctypes, gpulog
with gpulog.capture(devices="none", pattern="{{message}}"):
    ctypes.CDLL({str(plugin_path)!r}).count(200_000)"""
    notebook = execute(lambda _: [nbformat.v4.new_code_cell(cell) for _ in range(2)], tmp_path)
    lines = [line[:26] for line in printed(notebook).splitlines()]
    assert lines == [*(f"i={i}" for i in range(1000)), "gpulog: 199,000 more lines"] * 2
