"""capture() with host records, which need no GPU. They come from a library that is built as an
extension would be, with the package's own flags."""

import contextlib
import io
import logging
import os
import pickle
import threading
import time
from pathlib import Path

import pytest

import gpulog
from gpulog import _native


def capture(to=None, **settings):
    return gpulog.capture(to, **{"devices": "none", "pattern": "{message}", **settings})


def messages(records):
    return [record.message for record in records]


def test_text_goes_to_sys_stdout_and_not_the_descriptor(plugin, capfd):
    with contextlib.redirect_stdout(io.StringIO()) as cell, capture(pattern="{line}: {message}"):
        plugin.say("café".encode())
        plugin.say(b"\xff\x1b")
    assert cell.getvalue() == "1: café\n1: \\xff\x1b\n"
    assert capfd.readouterr() == ("", "")


def test_a_terminal_gets_no_control_bytes(plugin):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    with contextlib.redirect_stderr(Terminal()) as terminal, capture("stderr"):
        plugin.say(b"\x1b[2J")
    assert terminal.getvalue() == "\\x1b[2J\n"


def test_long_text_arrives_whole(plugin, capsys):
    line = "€" * 1000
    with capture():
        for _ in range(100):
            plugin.say(line.encode())
    assert capsys.readouterr().out == f"{line}\n" * 100


def test_a_list_gets_typed_values(plugin, capsys):
    records = []
    with capture(records):
        plugin.every_type()
    (record,) = records
    assert record.args == (-1, 2**64 - 1, 0.5, None, (3, 4.5), [0.1, 2], [(1, 2), (3, 4.5)], [])
    assert record["pairs[1]"] == (3, 4.5)
    assert (record.file, record.function, record.device) == ("plugin.cpp", "every_type", -1)
    assert abs(record.time_ns - time.time_ns()) < 60e9
    assert capsys.readouterr().out == ""


def test_a_logger_gets_level_and_place(plugin, caplog):
    caplog.set_level(logging.WARNING, "kernels")
    with capture(logging.getLogger("kernels"), level="trace"):
        plugin.levels()
    assert [(r.levelname, r.getMessage(), r.filename, r.lineno) for r in caplog.records] == [
        ("WARNING", "100% odd", "plugin.cpp", 3),
        ("ERROR", "bad", "plugin.cpp", 3),
    ]
    assert caplog.records[0].gpulog.function == "levels"


def test_a_logger_at_debug_gets_debug_records(plugin, caplog):
    caplog.set_level(logging.DEBUG, "kernels")
    with capture(logging.getLogger("kernels")):
        plugin.levels()
    assert caplog.messages == ["fine", "100% odd", "bad"]


def test_a_backlog_is_delivered_without_a_drain_and_a_few_records_are_not(plugin):
    threads, begun = set(), threading.Event()

    def receive(record):
        threads.add(threading.current_thread())
        begun.set()

    with capture(receive):
        plugin.count(10)
        time.sleep(0.1)
    assert threads == {threading.current_thread()}
    begun.clear()
    with capture(receive):
        plugin.count(200_000)
        assert begun.wait(60)


class Cell(io.StringIO):
    def __init__(self, number):
        super().__init__()
        self.parent_header = {"msg_id": number}


def test_a_cell_shows_1000_lines_of_all_its_captures_and_keeps_the_rest_in_a_file(plugin):
    for number in range(2):
        with contextlib.redirect_stdout(Cell(number)) as cell:
            for _ in range(2):
                with capture():
                    plugin.count(1700)
        *shown, first, second = cell.getvalue().splitlines()
        assert shown == [f"i={i}" for i in range(1000)]
        path = first.removeprefix("gpulog: 700 more lines are in ").partition(": keep them")[0]
        assert second.startswith(f"gpulog: 1,700 more lines are in {path}: ")
        with open(path) as rest:
            assert rest.read().split() == [f"i={i}" for i in (*range(1000, 1700), *range(1700))]


def test_a_cell_shows_a_megabyte_of_long_lines(plugin):
    with contextlib.redirect_stdout(Cell("long")) as cell, capture():
        for _ in range(500):
            plugin.say(b"x" * 4000)
    assert len(cell.getvalue()) < 2**20 + 200
    assert cell.getvalue().splitlines()[-1].startswith("gpulog: 238 more lines")


@pytest.mark.parametrize(("max_lines", "lines"), [(None, 1500), (1500, 1500), (2, 3), (0, 1)])
def test_max_lines(plugin, max_lines, lines):
    with contextlib.redirect_stdout(Cell("limit")) as cell, capture(max_lines=max_lines):
        plugin.count(1500)
    assert len(cell.getvalue().splitlines()) == lines


