"""The command line, and how the program behaves among other Unix tools."""

import os
import re
import select
import subprocess
import time
from pathlib import Path

from harness import (
    DUMP,
    PATIENCE,
    ROOT,
    STEP,
    contains,
    dump,
    environment,
    lines,
    on_terminal,
    random_log,
    refused,
    said,
    same,
    save,
)
from spec_writer import INT32, STRING, Group, Site, log_of


def test_the_pattern_comes_from_the_option_the_environment_or_the_default():
    log = save([Group(STEP, {3: (1, 0.5)}, block=(2, 0, 0))])
    same(dump(log).out, "[gpu0 block 2 thread 3] info a.cu:10: i=1 x=0.5\n")
    same(dump(log, **environment(GPULOG_PATTERN="{line}")).out, "10\n")
    same(lines(log, pattern="{thread}", **environment(GPULOG_PATTERN="{line}")), ["3"])
    refused("--pattern", "{mesage}", log, saying="unknown field {mesage}")


def test_prefix_says_who_printed():
    site = Site("i=%d\n", (("i", INT32),), file="", function="", line=0, kind="print")
    log = save([Group(site, {2: (5,)}, block=(1, 0, 0))])
    same(dump(log).out, "i=5\n")
    same(dump("--prefix", log).out, "[gpu0 block 1 thread 2] i=5\n")


def test_reports_go_to_standard_error_as_they_did_live():
    report = Site("%s", (("", STRING), ("", INT32)), kind="report", level="error")
    done = dump("--pattern={message}", save([said("a"), Group(report, {0: ("it failed", 700)})]))
    same((done.out, done.errors), ("a\n", "it failed\n"))


def test_options_can_be_spelled_in_the_usual_ways():
    save([said("a"), said("b")], "-log")
    for spelling in (["--head", "1"], ["--head=1"], ["-HEAD", " 1 "], ["--head", "1e0"]):
        same(lines(*spelling, "--", "-log"), ["a"])
    same(lines("--head", "0x1", "./-log"), ["a"])
    same(lines("./-log", "--level", " Warning "), [])


def test_the_short_options_are_those_of_grep_and_head():
    log = save([said(text) for text in ("one", "Two", "two.", "twos", "five")])
    for options, expected in {
        "-n 2": "one Two",
        "-n2": "one Two",
        "-2": "one Two",
        "-m 1 -e two": "two.",
        "-ie two": "Two two. twos",
        "-ivE -e ^t": "one five",
        "-wie two": "Two two.",
        "-F -e o.": "two.",
        "-B1 -e five": "twos five",
        "-A 1 -e one": "one Two",
        "-C1 --regexp=Two": "one Two two.",
        "-ce two": "2",
        "--count --tail 3": "3",
    }.items():
        same((options, lines(*options.split(), log)), (options, expected.split()))
    for name, spelled in (("json", "jsonl"), ("csv", "csv"), ("html", "html")):
        same(dump(f"--{name}", log).out, dump("--format", spelled, log).out)


def test_an_output_file_takes_its_format_from_its_name_and_is_never_a_log():
    log = save([said("a")])
    for name, kind in (("a.csv", "csv"), ("a.html", "html"), ("a.jsonl", "jsonl"), ("a", "text")):
        same(dump("-o", name, log).out, "")
        same(Path(name).read_text(), dump("--format", kind, log).out)
    refused("-e", "a", "-o", save([], "other"), log, saying="other is a log")
    refused("-o", "a", "a", saying="a is a log")
    refused("-o", "no/folder", log, saying="cannot write no/folder")
    refused("-o", "a.Parquet", log, saying="writes no .Parquet file")


def test_colour_can_be_asked_for_and_refused():
    log = save([Group(Site("bad\x1b", level="error"))])
    for spelling in (["--color"], ["--colour=always"], ["--color", "always"]):
        same(lines(*spelling, log), ["\x1b[31mbad\\x1b\x1b[0m"])
    assert "\x1b" not in on_terminal("--color=never", log)


def test_a_terminal_gets_a_pager():
    log = save([said("a")] * 20000, groups_in_chunk=500)
    options = ("--pattern", "{message}", "-n", 1, log)
    pager = environment(PAGER="sed s/^/$LESS:/")
    same(on_terminal(*options, **pager), "FRX:a\n")
    same(on_terminal("--no-pager", *options, **pager), "a\n")
    same(on_terminal(*options, **environment(PAGER="", TERM="xterm")), "a\n")
    same(dump(*options, **pager).out, "a\n")
    same(on_terminal(log, **environment(PAGER="head -c 5")), "[gpu0")
    Path("cut").write_bytes(log_of([said("a")])[:-1])
    contains(on_terminal("cut", status=3, **pager), "FRX:[gpu0")
    on_terminal(log, status=2, **environment(PAGER="no-such-pager"))


