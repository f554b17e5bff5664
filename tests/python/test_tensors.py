"""log.tensors, and gpulog-dump --tensor beside it and beside NumPy."""

import io
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from harness import dump, save
from spec_writer import FLOAT64, INT32, INT64, UINT32, UINT64
from summary_logs import training
from tensors import print_site, printed, tiles

import gpulog

TYPES = {
    "int32": ("%i", INT32),
    "uint32": ("%u", UINT32),
    "int64": ("%lli", INT64),
    "uint64": ("%llu", UINT64),
    "float64": ("%f", FLOAT64),
}
SHAPES = [(), (1,), (4,), (64,), (2048,), (4, 16), (64, 32), (2, 1, 8), (4, 16, 16), (2, 2, 2, 32)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def random_tile(rng, shape, dtype):
    if dtype != "float64":
        limits = np.iinfo(dtype)
        shift = int(rng.integers(limits.bits))
        return rng.integers(limits.min >> shift, limits.max >> shift, shape, dtype, endpoint=True)
    tile = rng.uniform(rng.choice([-1, 0.1]), 1, shape)
    tile = np.round(tile * 10.0 ** rng.choice([0, 0, 1, 3, 8, 9]), rng.choice([0, 1, 3, 12]))
    tile = tile * 10.0 ** rng.choice([0, 0, 0, -4, -7, -101, 120])
    odd = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], shape)
    return np.where(rng.random(shape) < rng.choice([0, 0, 0.1, 1]), odd, tile)


