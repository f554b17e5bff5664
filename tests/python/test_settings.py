"""capture()'s keywords, and the log files that they name."""

import logging

import numpy as np
import pyarrow.parquet
import pytest
from test_capture import capture, messages

import gpulog
from gpulog._live._settings import Settings, as_text


@pytest.mark.parametrize("name", ["run.gpulog", "run[1]", "run-%h-%p-%r-100%%.gpulog"])
def test_append_false_starts_the_file_afresh(plugin, tmp_path, name):
    def run(limit, **options):
        with capture(file=tmp_path / name, **options):
            plugin.count(limit)
        (path,) = tmp_path.iterdir()
        return gpulog.read(path, strict=True)["count"]["i"].to_pylist()

    assert run(2, append=False) == [0, 1]
    assert run(1) == [0, 1, 0]
    assert run(3, append=False) == [0, 1, 2]


def test_append_false_leaves_what_is_not_its_own(plugin, run_script, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("keep me")
    with pytest.raises(gpulog.Error, match="not a gpulog log"), capture(file=notes, append=False):
        pass
    assert notes.read_text() == "keep me"
    name = str(tmp_path / "run.%r.gpulog")
    run_script(f"with gpulog.capture(file={name!r}, rank=1): plugin.count(2)")
    for _ in range(2):
        with capture(file=name, rank=2, append=False):
            plugin.count(1)
    assert [len(gpulog.read(path)["count"]) for path in sorted(tmp_path.glob("run.*"))] == [2, 1]


def test_append_false_spares_the_file_that_overrides_its_own(plugin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPULOG_FILE", str(tmp_path / "outer.gpulog"))

    def run(limit, **options):
        with capture(**options):
            plugin.count(limit)
        return gpulog.read("outer.gpulog")["count"]["i"].to_pylist()

    run(1)
    with pytest.warns(gpulog.GpulogWarning, match=r"cell.gpulog.* ignored.*outer.gpulog"):
        assert run(2, file="cell.gpulog", append=False) == [0, 0, 1]
    assert run(3, file="outer.gpulog", append=False) == [0, 1, 2]
    assert run(1, append=False) == [0]


def test_another_spelling_of_the_variables_file_is_not_overridden(plugin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to(tmp_path)
    monkeypatch.setenv("GPULOG_FILE", f" {tmp_path}/run.gpulog ")
    for _ in range(2):  # before the file exists, and after
        with capture(file="link/./run.gpulog", append=False):
            plugin.count(1)
    assert len(gpulog.read("run.gpulog")["count"]) == 1


def test_append_false_keeps_an_earlier_runs_log_apart_under_a_limit(plugin, run_script, tmp_path):
    path = tmp_path / "run.gpulog"
    run_script(f"with gpulog.capture(file={str(path)!r}, file_limit='1M'): plugin.count(2)")
    with capture(file=path, file_limit="1M", append=False):
        plugin.count(1)
    assert len(gpulog.read(path)["count"]) == 1
    assert len(gpulog.read(tmp_path / "previous-run.gpulog")["count"]) == 2


@pytest.mark.filterwarnings("ignore:.*each rank adds its number")
@pytest.mark.parametrize("name", ["run[1]{a,b}.gpulog", "run", "run-%r.gpulog", "%h-100%%.log"])
def test_reading_the_name_that_ranks_shared_names_their_files(plugin, tmp_path, name):
    for rank in (1, 2):
        with capture(file=tmp_path / name, rank=rank):
            plugin.count(1)
    with pytest.raises(FileNotFoundError, match="each rank") as caught:
        gpulog.read(tmp_path / name)
    assert [str(path) in str(caught.value) for path in tmp_path.iterdir()] == [True, True]


@pytest.mark.parametrize("name", ["run%", "%", "", "run.%x"])
def test_reading_a_missing_name_that_the_library_would_refuse(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError) as caught:
        gpulog.read(name)
    assert "each rank" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("thread", range(128), "0-127"),
        ("thread", range(4, -1, -2), "0,2,4"),
        ("thread", np.arange(128), "0-127"),
        ("thread", {7, *range(64, 128)}, "7,64-127"),
        ("block", range(2**31 - 1), "0-2147483646"),
        ("block", np.int64(3), "3"),
        ("block", (range(4), np.int32(1), "*"), "0-3:1:*"),
        ("block", [(1, 0, 0), 5], "1:0:0,5"),
        ("rank", np.int64(1), "1"),
        ("level", np.int64(30), "warn"),
        ("prefix", np.False_, "off"),
        ("file_limit", 1e9, "1000000000"),
        ("rate", 0.5, "1/2.000000s"),
        ("rate", np.float32(2.5), "3/1.200000s"),
    ],
)
def test_ordinary_values_are_taken(plugin, tmp_path, name, value, text):
    assert as_text(name, value).decode() == text
    others = {"timeout": np.float32(9.5), "ring": 1e6, "last": np.int64(3), "max_lines": 1e3}
    with capture(file=tmp_path / "run.%r.gpulog", **others, **{name: value}) as log:
        plugin.levels()
    assert log.stats.delivered == 2


def test_a_file_silences_the_text_and_reads_back(plugin, tmp_path, capsys):
    with capture(file=tmp_path / "run.gpulog"):
        plugin.count(100_000)
    table = gpulog.read(tmp_path / "run.gpulog", strict=True)["count"]
    assert table["i"].to_pylist() == list(range(100_000))
    assert capsys.readouterr().out == ""


def test_a_rotated_log_is_read_and_exported_once_with_its_parts(plugin, tmp_path):
    path = tmp_path / "run.gpulog"
    with capture(file=path, file_limit="64KiB") as log:
        for step in range(2000):
            log.mark(step=step)
            plugin.count(10)
            log.drain()
    files = sorted(tmp_path.iterdir())
    assert len(files) > 2
    log = gpulog.read(path)
    steps = log["count"]["step"].to_pylist()
    (notice,) = log.notices
    assert 0 < notice.count < 20_000
    assert steps == [number // 10 for number in range(notice.count, 20_000)]
    (folder,) = gpulog.to_parquet(files, tmp_path / "export").values()
    assert pyarrow.parquet.read_table(folder)["step"].to_pylist() == steps
    with capture(file=path, append=False):
        plugin.count(1)
    assert (list(tmp_path.glob("run.*")), len(gpulog.read(path)["count"])) == ([path], 1)


def test_rate_and_control(plugin, tmp_path):
    (tmp_path / "control").write_text("level=debug\n")
    records = []
    with capture(records, rate="3/min", control=tmp_path / "control") as log:
        plugin.count(10)
        plugin.levels()
    assert messages(records)[:4] == ["i=0", "i=1", "i=2", "fine"]
    assert log.stats.skipped == 7


def test_a_file_that_is_off_leaves_the_text_on(plugin, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("GPULOG_FILE", " Off")
    with pytest.warns(gpulog.GpulogWarning, match="ignored"), capture(file=tmp_path / "run.gpulog"):
        plugin.count(3)
    assert len(capsys.readouterr().out.splitlines()) == 3


@pytest.mark.parametrize("level", ["warn", " WARN ", "Warning", logging.WARNING])
def test_spellings_of_a_level(plugin, level):
    records = []
    with capture(records, level=level, ring=" 1.5 MiB"):
        plugin.levels()
    assert messages(records) == ["100% odd", "bad"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("level", "loud"),
        ("ring", "big"),
        ("timeout", -1),
        ("pattern", "{nothing}"),
        ("thread", "7-3"),
        ("thread", range(0)),
        ("block", 0.5),
        ("rank", 1.5),
        ("rate", float("nan")),
        ("to", "printer"),
        ("last", -1),
        ("max_lines", "many"),
        ("rate", "fast"),
        ("file_limit", 10),
        ("prefix", "maybe"),
        ("kernel", "k\0"),
        ("on_full", "block"),
        ("flush", object()),
    ],
)
def test_a_bad_setting_is_named_and_leaves_nothing_open(name, value):
    with pytest.raises(ValueError, match=f"(?i){name}"), capture(**{name: value}):
        pass
    with capture() as log:
        assert log.stats.delivered == 0


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        *((text, True) for text in ("64Mi", "64 mb", "1.5G", "1e6", "8192 bytes", ".5M", " ")),
        *((text, False) for text in ("64", "33G", "8192.000", "0x10000", "64iB", "1_000_000")),
    ],
)
def test_a_keyword_takes_what_its_variable_does(monkeypatch, text, valid):
    def complaint(**settings):
        try:
            with capture(**settings):
                return ""
        except ValueError as error:
            return str(error)

    of_keyword = complaint(ring=text)
    monkeypatch.setenv("GPULOG_RING", text)
    assert of_keyword == complaint().replace("GPULOG_RING", "ring")
    assert bool(of_keyword) != valid


def test_the_library_knows_each_keyword():
    blank = dict.fromkeys(Settings.__annotations__, " ")
    with capture(**{**blank, "devices": "none"}) as log:
        assert log.stats.delivered == 0
    with pytest.raises(TypeError, match="no setting 'rings': there are file, "):
        capture(rings=1)


def test_no_setting_goes_through_the_environment(run_script):
    result = run_script("""
import sys
sys.addaudithook(lambda event, what: event in ("os.putenv", "os.unsetenv") and print(what))
with gpulog.capture(kernel="k*", prefix=True, join=True, file_limit="1M", rate=1):
    plugin.count(1)""")
    assert result.stdout == "i=0\n"


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(gpulog.Error, match="absent"), capture(file=tmp_path / "absent/run.gpulog"):
        pass
