"""Marks, kernels' names and template arguments, in each thing that the viewer does."""

import csv
import io
from dataclasses import replace

from harness import LOSS, STEP, contains, dump, lines, records, refused, said, same, save
from spec_writer import INT32, Group, Site

KERNELS = ("void ns::attn<float, 64>(float*)", "ns::attn<__half, 128>", "mlp", "")


def training():
    """Three steps of each kernel. A record's message is its launch's number and its step."""
    runs = [(step, kernel) for step in range(3) for kernel in KERNELS]
    return [
        Group(STEP, {0: (launch, step)}, launch=launch, kernel=kernel, marks={"step": step})
        for launch, (step, kernel) in enumerate(runs, 1)
    ]


def launches(*options):
    return [int(line) for line in lines(*options, save(training()), pattern="{launch}")]


def test_lines_show_marks():
    marks = {"step": 37, "layer": -(2**63)}
    log = save([said("a", marks=marks, kernel="mlp"), said("b", device=-1, marks={"step": 1})])
    first = f"[gpu0 block 0 thread 0 step=37 layer={-(2**63)}] info a.cu:10: a"
    same(dump(log).out.splitlines(), [first, "[host step=1] info a.cu:10: b"])
    same(lines(log, pattern="{kernel}|{marks}"), [f"mlp|step=37 layer={-(2**63)}", "|step=1"])


def test_exports_show_marks_and_kernels():
    site = Site("a", template_arguments="float, 64")
    log = save([Group(site, kernel='=f<"x">', marks={"step": 37, "a.b": -1})])
    (record,) = records(log)
    same((record["kernel"], record["marks"]), ('=f<"x">', {"step": 37, "a.b": -1}))
    same((record["function"], record["template_arguments"]), ("kernel", "float, 64"))
    (row,) = csv.DictReader(io.StringIO(dump("--format", "csv", log).out))
    same((row["kernel"], row["marks"]), ("'" + record["kernel"], '{"step":37,"a.b":-1}'))
    contains(dump("--format", "trace", log).out, '"marks":{"step":37,"a.b":-1}')


def test_labels_outlast_every_stage():
    log = save(training())
    dump("--recover", "copy", log)
    same(records("copy"), records(log))
    for options in (["--sort", "thread", "--sort-memory", "1K"], ["--tail", 99], ["--collapse"]):
        pattern = "{kernel} {marks} {message}"
        same(lines(*options, log, pattern=pattern), lines(log, pattern=pattern))


def test_collapse_keeps_steps_apart():
    log = save([said("a", marks={"step": step}) for step in (1, 1, 2)])
    shown = [(record["marks"]["step"], record["count"]) for record in records("--collapse", log)]
    same(shown, [(1, 2), (2, 1)])


def test_where_sees_a_mark_unless_an_argument_has_its_name():
    same(launches("--where", "step == 1"), [5, 6, 7, 8])
    same(launches("--where", "step > 0 && i < step"), [])
    same(launches("--where", "!(step < 2) and i != 10"), [9, 11, 12])
    own = Group(Site("%d", (("step", INT32),)), {0: (5,)}, marks={"step": 1})
    log = save([own, said("marked", marks={"step": 1}), said("unmarked")])
    same(lines("--where", "step == 1", log), ["marked"])
    same(lines("--where", "step == 5", log), ["5"])
    contains(
        dump("--where", "stepp == 1", save(training()), status=2).errors, "did you mean 'step'?"
    )
    contains(dump("--where", "step == 9", save(training())).errors, "step came to 9 is 2")


def test_a_kernel_can_be_named_in_many_ways():
    for glob, expected in {
        "attn": [1, 2],
        "ns::attn": [1, 2],
        " ATTN< float,64 > ": [1],
        "attn<*128>, mlp": [2, 3],
        KERNELS[0]: [1],
        "void attn<float, 64>(float*, int), mlp()": [1, 3],
        "*": [1, 2, 3],
        "att": [],
    }.items():
        same((glob, launches("--kernel", glob, "--launch", "1-4")), (glob, expected))
    contains(dump("--kernel", "att", "log").errors, "--stats --by kernel lists")
    contains(dump("--kernel", "mlp", save([said("a")])).errors, "takes gpulog-run or gpulog_launch")


def instances():
    sites = [replace(STEP, function="attn", template_arguments=t) for t in ("float, 64", "half, 8")]
    return [Group(site, {0: (i, 0)}) for i, site in enumerate([*sites, replace(STEP, line=20)])]


def test_a_function_can_be_named_with_or_without_its_template_arguments():
    log = save(instances())
    same(lines("--function", "attn", log), ["i=0 x=0", "i=1 x=0"])
    same(lines("--function", "attn<half,8>,kern*", log), ["i=1 x=0", "i=2 x=0"])
    contains(dump("--function", "atn", log).errors, "did you mean attn?")


def headings(*options):
    return [line for line in dump("--stats", *options).out.splitlines() if line[:1].strip()]


def test_stats_tell_instances_apart_and_lay_a_loss_to_neither():
    start = 'a.cu:10 info "i=%d x=%g" in attn'
    same(
        headings(save([*instances()[:2], Group(LOSS, {0: (4,)})])),
        [
            f"{start}<float, 64>: 1 record, 0 lost",
            f"{start}<half, 8>: 1 record, 0 lost",
            "a.cu:10 0 records, 4 lost",
            "total: 2 records, 4 lost",
        ],
    )


def rows_by(name, log):
    return [" ".join(line.split()) for line in dump("--stats", "--by", name, log).out.splitlines()]


def test_stats_by_a_mark_a_launch_or_a_kernel_have_a_row_for_each():
    log = save(training())
    rows = rows_by("step", log)
    same(rows[0], 'a.cu:10 info "i=%d x=%g": 12 records')
    assert rows[1].startswith("step records i min i mean i max x ")
    expected = [
        ["0", "4", "1", "2.5", "4"],
        ["1", "4", "5", "6.5", "8"],
        ["2", "4", "9", "10.5", "12"],
    ]
    same([row.split()[:5] for row in rows[2:5]], expected)
    rows = rows_by(" Launch", log)
    assert rows[4].startswith("3 of mlp 1 3 ") and rows[5].startswith("4 1 4 ")
    rows = rows_by("kernel", log)
    same(
        (rows[0], rows[-1]),
        ('a.cu:10 info "i=%d x=%g": 3 records, 0 lost', "total: 12 records, 0 lost"),
    )
    assert any(row.startswith("mlp 3 ") for row in rows)


def test_stats_by_an_argument_or_a_place_part_a_warp():
    log = save([Group(STEP, {0: (7, 1), 1: (-1, 2), 2: (7, 3)}, marks={"i": 0}, sm=5)])
    for name, expected in {
        "i": ["-1 1", "7 2"],
        "thread": ["0 1", "1 1", "2 1"],
        "sm": ["5 3"],
    }.items():
        same([" ".join(row.split()[:2]) for row in rows_by(name, log)[2:-2]], expected)


def test_by_says_when_it_has_nothing_to_go_by():
    log = save([said("a")])
    contains(dump("--stats", "--by", "step", log, status=2).errors, "no record has a mark")
    contains(dump("--stats", "--by", "kernel", log, status=2).errors, "no record names its kernel")
    refused("--by", "step", log, saying="--by is for --stats")
    refused("--stats", "--by", " ", log, saying="--by needs")
