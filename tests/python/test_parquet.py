import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import gpulog

PROGRAM = [
    sys.executable,
    "-c",
    "from gpulog._programs import parquet; raise SystemExit(parquet())",
]


def export(*arguments):
    result = subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, check=False)
    print(f"status {result.returncode}\n{result.stderr}")  # shown whole if the test fails
    return result


def test_every_type_comes_back_unchanged(write_log, tmp_path):
    path = write_log("random", 1)
    folders = gpulog.to_parquet(path, tmp_path / "out")
    log = gpulog.read(path)
    assert folders.keys() == log.keys()
    for site, folder in folders.items():
        back = pq.read_table(folder).drop_columns("log")
        assert back.schema.types == log[site].schema.types
        assert repr(back.to_pylist()) == repr(log[site].to_pylist())


def test_duckdb_queries_several_logs_at_once(write_log, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    logs = [write_log("benchmark", steps) for steps in (1, 2)]
    assert export(*logs, "-o", tmp_path / "out").returncode == 0
    # The default connection would keep its threads until the interpreter exits.
    with duckdb.connect() as database:
        rows = database.sql(
            f"select log, max(step), count(*) from '{tmp_path}/out/bench.cu-12-*/*.parquet' "
            "group by log order by log"
        ).fetchall()
    assert rows == [(str(logs[0]), 0, 1 << 20), (str(logs[1]), 1, 2 << 20)]


def test_a_log_that_is_named_twice_is_exported_once(write_log, tmp_path):
    path = write_log("benchmark", 1)
    (tmp_path / "link").symlink_to(path)
    (folder,) = gpulog.to_parquet([path, tmp_path / "link", path], tmp_path / "out").values()
    assert pq.read_table(folder).num_rows == 1 << 20


def test_losses_are_exported_and_names_cannot_leave_the_folder(write_log, tmp_path):
    out = tmp_path / "out"
    with pytest.warns(gpulog.GpulogWarning):
        folders = gpulog.to_parquet(write_log("awkward", 7), out)
    assert all(folder.parent == out and folder.name[0].isalnum() for folder in folders.values())
    listed = pq.read_table(out / "sites.parquet")["folder"].to_pylist()
    assert listed == [folder.name for folder in folders.values()]
    losses = pq.read_table(out / "notices.parquet", filters=[("kind", "=", "loss")])
    assert losses["count"].to_pylist() == [7]


def test_a_folder_keeps_the_underscore_in_its_source_files_name(write_log, tmp_path):
    with pytest.warns(gpulog.GpulogWarning):
        folders = gpulog.to_parquet(write_log("awkward", 7), tmp_path / "out")
    (folder,) = (folder for site, folder in folders.items() if site.function == "names")
    assert folder.name.startswith("2J_up.cu-")


def test_an_earlier_export_is_left_alone(write_log, tmp_path):
    path = write_log("random", 1)
    gpulog.to_parquet(path, tmp_path / "out")
    result = export(path, "-o", tmp_path / "out")
    assert result.returncode == 2
    assert "is not empty" in result.stderr


@pytest.mark.parametrize("content", [None, "not a log\n" * 20])
def test_a_bad_log_leaves_no_half_export(write_log, tmp_path, content):
    bad = tmp_path / "bad"
    if content:
        bad.write_text(content)
    # Enough records that some are written before the bad log is reached.
    result = export(write_log("benchmark", 4), bad, "-o", tmp_path / "out")
    assert result.returncode == 2
    assert str(bad) in result.stderr
    assert not list(tmp_path.glob("out/*"))


def test_a_damaged_log_is_exported_with_status_3(write_log, tmp_path):
    path = write_log("random", 1)
    path.write_bytes(path.read_bytes()[:100_000])
    assert export(path, "-o", tmp_path / "out").returncode == 3
    assert pq.read_table(tmp_path / "out/notices.parquet")["kind"].to_pylist() == ["damage"]
    assert len(pq.read_table(tmp_path / "out/sites.parquet")) > 0


def test_a_rescued_file_is_pointed_out_unless_it_is_exported_too(write_log, tmp_path):
    path = write_log("random", 1)
    path.write_bytes(path.read_bytes()[:100_000])
    rescued = write_log("random", 2).rename(f"{path}.rescued")
    assert f"last records are in {rescued}" in export(path, "-o", tmp_path / "one").stderr
    both = export(path, rescued, "-o", tmp_path / "both")
    assert both.returncode == 3
    assert "last records are in" not in both.stderr


def test_every_file_of_a_site_has_a_column_for_every_mark(write_log, tmp_path, monkeypatch):
    monkeypatch.setattr(gpulog._parquet, "_HELD_BYTES", 20_000)
    path = write_log("labelled", 1)
    log = gpulog.read(path)
    for site, folder in gpulog.to_parquet(path, tmp_path / "export").items():
        assert len({tuple(pq.read_schema(file).names) for file in folder.iterdir()}) == 1
        labels = [name for name in log[site].column_names if name not in site.names]
        assert (
            pq.read_table(folder).select(labels).to_pylist() == log[site].select(labels).to_pylist()
        )
