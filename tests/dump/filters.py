import math
import random
from dataclasses import replace

from harness import (
    LOSS,
    STEP,
    contains,
    dump,
    lines,
    random_log,
    records,
    refused,
    said,
    same,
    save,
)
from spec_writer import (
    EPOCH,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    STRING,
    UINT64,
    Group,
    Log,
    Site,
    array,
    encode_records,
    vector,
)


def test_each_filter_keeps_what_the_export_says_it_should():
    log = random_log()
    every = records(log)
    middle = sorted(record["time_ns"] for record in every)[len(every) // 2]
    cases = {
        ("--level", "warn"): lambda r: r["level"] in ("warn", "error"),
        ("--site", "bench.cu"): lambda r: r["file"] == "bench.cu",
        ("--site", "random.cu:3-9,x/bench.cu:12"): lambda r: (
            3 <= r["line"] <= 9 or r["file"] == "bench.cu"
        ),
        ("--block", "1:2:0"): lambda r: r["block"] == [1, 2, 0],
        ("--block", "0-2:*:1"): lambda r: r["block"][0] <= 2 and r["block"][2] == 1,
        ("--thread", "3:1:2"): lambda r: r["thread"] == [3, 1, 2],
        ("--thread", "0-31,64-95"): lambda r: r["warp"] in (0, 2),
        ("--device", "1"): lambda r: r["device"] == 1,
        ("--rank", "2-3"): lambda r: r["rank"] == 3,
        ("--launch", "2"): lambda r: r["launch"] == 2,
        ("--since", middle): lambda r: r["time_ns"] >= middle,
        ("--until", middle): lambda r: r["time_ns"] <= middle,
        ("--grep", "caf|^i=5 "): lambda r: "caf" in r["message"] or r["message"][:4] == "i=5 ",
        ("--where", "rank - device == 3"): lambda r: r["rank"] - r["device"] == 3,
        ("--where", "launch % 2 == 0 && warp > 0"): lambda r: r["launch"] % 2 == 0 < r["warp"],
        ("--where", "thread / 32 == 1"): lambda r: r["warp"] == 1,
        ("--where", "step == 1"): lambda r: r["marks"].get("step") == 1,
        ("--kernel", "attn"): lambda r: r["kernel"] == "attn<float, 64>",
        ("--function", "kernel<*>"): lambda r: r["template_arguments"],
        ("--level", "info", "--device", "0", "--thread", "0-31", "--grep", "1"): lambda r: (
            r["level"] in ("info", "warn", "error")
            and (r["device"], r["warp"]) == (0, 0)
            and "1" in r["message"]
        ),
    }
    for options, wanted in cases.items():
        expected = list(filter(wanted, every))
        assert 0 < len(expected) < len(every), options
        same(records(*options, log), expected)


def test_filters_apply_to_every_output():
    log = random_log()
    chosen = ("--thread", "5,40-44", "--level", "info", "--where", "$1 > 0")
    dump(*chosen, "--recover", "part", log)
    for output in ([], ["--format=csv"], ["--format=trace"], ["--stats"], ["--last"]):
        same(dump(*chosen, *output, log).out, dump(*output, "part").out)
        assert dump(*output, log).out != dump(*output, "part").out


def test_a_linear_block_counts_x_first():
    places = [(x, y, 0) for y in range(2) for x in range(3)]
    log = save([said("here", block=block, grid_size=(3, 2, 1)) for block in places])
    same(lines("--block", "4", log, pattern="{block}"), ["1:1:0"])


def test_host_records_belong_to_no_block_or_device():
    log = save([said("host", device=-1, block=(2, 0, 0)), said("gpu")])
    same(lines("--device", "host", log), ["host"])
    same(lines("--device", "HOST, 0", log), ["host", "gpu"])
    same(lines("--device", "host", "--thread", "1", log), [])
    same(lines("--block", "0", log), ["gpu"])


def test_devices_and_ranks_can_be_spelled_as_lines_spell_them():
    log = save([said("first"), said("second", device=1, rank=3)])
    for device in ("gpu1", " GPU 1 ", "cuda:1", "gpu1-3", "host,gpu1"):
        same(lines("--device", device, log), ["second"])
    same(lines("--rank", "rank3, 5", log), ["second"])
    for device in ("gpu", "cpu0", "0:0"):
        refused("--device", device, log, saying=f"'{device}' has something other")
        refused("--device", device, log, saying="(0 or gpu0), ranges (0-3) or host")


def test_times_can_be_spelled_in_many_ways():
    log = save([said(str(second), time=second * 10**9) for second in range(4)])
    for moment in (
        "2027-01-15T08:00:01.5Z",
        "2027-01-15 08:00:02",
        "2027-01-15t09:00:02+01:00",
        " 1500 MS ",
        "2",
        "1800000002",
        EPOCH + 10**9 + 1,
    ):
        same(lines("--since", moment, log), ["2", "3"])
    same(lines("--since", "1000msec", "--until", "2 seconds", log), ["1", "2"])
    for moment in ("2027-02-30", "01/02/2027", "soon", "-1s", "off"):
        refused("--since", moment, log, saying="is not a time")


def test_losses_pass_every_filter():
    log = save([said("kept"), Group(LOSS, {0: (5,)})])
    options = ("--level", "error", "--block", "3", "--grep", "z", "--where", "nonfinite")
    same(lines(*options, log), ["gpulog: lost 5 records"])


def test_the_values_of_a_chunk_that_cannot_match_are_not_read():
    log = Log()
    spoiled = encode_records([Group(STEP, {0: (1, 2.0)}, block=(1, 0, 0))])[:-4]
    log.add_chunk(2, spoiled, records=1)
    log.add([said("sound")])
    data = log.finish()
    same(lines("--block", "0", "-", input=data), ["sound"])
    contains(dump("-", input=data, status=3).errors, "malformed")


def test_a_filter_that_names_nothing_gets_a_suggestion():
    log = save([Group(replace(STEP, file="attn.cu", line=88), {0: (1, 2.0)})])
    contains(dump("--site", "atn.cu", log).errors, "did you mean attn.cu?")
    contains(dump("--site", "ATTN.CU", log).errors, "did you mean attn.cu?")
    contains(dump("--site", "attn.cu:87", log).errors, "did you mean attn.cu:88?")
    contains(dump("--where", "x[j] > 1", log, status=2).errors, "did you mean 'x[i]'?")
    same(dump("--site", " src/attn.cu:88: ", log).errors, "")


def test_a_missing_argument_gets_one_hint_and_no_wild_guess():
    log = save([Group(Site("%d", (("1", INT32),)), {0: (1,)})])
    for condition in ("isnan(x)", "x[1] != x[1]", "!(abs(x) > 5)", "x * 2 > x + $1"):
        errors = dump("--where", condition, log, status=2).errors
        same(errors.count("no site has an argument"), 1)
        assert "did you mean" not in errors


def test_comparing_a_number_with_a_string_gets_a_hint():
    mixed = Group(Site("%d %s", (("c", INT32), ("name", STRING))), {0: (97, "7")})
    log = save([mixed])
    for condition, hint in {
        'c == "7"': "a number goes without quotes",
        "'a' == c": "its code, 97",
        "name + 1 > 0": "'name' is a string, and arithmetic",
        "name == 7": "'7' is a number and 'name' a string",
    }.items():
        contains(dump("--where", condition, log, status=2).errors, hint)
    same(dump("--where", "c == 97 && name == '7'", log).errors, "")
    log = save([mixed, Group(Site("%s", (("c", STRING),)), {0: ("b",)})])
    same(dump("--where", "c == 'b'", log).errors, "")


def matching(site, rows, condition):
    log = save([Group(site, dict(enumerate(rows)))])
    return [int(lane) for lane in lines("--where", condition, log, pattern="{thread}")]


def test_where_compares_numbers():
    rows = [(0, 0.1), (1, 2e6), (-2, math.nan), (3, -math.inf)]
    for condition, lanes in {
        "$2 > 1e6": [1],
        "x[ i ] == 0.1": [0],
        "x[i] != 0.1f": [1, 2, 3],
        "0 > i": [2],
        "i < x[i]": [0, 1],
        "nonfinite": [2, 3],
        "NaN": [2],
        "isnan(x[i])": [2],
        "x[i] == nan": [2],
        "isinf(x[i])": [3],
        "i >= 1 && !nonfinite": [1],
        "i = 0 OR (i > 0 and not inf)": [0, 1],
        "i == 0x3": [3],
        "x > 1": [1],
        "x * 2 == 0.2": [0],
        "x == 1.0 / 10 && x - (0.1) == 0": [0],
        "abs(x) > 5": [1, 3],
        "!(abs(x[i]) > 5)": [0, 2],
        "isfinite(x)": [0, 1],
        "isnan(x - x)": [2, 3],
        "nonfinite(1 / i)": [0],
        "i / 2 == 1": [3],
        "i / 2.0 == 1.5": [3],
        "i-1e-1 < 0": [0, 2],
        "0xe-i == 11": [3],
        "-i == 2": [2],
        "(i + 1) * -2 == -(4)": [1],
        "$1+$1 == 6": [3],
        "thread == i": [0, 1, 3],
    }.items():
        same((condition, matching(STEP, rows, condition)), (condition, lanes))


def test_a_name_that_reads_as_arithmetic_is_a_name_where_a_site_has_it():
    whole = Site("%d %d %d", (("a + b", INT32), ("a", INT32), ("b", INT32)))
    parts = Site("%d %d", (("a", INT32), ("b", INT32)))
    log = save([Group(whole, {0: (7, 1, 2)}), Group(parts, {0: (3, 4)}), said("neither")])
    same(lines("--where", "a+b == 7", log), ["7 1 2", "3 4"])
    same(lines("--where", "!isfinite(a)", log), [])
    for name in (
        "*p",
        "-x",
        "(float)-x",
        "p->n * 2",
        "i++",
        "2 * n",
        "tid / 32 & 3",
        "(1u << k) - 1",
        "a[i - 1] / (n)",
        "abs(x)",
    ):
        same(
            (name, matching(Site("%d", ((name, INT32),)), [(1,), (2,)], f"{name} > 1")), (name, [1])
        )


def test_source_text_wins_over_a_label_and_that_over_a_place():
    site = Site("x=%d y=%d block=%d", (("y", INT32), ("n", INT32), ("m", INT32)))
    rows = [(1, 2, 3), (2, 1, 0)]
    for condition, lanes in {"x == 1": [0], "y == 1": [0], "block == 3": [0]}.items():
        same((condition, matching(site, rows, condition)), (condition, lanes))
    log = save([said("host", device=-1), said("gpu")])
    same(lines("--where", "block == 0", log), ["gpu"])


def test_a_label_is_never_a_fragment_a_sentences_end_or_one_of_two():
    def site(text, *names):
        return Site(text, tuple((name, INT32) for name in names))

    same(matching(site("sum of this block: %d", "s"), [(3,), (0,)], "block == 0"), [0, 1])
    same(matching(site("a[0]=%d a[1]=%d", "p", "q"), [(1, 2), (2, 1)], "a[1] == 1"), [1])
    for unnamed in (
        site("x - y=%d %d", "x - y", "n"),
        site("x-y=%d %d", "d", "n"),
        site("y=%d y=%d", "m", "n"),
    ):
        refused("--where", "y == 1", save([Group(unnamed, {0: (1, 1)})]), saying="no site has")


def test_a_question_with_no_answer_says_why():
    log = save([Group(Site(f"{name}=%d", (("v", INT32),)), {0: (1,)}) for name in ("loss", "rate")])
    refused("--where", "loss > rate", log, saying="no one site has all")
    refused("--where", "los > 0", log, saying="did you mean 'loss'?")
    refused("--where", "thred == 0", log, saying="did you mean 'thread'?")
    contains(dump("--where", "!(los > 0)", "--head", 1, log).errors, "did you mean 'loss'?")


def random_arithmetic(rng, depth):
    """Its text, how tightly that binds, and its value for a row as C has it."""
    if not depth or rng.random() < 0.2:
        pick = rng.randrange(5)
        return ("a", "b", "$1", "3", "7")[pick], 3, lambda row: (*row, row[0], 3, 7)[pick]
    sign = rng.choice("+-*/%~|")
    left, binds, first = random_arithmetic(rng, depth - 1)
    if sign in "~|":
        apply = abs if sign == "|" else lambda value: -value
        return f"{'abs' if sign == '|' else '-'}({left})", 3, lambda row: apply(first(row))
    right, right_binds, second = random_arithmetic(rng, depth - 1)
    level = 1 if sign in "+-" else 2
    left = left if binds >= level else f"({left})"
    right = right if right_binds > level and right[0] != "-" else f"({right})"

    def value(row):
        a, b = first(row), second(row)
        if sign in "/%":
            rest = math.fmod(a, b) if b else math.nan
            return rest if sign == "%" or not b else (a - rest) / b
        return a + b if sign == "+" else a - b if sign == "-" else a * b

    space = rng.choice(("", " "))
    return f"{left}{space}{sign}{space}{right}", level, value


def test_random_arithmetic_agrees_with_c():
    rng = random.Random(1)
    site = Site("%d %d", (("a", INT32), ("b", INT64)))
    rows = [(rng.randint(-9, 9), rng.randint(-9, 9)) for _ in range(32)]
    for _ in range(150):
        text, _, value = random_arithmetic(rng, 4)
        expected = [lane for lane, row in enumerate(rows) if value(row) > row[1]]
        same((text, matching(site, rows, f"{text} > b")), (text, expected))


def test_where_keeps_every_bit_of_an_integer():
    site = Site("%d %d", (("big", UINT64), ("small", INT64)))
    rows = [(2**64 - 1, -(2**63)), (2**64 - 2, 1 - 2**63)]
    same(matching(site, rows, "big == 18446744073709551614"), [1])
    same(matching(site, rows, "small < -9223372036854775807"), [0])


def test_where_reaches_into_strings_vectors_and_arrays():
    arguments = (("p->name", STRING), ("v", vector(FLOAT32, 2)), ("a", array(FLOAT64)))
    site = Site("%s %g %g %d", (*arguments, ("n < m", INT32)))
    rows = [("in && out", (1, 2), (5, math.nan), 0), ("b", (2, 1), (), 1), ("", (0, 0), (0, 5), 0)]
    for condition, lanes in {
        "p->name == 'in && out'": [0],
        "v == 2": [0, 1],
        "v.y == 2": [0],
        "a[1] == 5": [2],
        "v.y - v.x == 1": [0],
        "v * a == 5": [0],
        "v * 2 > v + v": [],
        "abs(v - 1) == 0": [0, 1],
        "isfinite(a)": [2],
        "$3[0] == 5": [0],
        "nonfinite": [0],
        "`n < m` == true": [1],
    }.items():
        same((condition, matching(site, rows, condition)), (condition, lanes))


def test_a_bad_filter_is_refused_with_the_cause():
    log = save([said("here")])
    for option, value, cause in (
        ("--where", " > 1", "single quotes"),
        ("--where", "1 < i < 5", "join comparisons"),
        ("--where", "(i > 1", "not matched"),
        ("--where", "i > 1,000", "not a number"),
        ("--where", "$0 > 1", "a position is"),
        ("--where", "(" * 500 + "nan" + ")" * 500, "nested too deeply"),
        ("--where", "i + " * 300 + "i > 0", "too many parts"),
        ("--where", "thread == 0-3", "write a range"),
        ("--where", "isfinite", "isfinite(x)"),
        ("--where", "i" * 5000, "longer than"),
        ("--grep", "(", "not a regular expression"),
        ("--level", "loud", "is not a level"),
        ("--thread", "9-3", "ends before it starts"),
        ("--block", "1:2:3:4", "more than three"),
        ("--site", "a.cu:x", "whole number"),
    ):
        refused(option, value, log, saying=cause)