def warps_printing(steps, pid):
    """Two warps' groups. Where a tile is small, several threads hold each element."""
    site = print_site(" x: ", steps[0].ndim, *TYPES[steps[0].dtype.name])
    warps = [[], []]
    for tile in steps:
        elements = [(*index, tile[index].item()) for index in np.ndindex(tile.shape)]
        elements *= max(1, 64 // tile.size)
        for number in range(len(elements) // 32):
            lanes = elements[number * 32 :][:32]
            warps[number % 2].append(printed(lanes, site, pid, block=pid, warp=number % 2))
    return warps


def interleaved(warps, seed):
    turns = [iter(warp) for warp in warps]
    turns = [turn for turn, warp in zip(turns, warps, strict=True) for _ in warp]
    random.Random(seed).shuffle(turns)
    return [next(turn) for turn in turns]


@pytest.mark.parametrize("seed", range(4))
def test_tiles_come_back_and_print_as_in_numpy(seed):
    rng = np.random.default_rng(seed)
    programs = {}
    for number in range(60):
        shape = SHAPES[number % len(SHAPES)]
        dtype = rng.choice([*TYPES, *["float64"] * 8])
        steps = [np.asarray(random_tile(rng, shape, dtype)) for _ in range(rng.integers(1, 4))]
        programs[number // 8, number % 8, 0] = steps
    warps = [warp for pid, steps in programs.items() for warp in warps_printing(steps, pid)]
    log = save(interleaved(warps, seed))
    found = gpulog.read(log).tensors("x")
    assert list(found) == [(1, pid) for pid in programs]
    for pid, steps in programs.items():
        for actual, tile in zip(found[1, pid], steps, strict=True):
            assert not actual.mask.any()
            np.testing.assert_array_equal(actual.data, tile, strict=True)
    expected = [np.array2string(tile) for steps in programs.values() for tile in steps]
    for memory in ("96M", "64K"):
        out = "\n" + dump("--tensor=x", "--sort-memory", memory, log).out
        assert [part.split("\n", 1)[1].strip() for part in out.split("\nx: ")[1:]] == expected


@pytest.mark.parametrize("seed", range(4))
def test_python_and_the_viewer_leave_the_same_holes(seed):
    rng = random.Random(seed)
    groups = [
        printed([(rng.randrange(13), rng.randrange(2)) for _ in range(2)], warp=rng.randrange(2))
        for _ in range(40)
    ]
    log = save(groups)
    found = gpulog.read(log).tensors("x")[1, (0, 0, 0)]
    shown = [text.strip("[]").split() for _, text in tiles(log)]
    assert shown == [[str(value) for value in tile] for tile in found]


def test_a_choice_is_asked_for_only_where_there_is_one():
    sites = [print_site(f" two: (operand {operand}) ") for operand in (0, 1)]
    groups = [printed([(0, 10 * n + d)], s, device=d) for n, s in enumerate(sites) for d in (0, 1)]
    log = gpulog.read(save([*groups, printed([(0, 5)], rank=2)]))
    assert log.tensors(" x: ")[1, (0, 0, 0)][0].tolist() == [5]
    assert log.tensors("two", operand=1, device=1)[1, (0, 0, 0)][0].tolist() == [11]
    with pytest.raises(ValueError, match=r"operand= as one of \[0, 1\]"):
        log.tensors("two")
    with pytest.raises(ValueError, match=r"device= as one of \[0, 1\]"):
        log.tensors("two", operand=0, device=2)
    with pytest.raises(KeyError, match="the log has 'two', 'x'"):
        log.tensors("y")


def test_holes_cannot_take_all_memory():
    for groups in ([printed([(2**32 - 1, 1)])], [printed([(2**24 - 1, 1)])] * 5):
        with pytest.raises(gpulog.Error, match="missing elements"):
            gpulog.read(save(groups)).tensors("x")


def test_slices_and_numpy_files_agree_with_numpy():
    rng, whole = random.Random(1), np.arange(2 * 4 * 8 * 2.0).reshape(2, 4, 8, 2)
    log = save([group for warp in warps_printing(list(whole), (0, 0, 0)) for group in warp])
    read, tried = gpulog.read(log), 0
    while tried < 60:
        bounds = [None, *range(-9, 10)]
        parts = [
            rng.choice(
                [
                    rng.randrange(-n, n),
                    slice(*rng.choices(bounds, k=2), rng.choice([None, 2, -1, -3])),
                ]
            )
            for n in whole.shape[1 : rng.randint(2, 4)]
        ]
        if (expected := whole[(slice(None), *parts)]).size:
            words = [f"{p.start}:{p.stop}:{p.step}" if isinstance(p, slice) else p for p in parts]
            name = f"x[{', '.join(map(str, words))}]".replace("None", "")
            data = dump("--tensor", name, "--format=npy", log).stdout
            np.testing.assert_array_equal(np.load(io.BytesIO(data)), expected, strict=True)
            np.testing.assert_array_equal(read.tensors(name)[1, (0, 0, 0)], expected)
            tried += 1
    with pytest.raises(ValueError, match="outside axis 0"):
        read.tensors("x[4]")


def test_floats_come_back_from_their_bits():
    every = np.arange(1 << 16, dtype=np.uint32)
    wide = np.random.default_rng(1).integers(0, 1 << 64, 1024, np.uint64)
    e4m3 = [(8 + i % 8 if i > 7 else 2 * i) * 2.0 ** (i // 8 - 10) for i in range(127)] + [np.nan]
    cases = {
        "fp8e4nv": (every[:256], np.array(e4m3 + [-x for x in e4m3])),
        "fp8e5": (every[:256], (every[:256] << 8).astype("u2").view("f2")),
        "fp16": (every, every.astype("u2").view("f2")),
        "bf16": (every, (every << 16).view("f4")),
        "fp32": (wide.view("u4"), wide.view("f4")),
        "fp64": (wide, wide.view("f8")),
    }
    for dtype, (bits, expected) in cases.items():
        log = gpulog.read(save([g for warp in warps_printing([bits], (0, 0, 0)) for g in warp]))
        np.testing.assert_array_equal(log.tensors("x", dtype=dtype)[1, (0, 0, 0)][0].data, expected)
    with pytest.raises(ValueError, match="'fp9' is not"):
        log.tensors("x", dtype="fp9")


def test_a_log_keeps_its_tiles_whatever_becomes_of_its_files():
    paths = [save([printed([(0, n), (3, 1)], launch=n)], f"log{n}") for n in (1, 2)]
    log = pickle.loads(pickle.dumps(gpulog.read(paths)))
    save([printed([(0, 9)])], paths[0])
    Path(paths[1]).unlink()
    found = [tile for (tile,) in log.tensors("x").values()]
    assert [tile.tolist() for tile in found] == [[1, None, None, 1], [2, None, None, 1]]
    found[0][1] = 5
    assert found[0].sum() == 7


def test_summaries_have_the_steps_that_the_viewer_counts():
    steps = gpulog.read(save(list(training(steps=3))))["rms"]["step"].to_pylist()
    assert steps == [0] * 18 + [1] * 18 + [2] * 18
