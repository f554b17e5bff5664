import fcntl
import gc
import html
import json
import math
import random
import subprocess
import sys
import warnings
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import gpulog

DUMP = [sys.executable, "-c", "from gpulog._programs import dump; dump()"]


def read_quietly(path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gpulog.GpulogWarning)
        return gpulog.read(path, **options)


def count(log):
    return sum(map(len, log.values()))


def same(column_value, exported):
    """JSON spells pointers and values that are not finite as strings."""
    if isinstance(exported, list):
        return len(column_value) == len(exported) and all(map(same, column_value, exported))
    if isinstance(column_value, float):
        return math.isnan(column_value) if exported == "NaN" else column_value == float(exported)
    if isinstance(column_value, str):
        return column_value.replace("\\xc3", "\ufffd") == exported
    return column_value == (int(exported, 16) if isinstance(exported, str) else exported)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_value_equals_the_viewers_export(write_log, seed):
    path = write_log("random", seed)
    exported = defaultdict(list)
    for line in subprocess.check_output([*DUMP, "--format", "jsonl", path]).splitlines():
        record = json.loads(line)
        exported[record["line"]].append(record)
    log = gpulog.read(path, messages=True, coordinates=True)
    assert len(log) == len(exported) == 40
    for site, table in log.items():
        table.validate(full=True)
        for row, record in zip(table.to_pylist(), exported[site.line], strict=True):
            assert (site.level, site.file) == (record["level"], record["file"])
            for name in ("time_ns", "rank", "device", "launch", "sm", "warp", "message"):
                assert same(row[name], record[name])
            for place in ("block", "thread"):
                assert [row[f"{place}_{axis}"] for axis in "xyz"] == record[place]
            (x, y, z), (block_x, block_y, block_z) = record["thread"], record["block"]
            assert row["thread"] == x + 8 * y + 64 * z
            assert row["block"] == block_x + 8 * block_y + 24 * block_z
            assert same([row[name] for name in site.names], record["args"])


def test_kernels_marks_and_templates_equal_the_viewers_export(write_log):
    path = write_log("labelled", 1)
    exported = defaultdict(list)
    for line in subprocess.check_output([*DUMP, "--format", "jsonl", path]).splitlines():
        record = json.loads(line)
        exported[record["line"]].append(record)
    log = gpulog.read(path)
    assert {site.template_arguments for site in log} == {"", "float, 64"}
    for site, table in log.items():
        table.validate(full=True)
        assert table.to_pandas().shape == table.shape
        marks = table.column_names[table.column_names.index("kernel") + 1 :]
        for row, record in zip(table.to_pylist(), exported[site.line], strict=True):
            assert row["kernel"] == record["kernel"]
            found = {n: row[n] for n in marks if n not in site.names and row[n] is not None}
            assert found == record["marks"]


