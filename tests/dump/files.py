"""Files that are damaged, foreign, newer or still being written; --check, --recover, --follow."""

import fcntl
import gzip
import math
import os
import select
import subprocess
from pathlib import Path

import spec_reader
from harness import (
    DUMP,
    LOSS,
    PATIENCE,
    PROGRAMS,
    STEP,
    contains,
    dump,
    lines,
    random_log,
    refused,
    said,
    same,
    save,
)
from spec_writer import END, RECORDS, STRING, Group, Log, Site, encode_records, number


def chunks_of(*messages):
    log = Log()
    for message in messages:
        log.add([said(message)])
    log.add_chunk(END)
    return log.chunks


def damaged_log():
    start, first, second, third, _ = chunks_of("first", "second", "third")
    Path("damaged").write_bytes(start + first + second[:-1] + b"!" + third)
    return "damaged"


def test_a_damaged_log_gives_the_sound_chunks_and_says_what_is_missing():
    done = dump("--pattern", "{message}", damaged_log(), status=3)
    same(done.out, "first\nthird\n")
    contains(done.errors, "1 record is missing after the first 1", "cut short")
    same(lines(save([said("other", time=1)]), "damaged", status=3), ["first", "third", "other"])


def test_what_is_no_log_is_named():
    log = Path(save([said("here")])).read_bytes()
    for contents, cause in (
        (b"", "is empty"),
        (b"[gpu0 block 0 thread 0] info a.cu:10: here\r\n", "is text, not a gpulog log"),
        (b"\x7fELF\x02\x01\x01" + bytes(200), "is not a gpulog log"),
        (gzip.compress(log), "gzip"),
        (log.replace(b"\n", b"\r\n"), "line ends were converted"),
    ):
        Path("input").write_bytes(contents)
        for mode in ([], ["--stats"], ["--check"], ["--format=trace"], ["--diff", "log"]):
            refused(*mode, "input", saying=cause)
    refused(".", saying="is a directory")
    refused("log", "missing", saying="missing: cannot be opened")


def test_a_newer_format_is_refused_but_optional_additions_are_passed_over():
    for addition, cause in (({"version": 3}, "format version 3"), ({}, "chunks of kind 9")):
        log = Log()
        log.add_chunk(9, b"new", **addition)
        refused("-", input=log.finish(), saying=cause)
    log = Log()
    log.add_chunk(9, b"new", required=False)
    log.add_chunk(RECORDS, encode_records([said("here")]) + b"a fifth section", records=1)
    same(lines("-", input=log.finish()), ["here"])


def test_a_chunk_past_the_limits_is_left_out():
    text = Site("%s", (("s", STRING),))
    for groups in (
        [said("x" * 65536)],
        [said("x")] * 8193,
        [said("x", rows=dict.fromkeys(range(32), ()))] * 1025,
        [Group(text, {0: ("x" * 600_000,)})] * 2,
        [said("x", block_size=(0, 1, 1))],
        [],
    ):
        log = Log()
        if groups:
            log.add(groups)
        else:
            log.add_chunk(RECORDS, number(0) + number(2**40) + number(1) + b"x", records=1)
        log.add([said("sound")])
        same(lines("-", input=log.finish(), status=3), ["sound"])


def test_joined_files_are_one_log_after_another():
    same(lines("-", input=b"".join(chunks_of("one") + chunks_of("two"))), ["one", "two"])


def test_stray_bytes_around_a_complete_log_are_called_just_that():
    log = b"".join(chunks_of("one"))
    for stray in (b"hello\n", b"a banner that is longer than a header\n" * 3000):
        for data, places in (
            (log + stray, [f"{len(log)}, after the end"]),
            (stray + log, ["0, before the start"]),
            (stray + log + stray + log, ["0, before", f"{len(stray + log)}, before"]),
        ):
            done = dump("--pattern", "{message}", "-", input=data, status=3)
            same(done.out, "one\n" * len(places))
            same(len(list(spec_reader.read(data))), len(places))
            same(len(done.errors.splitlines()), len(places))
            contains(done.errors, *(f"{len(stray)} stray bytes at byte {at}" for at in places))
            contains(dump("--check", "-", input=data, status=3).out, "sound but for stray bytes")
            assert "incomplete" not in dump("--last", "-", input=data, status=3).out


def test_a_log_cut_inside_its_start_is_not_taken_for_stray_bytes():
    chunks = chunks_of("one")
    log = b"".join(chunks)
    for size in (1, 7, 8, 51, 52, len(chunks[0]) - 1):
        for data in (log[:size], log + log[:size], log[:size] + log):
            errors = dump("-", input=data, status=3).errors
            contains(errors, "cut short", "stops after 0 records")
            assert "stray" not in errors


