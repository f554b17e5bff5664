"""Summaries of tensors, as gpulog_tensor writes them."""

import math

from spec_writer import FLOAT64, INT64, STRING, UINT64, Group, Site, array

SUMMARY = Site(
    "%s: %s%d min=%g max=%g mean=%g rms=%g nans=%u infs=%u neg_infs=%u first_nan=%d",
    (
        *(("name", STRING), ("dtype", STRING), ("shape", array(INT64))),
        *((name, FLOAT64) for name in ("min", "max", "mean", "rms")),
        *((name, UINT64) for name in ("nans", "infs", "neg_infs")),
        ("first_nan", array(INT64)),
    ),
    file="model.py",
    function="gpulog_tensor",
)


def summary(name, rms=1.0, nans=0, infs=0, neg_infs=0, site=SUMMARY, **place):
    values = (
        name,
        "float16",
        [8, 64],
        -rms,
        rms,
        0.0,
        rms,
        nans,
        infs,
        neg_infs,
        [0, 0][: 2 * nans],
    )
    return Group(site, {0: values}, **place)


def hollow(name, infs=0):
    """It has no finite element."""
    values = (name, "float16", [infs], *[math.nan] * 4, 0, infs, 0, [])
    return Group(SUMMARY, {0: values})


def training(steps=40, layers=8, marked=False, rank=0, bad_step=37):
    """The middle layer grows for ten steps, and then overflows. A mask has -inf throughout."""
    for step in range(steps):
        place = {"marks": {"step": 100 + step} if marked else {}, "rank": rank, "time": step}
        yield summary("input", **place)
        yield summary("mask", neg_infs=9, **place)
        for layer in range(layers):
            after = layer - layers // 2
            rms = (1 + layer) * 2.0 ** min(max(step - bad_step + 10, 0) * (after >= 0), 10)
            is_bad = step > bad_step or (step == bad_step and after >= 0)
            starts = step == bad_step and not after
            yield summary(f"h.{layer}", rms, int(is_bad and not starts), int(starts), **place)
        for layer in reversed(range(layers)):
            yield summary(f"h.{layer}.grad", 1e-4, int(step >= bad_step), **place)