@pytest.mark.parametrize("script", ["gpulog.capture()", "log = gpulog.capture()"])
def test_a_capture_that_is_never_entered_warns(run_script, script):
    assert "<string>:2: GpulogWarning: gpulog: this capture was never" in run_script(script).stderr


def test_a_capture_shows_its_state():
    log = capture()
    assert "not started: write `with" in repr(log)
    with log:
        assert repr(log) == "<gpulog.Capture, open>"
    assert repr(log) == "<gpulog.Capture, closed>"


def test_close_ends_a_capture_whose_handle_is_lost(plugin):
    records = []
    capture(records).__enter__()
    plugin.say(b"kept")
    gpulog.close()
    gpulog.close()
    gpulog.mark(step=1)
    assert messages(records) == ["kept"]
    with capture(records):
        gpulog.mark(step=2)
        plugin.say(b"again")
    assert [record.marks["step"] for record in records[1:]] == [2]


def test_a_forked_child_has_a_capture_of_its_own(run_script):
    result = run_script(
        """
with gpulog.capture():
    plugin.say(b'parent')
    if not os.fork():
        records = []
        with gpulog.capture(records):
            plugin.say(b'child')
        print([record.message for record in records], flush=True)
        os._exit(0)
    os.wait()""",
        PYTHONWARNINGS="ignore::DeprecationWarning",
    )
    assert (result.stdout, result.stderr) == ("['child']\nparent\n", "")


@pytest.mark.parametrize("ending", ["log.drain()", "pass"])
def test_ctrl_c_interrupts_a_drain_and_the_end_of_a_block(run_script, ending):
    """The hang is pretended here. test_gpu.py has a real one."""
    result = run_script(f"""
import signal, threading
library = gpulog._native.library()
drain, library.gpulog_drain_at = library.gpulog_drain_at, lambda *_: hang()
hang = ctypes.CDLL(plugin._name).hang
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with gpulog.capture() as log:
        plugin.say(b'before')
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        {ending}
except KeyboardInterrupt:
    print('interrupted')
library.gpulog_drain_at = drain
gpulog.close()
with gpulog.capture():
    plugin.say(b'after')""")
    assert result.stdout == "before\ninterrupted\nafter\n"
    assert "stays open until gpulog.close()" in result.stderr


def test_drain_poll_configure_and_stats(plugin):
    records = []
    with capture(records) as log:
        plugin.say(b"first")
        log.poll()
        assert messages(records) == ["first"]
        log.configure(level="error", rank=3)
        plugin.levels()
        log.drain()
        assert (records[-1].message, records[-1].rank) == ("bad", 3)
        with pytest.raises(ValueError, match="colour"):
            log.configure(colour="red")
    assert log.stats == gpulog.Stats(delivered=2)
    with pytest.raises(gpulog.Error, match="not open"):
        log.drain()


def test_marks_reach_records_and_tables(plugin, tmp_path):
    records = []
    with capture(records, file=tmp_path / "run.gpulog") as log:
        plugin.count(1)
        log.mark(step=37, block=-(2**63))
        plugin.count(1)
        plugin.tiles()
    assert [record.marks.get("step") for record in records] == [None, 37, 37, 37]
    assert [record["step"] for record in records[1:]] == [37, 64, 8]
    assert (records[2].template_arguments, records[2].kernel) == ("float, 64", "")
    log = gpulog.read(tmp_path / "run.gpulog")
    assert log["count"].select(["kernel", "step", "block_mark"]).to_pydict() == {
        "kernel": ["", ""],
        "step": [None, 37],
        "block_mark": [None, -(2**63)],
    }
    (row,) = log["tile<float,64>"].to_pylist()
    assert (row["step"], row["step_mark"], row["kernel"], row["kernel_name"]) == (64, 37, 1, "")


def test_a_bad_mark_is_named():
    with capture() as log:
        with pytest.raises(gpulog.Error, match='"a b" is no name'):
            log.mark(**{"a b": 1})
        with pytest.raises(ValueError, match="64 bits"):
            log.mark(step=2**63)
        with pytest.raises(TypeError, match="float"):
            log.mark(step=0.5)


def test_flush_delivers_while_the_extension_holds_the_interpreters_lock(plugin):
    records, done = [], threading.Event()

    def receive(record):
        records.append(record)
        if record["i"] == 49_999:
            done.set()

    with capture(receive, flush=0.001):
        plugin.count(50_000)
        assert done.wait(60)
    assert [record["i"] for record in records] == list(range(50_000))