def test_a_cut_log_points_to_the_rescued_file_unless_that_was_named():
    Path("run").write_bytes(b"".join(chunks_of("early")[:-1]))
    assert "rescued" not in dump("run", status=3).errors
    save([said("late")], "run.rescued")
    for mode in ([], ["--stats"], ["--check"], ["--diff", save([])]):
        contains(dump(*mode, "run", status=3).errors, "read both: gpulog-dump run run.rescued")
    for mode in ([], ["--check"]):
        for name in ("run.rescued", "./run.rescued"):
            assert "read both" not in dump(*mode, "run", name, status=3).errors
    same(dump(save([said("whole")], "run")).errors, "")


def test_check_tells_sound_from_damaged():
    out = dump("--check", save([said("a"), said("b"), Group(LOSS, {0: (3,)})])).out
    contains(out, "2027-01-15T08:00:00.000000000Z by process 42 on node7")
    contains(out, "log: sound: 2 records, and 3 lost")
    done = dump("--check", damaged_log(), "log", status=3)
    contains(done.out, "damaged: incomplete: 2 records", "log: sound")
    contains(done.errors, "unreadable bytes at byte")


def test_recover_writes_a_sound_log_that_remembers_the_damage():
    contains(dump("--recover", "new", damaged_log(), status=3).errors, "wrote 2 records to new")
    contains(dump("--check", "new").out, "sound: 2 records")
    warning = "gpulog: records may be missing: this log was recovered from an incomplete one"
    same(lines("new"), ["first", "third", warning])
    contains(dump("--diff", "new", "new").out, "uncertain")
    stats = dump("--stats", "new").out
    assert stats.startswith("a.cu:10 ") and "not known" not in stats
    contains(stats, "nobody could count")


def test_recovering_a_sound_log_changes_no_record():
    copy = dump("--recover", "-", random_log()).stdout
    same(dump("--format=jsonl", "-", input=copy).stdout, dump("--format=jsonl", "random").stdout)


def test_recover_replaces_nothing_and_leaves_nothing_after_a_refusal():
    before = Path(damaged_log()).read_bytes()
    refused("--recover", "damaged", "damaged", saying="never replaces a file")
    same(Path("damaged").read_bytes(), before)
    refused("--recover", "new", os.devnull, saying="is empty")
    same(os.listdir(), ["damaged"])
    refused("--recover", "missing/new", "damaged", saying="cannot create")


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        for options in ([], ["--stats"], ["--recover", "-"]):
            refused(*options, save([said("here")]), stdout=full, saying="No space left")


def test_the_program_in_the_readers_manual_finds_a_nan_after_damage():
    log = Path(save([Group(STEP, {0: (1, 2), 1: (2, math.nan)})])).read_bytes()
    data = Path(damaged_log()).read_bytes() + log
    command = [PROGRAMS / "test_reader_manual"]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    same((done.returncode, done.stdout), (1, b"line 10, x[i]: i=2 x=nan\n"))
    contains(done.stderr.decode(), "cut short")


def follow(*arguments, **options):
    command = [DUMP, "--follow", "--pattern", "{message}", *arguments]
    return subprocess.Popen(command, bufsize=0, stdout=subprocess.PIPE, **options)


def expect_line(child, line):
    assert select.select([child.stdout], [], [], PATIENCE)[0]
    same(child.stdout.readline().decode(), line + "\n")


def test_follow_shows_records_as_they_are_written():
    start, old, first, skipped, second, end = chunks_of("x0", "x1", "y", "x2")
    with open("log", "wb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(start + old + first + skipped[:60])
        contains(dump("log").errors, "still being written")
        child = follow("--tail", "1", "--grep", "x", "log")
        expect_line(child, "x1")
        file.write(skipped[60:] + second)
        expect_line(child, "x2")
        file.write(end)
        same(child.wait(PATIENCE), 0)


def test_follow_ends_when_the_writer_dies():
    with open("log", "wb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(b"".join(chunks_of("last words")[:-1]))
        child = follow("log", stderr=subprocess.PIPE)
        expect_line(child, "last words")
    contains(child.communicate(timeout=PATIENCE)[1].decode(), "cut short")
    same(child.returncode, 3)


def test_follow_keeps_up_with_a_pipe():
    start, first, second, end = chunks_of("first", "second")
    child = follow("-", stdin=subprocess.PIPE)
    child.stdin.write(start + first)
    expect_line(child, "first")
    same(child.communicate(second + end, PATIENCE)[0], b"second\n")
    same(child.returncode, 0)


def test_follow_takes_several_files_and_stops_at_its_head():
    log = Log()
    log.add([Group(STEP, {0: (1, 1), 1: (2, 2)}, time=5)])
    with open("growing", "wb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(b"".join(log.chunks))
        same(lines("-f", "--head", 2, "growing", save([said("a")])), ["a", "i=1 x=1"])
