import csv
import io
import math
import random
import struct
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import spec_reader
from harness import LOSS, STEP, dump, random_log, records, said, same, save, strict_json
from spec_writer import (
    EPOCH,
    FLOAT32,
    FLOAT64,
    INT64,
    POINTER,
    STRING,
    UINT64,
    Group,
    Site,
    array,
    vector,
)

FIELDS = (
    "time_ns level rank device launch sm block warp thread file line function message args kind"
    " kernel marks template_arguments"
)
TEXTS = ("file", "function", "kernel", "template_arguments")
HOSTILE = [
    '=HYPERLINK("x")',
    " +1",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    'a,"b"\r\nc\\',
    "\x1b]0;title\x07\x9b\x7f\0",
    "café 😀",
]


def exported(value, code):
    """What the exports make of a value from spec_reader."""
    if isinstance(value, list):
        return [exported(element, code) for element in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return hex(value) if code & 15 == POINTER else value


def check_against_the_specification(log):
    expected = list(spec_reader.read(Path(log).read_bytes()))
    actual = records(log)
    assert expected
    for ours, theirs in zip(actual, expected, strict=True):
        pairs = zip(theirs["args"], theirs["arguments"], strict=True)
        theirs["args"] = [exported(value, code) for value, (code, _) in pairs]
        theirs |= {name: theirs[name].decode() for name in TEXTS}
        same(list(ours.pop("values").values()), ours["args"])
        del ours["message"]
        same(ours, {name: theirs[name] for name in ours})


def test_a_reader_made_from_the_specification_finds_the_same_records():
    check_against_the_specification(random_log())


def test_a_record_has_every_field():
    place = {"rank": 2, "device": 1, "launch": 3, "sm": 7, "warp": 1, "block": (1, 2, 0)}
    log = save([Group(STEP, {3: (5, 0.5)}, time=9, block_size=(8, 8, 1), **place)])
    values = [EPOCH + 9, "info", 2, 1, 3, 7, [1, 2, 0], 1, [3, 4, 0], "src/a.cu", 10, "kernel"]
    (record,) = records(log)
    same(list(record), [*FIELDS.split(), "values"])
    same(record.pop("values"), {"i": 5, "x": 0.5})
    same(list(record.values()), [*values, "i=5 x=0.5", [5, 0.5], "message", "", {}, ""])
    row = f'{EPOCH + 9},info,2,1,3,7,1:2:0,1,3:4:0,"src/a.cu",10,"kernel","i=5 x=0.5","[5,0.5]"'
    row += ',message,"","{}","",5,0.5'
    same(dump("--format", "CSV", log).out, FIELDS.replace(" ", ",") + f',"i","x"\n{row}\n')


def test_values_are_exact():
    types = (UINT64, INT64, FLOAT64, POINTER, STRING, array(vector(FLOAT32, 2)))
    site = Site("%u %d %g %p %s %g", tuple(("", code) for code in types))
    row = (2**64 - 1, -(2**63), -0.0, 255, None, (math.nan, math.inf, -math.inf, 1))
    expected = '[18446744073709551615,-9223372036854775808,-0.0,"0xff",null,'
    expected += '[["NaN","Infinity"],["-Infinity",1.0]]]'
    assert expected in dump("--format", "jsonl", save([Group(site, {0: row})])).out


def test_floats_come_back_bit_for_bit():
    noise = random.Random(1)
    rows = [struct.unpack("<df", noise.randbytes(12)) for _ in range(2000)]
    rows += [(noise.random() * 10**power, 2.0**power) for power in range(-30, 30)]
    rows += [(5e-324, 2.0**-149), (1.7976931348623157e308, 0.0)]
    rows = [row for row in rows if all(map(math.isfinite, row))]
    site = Site("%g %g", (("", FLOAT64), ("", FLOAT32)))
    log = save([Group(site, {0: row}) for row in rows])
    same([tuple(record["args"]) for record in records(log)], rows)


def test_floats_take_no_more_digits_than_they_need():
    noise = random.Random(2)
    values = [2.0**power for power in range(-60, 60)]
    values += [math.nextafter(10.0**power, side) for power in range(-15, 20) for side in (0, 1e99)]
    for _ in range(2000):
        value = noise.uniform(-10, 10) * 10 ** noise.randint(-14, 18)
        values += [value, float(f"{value:.15g}"), *struct.unpack("f", struct.pack("f", value))]
    site = Site("", (("", array(FLOAT64)),))
    out = dump("--format", "jsonl", save([Group(site, {0: (values,)})])).out
    for shown, value in zip(
        out.split('"args":[[')[1].split("]")[0].split(","), values, strict=True
    ):
        spellings = (f"{value:.{count}g}" for count in (15, 16, 17))
        same(shown.removesuffix(".0"), next(text for text in spellings if float(text) == value))


def test_any_byte_is_escaped_wherever_it_lies():
    site = Site("%s", (("", STRING),))
    letters = [chr(code) for code in (1, 10, 31, 32, 33, 34, 35, 91, 92, 93, 126, 127, 0x9B, 0xE9)]
    texts = [
        "a" * before + letter + "a" * after
        for letter in letters
        for before in range(18)
        for after in (0, 5, 8)
    ]
    log = save([Group(site, {0: (text,)}) for text in texts])
    same([record["message"] for record in records(log)], texts)
    assert dump("--format", "jsonl", log).out.replace("\n", "").isprintable()


def csv_rows(log):
    return list(csv.DictReader(io.StringIO(dump("--format", "csv", log).stdout.decode(), "")))


def hostile_log():
    sites = [Site("%s", (("s", STRING),), file=text, function=text) for text in ("=a", '"\x1b')]
    return save([Group(site, {0: (text,)}) for site in sites for text in HOSTILE])


def test_csv_and_json_agree():
    log = random_log()
    for row, record in zip(csv_rows(log), records(log), strict=True):
        same(strict_json(row["args"]), record["args"])
        same(row["thread"], ":".join(map(str, record["thread"])))


def test_text_stays_text():
    log = hostile_log()
    same([record["message"] for record in records(log)], HOSTILE * 2)
    rows = csv_rows(log)
    same([strict_json(row["args"])[0] for row in rows], HOSTILE * 2)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row.values())
    trace = dump("--format", "trace", log).out
    strict_json(trace)
    assert 'c\\u005c"' in trace, "Perfetto misreads a final backslash in its short form"
    for output in (["--format=jsonl"], ["--format=csv"], ["--format=trace"], ["--stats"]):
        text = dump(*output, log).stdout.decode()
        assert all(letter.isprintable() or letter in "\t\n" for letter in text), output