def test_records_are_delivered_when_the_block_raises(plugin):
    records = []
    with contextlib.suppress(ZeroDivisionError), capture(records):
        plugin.say(b"before")
        raise ZeroDivisionError
    assert messages(records) == ["before"]


@pytest.mark.parametrize("drain_first", [True, False])
def test_a_callback_that_raises_costs_one_record(plugin, drain_first):
    shares = []

    def run():
        with capture(lambda record: shares.append(6 // (record["i"] - 1))) as log:
            plugin.count(4)
            if drain_first:
                log.drain()

    with pytest.raises(ZeroDivisionError):
        run()
    assert shares == [-6, 6, 3]


def test_a_fault_carries_the_last_records_and_what_the_framework_raised(plugin, monkeypatch):
    """The fault is pretended here. test_gpu.py has real ones."""
    shutdown = _native.library().gpulog_shutdown_at
    monkeypatch.setattr(
        _native.library(), "gpulog_shutdown_at", lambda *at: shutdown(*at) or _native.Status.CUDA
    )

    def run():
        with capture("off", last=3):
            plugin.count(100)
            raise RuntimeError("an illegal memory access")

    with pytest.raises(gpulog.CudaError, match=r"\[host\] plugin.cpp:2: i=99$") as caught:
        run()
    assert str(caught.value.__cause__) == "an illegal memory access"
    # A worker process sends its exception to its parent.
    copy = pickle.loads(pickle.dumps(caught.value))
    assert messages(copy.records) == ["i=97", "i=98", "i=99"]


def test_the_last_records_span_deliveries(plugin):
    with capture("off", last=5) as log:
        plugin.count(100_000)
        log.drain()
        plugin.count(2)
        log.drain()
        assert [record["i"] for record in log._delivery.last_records()] == [
            99_997,
            99_998,
            99_999,
            0,
            1,
        ]


def test_captures_follow_each_other_but_do_not_nest(plugin):
    for word in ("one", "two"):
        records = []
        with capture(records):
            with pytest.raises(gpulog.Error, match=r"do not nest: gpulog.close\(\)"), capture():
                pass
            plugin.say(word.encode())
        assert messages(records) == [word]


def test_no_usable_gpu_raises_with_a_diagnosis(run_script):
    result = run_script(
        "os.environ.update(CUDA_VISIBLE_DEVICES='', GPULOG_DEVICES='current')\n"
        "try:\n    gpulog.capture().__enter__()\n"
        "except gpulog.CudaError as error:\n    print(error.code, error)"
    )
    code, diagnosis = result.stdout.split(maxsplit=1)
    assert int(code) in (34, 35, 100)
    assert "driver" in diagnosis or "CUDA_VISIBLE_DEVICES" in diagnosis
    assert result.stderr == ""


def test_a_capture_left_open_delivers_at_exit(run_script):
    result = run_script("gpulog.capture().__enter__(); plugin.say(b'late')")
    assert (result.stdout, result.stderr, result.returncode) == ("late\n", "", 0)


def test_a_forked_child_does_not_repeat_the_records(run_script):
    result = run_script(
        "with gpulog.capture():\n    plugin.say(b'once')\n    if os.fork():\n        os.wait()"
    )
    assert (result.stdout, result.returncode) == ("once\n", 0)


def test_an_extension_that_started_the_library_too_keeps_logging(run_script):
    result = run_script(
        "with gpulog.capture():\n    plugin.start()\nplugin.say(b'after'); plugin.stop()"
    )
    assert (result.stdout, result.returncode) == ("after\n", 0)


def test_the_soname_has_the_minor_version():
    major, minor, _ = gpulog.__version__.split(".")
    assert f"-l:libgpulog.so.{major}.{minor}" in gpulog.link_flags()


def test_the_rescuer_lies_where_the_library_looks():
    library = Path(gpulog.link_flags()[0].removeprefix("-L"))
    assert os.access(library / "../bin/gpulog-rescue", os.X_OK)


@pytest.mark.parametrize("settings", [{}, {"to": "off", "last": 0}, {"to": []}, {"file": "log"}])
def test_a_capture_gives_its_own_tiles_while_open_and_after(
    plugin, tmp_path, monkeypatch, settings
):
    monkeypatch.chdir(tmp_path)
    for first in (0, 100):
        with capture(**settings) as log:
            with pytest.raises(KeyError, match="no print is named 'x'"):
                log.tensors("x")
            plugin.print_tile(3, first)
            ((tile,),) = log.tensors("x").values()
            assert tile.tolist() == [first, first + 1, first + 2]
            plugin.print_tile(3, 7)
        (tiles,) = log.tensors("x[1:]").values()
        assert [tile.tolist() for tile in tiles] == [[first + 1, first + 2], [8, 9]]