def test_wrong_usage_is_refused_with_the_cause():
    log = save([said("here")])
    for options, cause in (
        (["--colapse"], "did you mean --collapse?"),
        (["--stat"], "did you mean --stats?"),
        (["--xyzzy"], "--help lists"),
        (["--head"], "needs a value"),
        (["--head", "-1"], "not a count"),
        (["--head", "1,000"], "not a count"),
        (["--head", "1.000"], "not a count"),
        (["--stats=yes"], "takes no value"),
        (["--format", "xml"], "text, jsonl, csv, trace or html"),
        (["--sort", "block"], "time or thread"),
        (["--sort-memory", "5"], "1K or more"),
        (["--sort-memory", "2048.000"], "not a size"),
        (["--rtol", "1"], "is for --diff"),
        (["--diff"], "two logs, not 1"),
        (["--stats", "--last"], "cannot be used with"),
        (["--stats", "--format", "trace"], "cannot be used with"),
        (["--check", "--level", "warn"], "cannot be used with"),
        (["--diff", log, "--tail", "1"], "cannot be used with"),
        (["--json", "--csv"], "another format"),
        (["--findings", "--html"], "cannot be used with --findings"),
        (["-i"], "is for --grep"),
        (["-cx"], "unknown option -x in -cx"),
        (["-colapse"], "did you mean --collapse?"),
        (["--color=often"], "auto, always or never"),
        (["--follow", *[log] * 32], "at most 32 files"),
        (["-", "-"], "only once"),
    ):
        refused(log, *options, saying=cause)
    refused(saying="usage: gpulog-dump")


def test_help_and_the_manuals_agree_on_the_options():
    def options_in(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text.replace("\\-", "-")))

    out = dump("--help").out
    contains(out, "Examples:")
    same(dump("-h").out, out)
    assert re.fullmatch(r"gpulog-dump \d+\.\d+\.\d+\n", dump("--version").out)
    command = ["awk", "-v", "name=gpulog-dump", "-f", ROOT / "cmake/manual.awk"]
    manual = subprocess.check_output(command, input=out, text=True)
    same(options_in(manual), options_in(out))
    contains(
        manual,
        ".SH FILTERS\n",
        ".TP\n\\fB\\&\\-c, \\-\\-count\\fR\n\\&the number of",
        "index \\ed+",
    )
    same(options_in((ROOT / "docs" / "viewer.md").read_text()) - options_in(out), set())


def test_bash_completes_options_and_their_choices():
    script = """. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _gpulog "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    for typed, expected in {
        "--fi": "--fixed-strings --findings",
        "log --sort t": "time thread",
        "--format = j": "jsonl",
        "--head 5 --le": "--level",
        "--head ": "",
        "lo": "",  # so bash offers files
    }.items():
        command = ["bash", "-c", script, ROOT / "scripts/completion/gpulog.bash", DUMP]
        offered = subprocess.check_output([*command, *typed.split(" ")], text=True)
        same((typed, offered.split()), (typed, expected.split()))


def test_a_terminal_gets_colour_and_no_control_bytes_from_the_log():
    site = Site("%s", (("s\x1b", STRING),), level="error", file="\x1bc.cu")
    log = save([Group(site, {0: ("\x1b[2J\r",)})])
    options = ("--pattern", "{file} {message}", log)
    plain = "\\x1bc.cu \\x1b[2J\\x0d"
    same(on_terminal(*options), f"\x1b[31m{plain}\x1b[0m\n")
    same(on_terminal(*options, **environment(NO_COLOR="1")), plain + "\n")
    same(dump(*options).out, "\x1bc.cu \x1b[2J\r\n")
    for report in (["--stats"], ["--last"], ["--diff", log]):
        assert "\x1b" not in on_terminal(*report, log)
    assert "\x1b" not in dump("--site", "c.cu", log).errors


def test_a_closed_pipe_ends_it_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    for options in ([], ["--format", "jsonl"], ["--stats"], ["--recover", "-"]):
        same(dump(*options, random_log(), stdout=writing).errors, "")
    os.close(writing)


def test_long_work_shows_progress_on_a_terminal():
    screen, program = os.openpty()
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": program}
    shown = b""
    deadline = time.monotonic() + PATIENCE
    with subprocess.Popen([DUMP, "--stats", "-"], bufsize=0, **options) as child:
        while b"records" not in shown and time.monotonic() < deadline:
            child.stdin.write(log_of([said("here")]))
            if select.select([screen], [], [], 0.05)[0]:
                shown += os.read(screen, 4096)
    contains(shown.decode(), "gpulog-dump: reading: ")