def test_bytes_that_are_not_utf8_are_replaced_in_exports_and_kept_in_text():
    log = save([said(b"a\xff\xed\xa0\x80z")])
    same(records(log)[0]["message"], "a\ufffd\ufffd\ufffd\ufffdz")
    same(dump("--pattern", "{message}", log).stdout, b"a\xff\xed\xa0\x80z\n")


def test_a_stored_format_is_never_obeyed_blindly():
    log = save([Group(Site("%s %n %s%s %999999999d", STEP.arguments), {0: (1, 2.0)})])
    message = records(log)[0]["message"]
    assert message.startswith("<%s given integer 1> <unknown %n given 2> <missing %s>"), message
    assert len(message) < 200


def test_an_empty_log_gives_empty_exports():
    log = save([])
    same(records(log), [])
    same(dump("--format", "csv", log).out, FIELDS.replace(" ", ",") + "\n")
    same(strict_json(dump("--format", "trace", log).out)["traceEvents"], [])


def test_a_trace_has_tracks_under_each_sm():
    span = Site("load", (("", UINT64),), kind="span")
    groups = [
        Group(STEP, {0: (1, 0.5), 1: (2, 0.5)}, time=1500, sm=3),
        Group(span, {0: (1001,), 1: (900,)}, time=2001, sm=3),
        Group(span, {0: (500,)}, time=2200, sm=3, warp=1),
        Group(span, {4: (500,)}, time=2250, sm=3, warp=1),
        said("elsewhere", time=2300, sm=4, block=(1, 0, 0)),
        said("host", time=2400, device=-1),
        Group(LOSS, {0: (4,)}, time=2500, device=-1),
    ]
    trace = strict_json(dump("--format", "trace", save(groups)).out)
    events = trace["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
    start = EPOCH - int(trace["otherData"]["origin_ns"])

    def summary(event):
        track = names[event["pid"], 0], names[event["pid"], event["tid"]]
        time = round(event["ts"] * 1000) - start
        return (*track, event["ph"], event["name"], time, event.get("dur"))

    first = ("rank 0 GPU 0 SM 003", "slot 00")
    expected = [
        (*first, "i", "i=1 x=0.5", 1500, None),
        (*first, "i", "i=2 x=0.5", 1500, None),
        (*first, "X", "load", 1000, 1.001),
        (first[0], "slot 01", "X", "load", 1700, 0.5),
        (first[0], "slot 02", "X", "load", 1750, 0.5),
        ("rank 0 GPU 0 SM 004", "slot 00", "i", "elsewhere", 2300, None),
        ("rank 0 host", "thread 0", "i", "host", 2400, None),
        ("rank 0 host", "thread 0", "i", "gpulog: lost 4 records", 2500, None),
    ]
    same([summary(event) for event in events if event["ph"] != "M"], expected)


def test_warps_take_a_traces_tracks_in_turn():
    """Two streams run 90 launches each, side by side. Each warp has two spans in a third."""
    inner, outer = (Site(name, (("", UINT64),), kind="span") for name in ("inner", "outer"))
    groups = [
        Group(
            site,
            {0: (length,)},
            time=500 * launch + end + warp,
            launch=launch,
            sm=sm,
            warp=warp,
            block=(sm, 0, 0),
        )
        for launch in range(1, 181)
        for site, length, end in ((inner, 100, 200), (inner, 100, 700), (outer, 900, 900))
        for sm in range(2)
        for warp in range(2)
    ]
    log = save(sorted(groups, key=lambda group: group.time))
    for memory in ("96M", "16K"):
        trace = strict_json(dump("--format", "trace", "--sort-memory", memory, log).out)
        tracks, warps = defaultdict(list), defaultdict(set)
        for event in (event for event in trace["traceEvents"] if event["ph"] == "X"):
            start, who = round(event["ts"] * 1000), event["args"]
            warp = who["launch"], who["block"][0], who["warp"]
            tracks[event["tid"]].append((start, start + round(event["dur"] * 1000), warp))
            warps[warp].add(event["tid"])
        same(sum(map(len, tracks.values())), len(groups))
        for slices in tracks.values():
            assert all(a[2] == b[2] or a[1] < b[0] for a, b in combinations(sorted(slices), 2))
        if memory == "96M":
            same((len(tracks), {len(own) for own in warps.values()}), (2 * 2 * 2, {1}))
        assert len(tracks) <= 24


def test_spans_that_are_written_late_give_the_same_trace():
    """Each of a slot's warps writes its kept spans after its last record, inner before outer."""
    inner, outer = (Site(name, (("", UINT64),), kind="span") for name in ("inner", "outer"))
    records, spans = [], []
    for block in range(6):
        start, place = 700 * block, {"block": (block, 0, 0)}
        records.append(said("done", time=start + 1000, **place))
        for site, length, end in ((inner, 100, 100), (inner, 100, 500), (outer, 900, 900)):
            spans.append(Group(site, {0: (length,)}, time=start + end, **place))

    def events(groups):
        trace = strict_json(dump("--format", "trace", save(groups)).out)
        return sorted(trace["traceEvents"], key=str)

    late = events(records + spans)
    same(late, events(sorted(records + spans, key=lambda group: group.time)))
    tracks = {(event["args"]["block"][0], event["tid"]) for event in late if event["ph"] != "M"}
    same(tracks, {(block, 2 + block % 2) for block in range(6)})
