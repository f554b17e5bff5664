"""Python's names for values, kernels and logs are the viewer's."""

import ctypes
import random
import subprocess
from pathlib import Path

import pyarrow.parquet
import pytest
from harness import STEP, records, save
from names import TRITON, random_site
from spec_writer import FLOAT32, FLOAT64, INT32, STRING, Group, Site

import gpulog

LOSS = Site("loss=%f", (("l", FLOAT32),), line=20)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_viewers_names_are_columns():
    rng = random.Random(1)
    for _ in range(100):
        site = random_site(rng)
        values = tuple(range(len(site.arguments)))
        named = records(save([Group(site, {0: values})]))[0]["values"]
        ((own, table),) = gpulog.read("log").items()
        (row,) = table.to_pylist()
        assert own.value_names == tuple(named)
        assert tuple(row[name] for name in own.names) == values
        # A column that has always had a name keeps it.
        kept = {name: row[name] for name in own.names}
        assert {name: row[name] for name in named} == {n: kept.get(n, v) for n, v in named.items()}


def test_a_captured_record_has_both_names(tmp_path):
    if not list((Path(gpulog.__file__).parent / "lib").glob("libgpulog.so*")):
        pytest.skip("this package only reads logs")
    source = '#include <gpulog/gpulog.cuh>\nextern "C" void f(int l) { gpulog("loss=%d", l); }'
    command = ["c++", "-std=c++17", "-shared", "-fPIC", "-xc++", "-", "-o", "plugin.so"]
    flags = [f"-I{gpulog.include_dir()}", *gpulog.link_flags()]
    subprocess.run([*command, *flags], input=source, text=True, check=True)
    plugin, captured = ctypes.PyDLL(tmp_path / "plugin.so"), []
    with gpulog.capture(captured, devices="none"):
        plugin.f(7)
    assert (captured[0]["loss"], captured[0]["l"]) == (7, 7)


def test_batches_and_parquet_have_both_names():
    save([Group(LOSS, {0: (-7.5,)}), Group(TRITON, {0: (3, 1, 0, 4, 5, 0.5)})])
    assert gpulog.read("log")["loss"]["loss"].to_pylist() == [-7.5]
    folders = gpulog.to_parquet("log", "export").values()
    exported = [pyarrow.parquet.read_table(folder) for folder in folders]
    for loss, tile in (exported, [batch for _, batch in gpulog.read_batches("log")]):
        assert {"loss": -7.5, "l": -7.5}.items() <= loss.to_pylist()[0].items()
        assert {"pid": 3, "arg1": 3, "idx[1]": 5, "sums": 0.5}.items() <= tile.to_pylist()[
            0
        ].items()


def test_a_list_or_a_glob_of_logs_is_one_log():
    for rank in (0, 2, 10):
        save([Group(LOSS, {0: (rank,)}, rank=rank)], f"run.rank{rank}.gpulog")
    assert gpulog.read("run.rank*.gpulog")["loss"]["rank"].to_pylist() == [0, 2, 10]
    log = gpulog.read(["run.rank2.gpulog", "run.rank0.gpulog", "./run.rank2.gpulog"])
    assert log["loss"]["rank"].to_pylist() == [2, 0]
    assert "&quot;records&quot;:2" in log._repr_html_()
    assert len(gpulog.read(save([Group(LOSS, {0: (1,)})], "odd[1].gpulog"))) == 1
    with pytest.raises(FileNotFoundError, match="nothing"):
        gpulog.read("nothing*.gpulog")
    with pytest.raises(ValueError, match="no logs"):
        gpulog.read([])


def test_a_kernel_gives_its_records_from_all_sites():
    groups = [Group(LOSS, {0: (1,)}, time=2, kernel="ns::attn<float, 64>")]
    groups += [
        Group(STEP, {0: (n, 0)}, time=n, kernel=k) for n, k in ((1, groups[0].kernel), (3, "mlp"))
    ]
    log = gpulog.read(save(groups))
    rows = log["attn"].select(["site", "i", "loss"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [("a.cu:10", 1, None), ("a.cu:20", None, 1)]
    assert log["mlp"]["i"].to_pylist() == [3]
    assert "att" not in log


def test_a_whole_log_is_one_frame_in_the_order_of_time():
    pytest.importorskip("pandas")
    kinds = ((FLOAT32, 0.5), (FLOAT64, 0.1), (INT32, 7), (STRING, "seven"))
    sites = [Site("%s", (("xxyy"[i], code),), line=i) for i, (code, _) in enumerate(kinds)]
    groups = [Group(site, {0: (kinds[i][1],)}, time=-i) for i, site in enumerate(sites)]
    frame = gpulog.read(save(groups)).to_pandas()
    assert list(frame["site"]) == ["a.cu:3", "a.cu:2", "a.cu:1", "a.cu:0"]
    assert list(frame["x"][2:]) == [0.1, 0.5]
    assert (frame["y (large_string)"][0], frame["y (int32)"][1]) == ("seven", 7)
    assert gpulog.read(save([])).to_pandas().empty


def test_sites_with_the_same_types_keep_their_own_rows_kernels_and_marks():
    rng = random.Random(2)
    sites = [Site("%d", (("v", rng.choice([INT32, FLOAT32])),), line=n) for n in range(60)]
    groups, expected = [], {}
    for value in range(3000):
        site = rng.choice(sites[: 1 + value // 20])
        kernel = f"k{site.line % 5 + rng.randrange(2)}"
        marks = {"step": value} if site.line % 3 == 0 and value % 2 else {}
        groups.append(Group(site, {0: (value,)}, kernel=kernel, marks=marks))
        expected.setdefault(site.line, []).append((value, kernel, marks.get("step")))
    log = gpulog.read(save(groups))
    assert [site.line for site in log] == list(expected)
    for site, table in log.items():
        rows = expected[site.line]
        assert [(row["v"], row["kernel"], row.get("step")) for row in table.to_pylist()] == rows
        assert ("step" in table.column_names) == any(step for *_, step in rows)
        assert set(table["kernel"].chunk(0).dictionary.to_pylist()) == {row[1] for row in rows}