def test_the_page_is_the_viewers_in_a_file_and_in_a_frame(write_log, tmp_path, monkeypatch):
    path = write_log("labelled", 1)
    monkeypatch.chdir(tmp_path)
    log = gpulog.read(path.name)
    monkeypatch.chdir("/")
    page = subprocess.check_output([*DUMP, "--format", "html", path])
    log.to_html(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_bytes() == page
    assert html.unescape(log._repr_html_().split('srcdoc="')[1].split('"')[0]) == page.decode()
    with pytest.raises(ValueError, match="the log itself"):
        log.to_html(path)
    path.unlink()
    with pytest.raises(gpulog.Error, match="not a file"):
        log.to_html(tmp_path / "page.html")
    assert log._repr_html_() is None


def test_a_span_and_the_function_that_it_is_named_like_can_both_be_had(write_log):
    log = gpulog.read(write_log("span", 900))
    assert log["rms"]["arg1"].to_pylist() == [7]
    assert log["span rms"]["arg1"].to_pylist() == [900]
    assert "span rms at " in repr(log)


def test_pandas_and_polars_take_every_type(write_log):
    pytest.importorskip("pandas")
    pl = pytest.importorskip("polars")
    for table in gpulog.read(write_log("labelled", 1)).values():
        assert table.to_pandas().shape == pl.from_arrow(table).shape == table.shape


def test_columns_have_the_arguments_types_and_outlive_the_reader(write_log):
    table = gpulog.read(write_log("benchmark", 2))["bench.cu:12"]
    gc.collect()
    assert table.select(["i", "step", "x"]).schema.types == [pa.int32(), pa.int32(), pa.float32()]
    threads = pc.add(pc.multiply(table["block"], 256), table["thread"])
    assert pc.all(pc.equal(table["i"], threads)).as_py()
    assert pc.count_distinct(table["i"]).as_py() == len(table) / 2 == 1 << 20
    assert pc.mean(table["x"]).as_py() == pytest.approx(50.5, abs=0.1)


def test_batches_are_bounded_and_can_be_left_early(write_log):
    path = write_log("benchmark", 3)
    assert [len(batch) for _, batch in gpulog.read_batches(path)] == [1 << 20] * 3
    batches = gpulog.read_batches(path)
    _, first = next(batches)
    batches.close()
    assert max(first["step"].to_pylist()) == 2


def test_a_site_is_found_by_place_function_or_format(write_log):
    log = gpulog.read(write_log("benchmark", 1))
    (site,) = log
    for key in (site, "bench.cu:12", " bench.cu ", "kernel", "i=%d step=%d x=%f", "x"):
        assert len(log[key]) == 1 << 20
    with pytest.raises(KeyError, match=r"matches 0 sites, among: bench.cu:12 in kernel \(i: int32"):
        log["bench.cu:13"]
    with pytest.raises(KeyError, match="matches 40 sites"):
        gpulog.read(write_log("random", 1))["src/random.cu"]


def test_strings_may_be_null_empty_or_not_utf8(write_log):
    table = read_quietly(write_log("awkward", 1))["strings"]
    table.validate(full=True)
    assert table["text"].to_pylist() == [
        "café",
        None,
        "",
        r"\xff\xc0\x80\xed\xa0\x80\xe2\x82",
        "long",
    ]


def test_clashing_and_missing_names_stay_apart(write_log):
    log = read_quietly(write_log("awkward", 1))
    (row,) = log["names"].to_pylist()
    assert list(row.items())[-4:] == [
        ("block_1", -(2**63)),
        ("n", 2**64 - 1),
        ("N_3", 3),
        ("arg4", 4),
    ]
    assert "\x1b" not in repr(log)


def test_a_host_record_has_its_threads_number(write_log):
    (row,) = read_quietly(write_log("awkward", 1))["main"].to_pylist()
    assert (row["device"], row["block"], row["thread"]) == (-1, 0, 5)


def test_losses_reports_and_cuts_are_never_silent(write_log):
    path = write_log("awkward", 1234)
    with pytest.warns(gpulog.GpulogWarning, match="(?s)cut short.*lost 1234 records.*illegal"):
        log = gpulog.read(path)
    assert log.lost == 1234
    assert [(n.kind, n.count) for n in log.notices] == [("cut", 1), ("loss", 1234), ("report", 0)]
    with pytest.raises(gpulog.IncompleteLogError, match="lost 1234"):
        gpulog.read(path, strict=True)
    with pytest.warns(gpulog.GpulogWarning) as caught:
        list(gpulog.read_batches(path))
    assert len(caught) == 3


def test_a_loss_that_was_not_counted_fails_a_strict_read(write_log):
    assert len(read_quietly(write_log("report", 0), strict=True).notices) == 1
    with pytest.raises(gpulog.IncompleteLogError, match="unknown number"):
        gpulog.read(write_log("report", 1), strict=True)


def test_records_skipped_on_purpose_give_no_warning(write_log):
    path = write_log("skipped", 3)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        log = gpulog.read(path, strict=True)
        assert len(list(gpulog.read_batches(path))) == 1
    assert [(notice.kind, notice.count) for notice in log.notices] == [("skipped", 3)]


def test_one_of_a_thing_is_singular(write_log):
    heading, site, _ = repr(gpulog.read(write_log("skipped", 3))).splitlines()
    assert heading == "gpulog.Log of 1 site"
    assert site.endswith(", 1 record")


def test_the_version_is_the_viewers():
    said = subprocess.check_output([*DUMP, "--version"], text=True)
    assert said == f"gpulog-dump {gpulog.__version__}\n"


def test_a_cut_log_points_to_the_rescued_file(write_log):
    path = write_log("losses", 20)
    rescued = write_log("skipped", 1).rename(f"{path}.rescued")
    assert "rescued" not in {notice.kind for notice in read_quietly(path).notices}
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.warns(gpulog.GpulogWarning, match=r"last records are in .*\.gpulog\.rescued"):
        assert gpulog.read(path).notices[-1].kind == "rescued"
    rescued.unlink()
    assert read_quietly(path).notices[-1].kind == "damage"


def test_damage_costs_only_its_chunk(write_log):
    path = write_log("random", 1)
    sound = path.read_bytes()
    total = count(gpulog.read(path))
    choose = random.Random(1)
    for _ in range(20):
        damaged = bytearray(sound)
        damaged[choose.randrange(200, len(sound) - 100)] ^= 0x40
        path.write_bytes(damaged)
        with pytest.warns(gpulog.GpulogWarning, match="damaged"):
            assert total - 320 <= count(gpulog.read(path)) < total


def test_a_log_cut_short_differs_from_one_still_being_written(write_log):
    path = write_log("random", 1)
    path.write_bytes(path.read_bytes()[:100_000])
    cut = read_quietly(path)
    with path.open("ab") as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        growing = read_quietly(path)
    assert [notice.kind for notice in cut.notices + growing.notices] == ["damage", "growing"]
    assert count(cut) == count(growing) > 0


def test_what_is_no_log_is_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("i=1 step=2\n" * 50)
    with pytest.raises(gpulog.Error, match=r"notes\.txt: .*not a gpulog"):
        gpulog.read(tmp_path / "notes.txt")
    (tmp_path / "zero").touch()
    with pytest.raises(gpulog.Error, match="zero: is empty"):
        gpulog.read(tmp_path / "zero")
    with pytest.raises(FileNotFoundError, match="absent"):
        gpulog.read(tmp_path / "absent")
    with pytest.raises(IsADirectoryError):
        gpulog.read(tmp_path)
    with pytest.raises(ValueError, match="null"):
        gpulog.read(f"{tmp_path}/notes.txt\0.gpulog")


def test_reading_loads_no_cuda(write_log):
    script = "import gpulog, sys; gpulog.read(sys.argv[1]); print(open('/proc/self/maps').read())"
    maps = subprocess.check_output(
        [sys.executable, "-c", script, write_log("random", 1)], text=True
    )
    assert "libgpulog_python_helper" in maps
    assert "libgpulog.so" not in maps
    assert "libcuda" not in maps
