"""A value has one name, in every question and every output."""

import csv
import io
import math
import random

from harness import LOSS, STEP, contains, dump, lines, records, refused, said, same, save
from spec_writer import FLOAT32, FLOAT64, INT32, POINTER, STRING, UINT32, Group, Site, vector

TRITON = Site(
    "pid (%u, %u, %u) idx (%2u, %2u) row sums: %f\n",
    (*[("", UINT32)] * 5, ("sums", FLOAT64)),
    file="",
    line=0,
    kind="print",
)


def table(*arguments, **options):
    return list(csv.DictReader(io.StringIO(dump("--format", "csv", *arguments, **options).out, "")))


def random_site(rng):
    """With labels and sources that are missing, shared, or each other's."""
    words = ("loss", "x", "y", "n", "x_2", "arg1", "a[0]")
    count = rng.randint(1, 6)
    labels = [rng.choice(("", f"{rng.choice(words)}=", f"{rng.choice(words)}: ")) for _ in range(6)]
    sources = [rng.choice(("", "p->v", "i + 1", *words)) for _ in range(count)]
    text = ", ".join(f"{label}%d" for label in labels[:count])
    return Site(text, tuple((source, INT32) for source in sources))


def test_each_name_that_an_output_shows_finds_its_value_everywhere():
    rng = random.Random(1)
    for _ in range(60):
        site = random_site(rng)
        values = tuple(range(10, 10 + len(site.arguments)))
        log = save([Group(site, {0: values})])
        named = records(log)[0]["values"]
        same((site, tuple(named.values())), (site, values))
        (row,) = table(log)
        same({name: int(row[name]) for name in named}, named)
        same({row["name"]: row["minimum"] for row in records("--stats", log)}, named)
        condition = " && ".join(f"{name} == {value}" for name, value in named.items())
        same((site, len(lines("--where", condition, log))), (site, 1))


def test_a_label_comes_before_source_text_and_that_before_a_position():
    site = Site("loss=%g %d %d %d", (("l", FLOAT32), ("n", INT32), ("", INT32), ("n", INT32)))
    log = save([Group(site, {0: (-7.5, 1, 2, 3)})])
    same(records(log)[0]["values"], {"loss": -7.5, "n": 1, "arg3": 2, "n_4": 3})
    row = dump("--stats", log).out.splitlines()[2].split()
    same((row[0], row[-2:]), ("loss", ["from", "l"]))


def test_tritons_fields_are_pid_and_idx():
    log = save([Group(TRITON, {0: (3, 1, 0, 4, 5, 0.5), 1: (0, 3, 0, 5, 4, 1.5)})])
    names = ["pid", "pid[1]", "pid[2]", "idx", "idx[1]", "row sums"]
    same(list(records(log)[0]["values"]), names)
    for condition in ("pid == 3", "pid[0] == 3", "pid.y == 1", "idx[1] > idx", "row sums < 1"):
        same(
            (condition, [r["args"][5] for r in records("--where", condition, log)]),
            (condition, [0.5]),
        )
    refused("--where", "idx[2] == 0", log, saying="no site has")
    for name in ("row sums", "sums"):
        contains(dump("--tensor", name, log).out, "pid (3, 1, 0)")
    same([row["pid"] for row in records("--stats", "--by", "pid", log)][::6], [0, 3])


def test_csv_has_a_column_for_each_name_and_numbers_stay_numbers():
    bare = Site("%8.1f\n", (("", FLOAT64),), kind="print")
    kinds = (("s", STRING), ("v", vector(INT32, 2)), ("p", POINTER), ("t", INT32), ("s2", INT32))
    mixed = Site("%s %d %p thread=%d step=%d", kinds)
    groups = [Group(bare, {0: (-7.5,), 1: (-math.inf,)}, marks={"step": 3})]
    groups += [Group(mixed, {0: ("-1+2", (1, 2), 255, 8, 9)}, marks={"step": 4, "line": 1})]
    first, second, third, loss = table(save([*groups, Group(LOSS, {0: (1,)})]))
    same(
        (first["message"], first["arg1"], first["step"], first["s"]), ("    -7.5", "-7.5", "3", "")
    )
    same(float(second["arg1"]), -math.inf)
    expected = {"s": "'-1+2", "v": "[1,2]", "p": "0xff", "thread_4": "8", "step_5": "9"}
    assert (expected | {"step": "4", "line_mark": "1", "line": "10"}).items() <= third.items()
    same(len(loss), len(first))


def test_csv_says_when_a_value_came_too_late_for_a_column():
    late = Group(Site("late=%d", (("n", INT32),)), {0: (5,)})
    log = save([*[Group(STEP, {0: (1, 2)})] * 300, late])
    same(table(log)[-1]["late"], "5")
    rows = table("--sort-memory", "1K", log)
    same(
        (len(rows), rows[-2]["x"], rows[-1]["args"], "late" in rows[0]), (301, "2.0", "[5]", False)
    )
    contains(dump("--format", "csv", "--sort-memory", "1K", log).errors, "only in the column args")


def test_stats_as_csv_and_json_agree_with_the_records():
    rng = random.Random(2)
    odd = (math.nan, math.inf, -math.inf)
    groups = [
        Group(
            STEP,
            {lane: (lane, rng.choice((*odd, *range(-9, 9)))) for lane in range(rng.randint(1, 32))},
            marks={"step": rng.randrange(120)},
        )
        for _ in range(600)
    ]
    log = save([*groups, said("plain"), Group(LOSS, {0: (4,)})])
    rows = records("--stats", "--by", "step", log)
    spelled = [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows]
    same(table("--stats", "--by", "step", log), spelled)
    same(sum(row["lost"] for row in rows), 4)
    steps = sorted({group.marks["step"] for group in groups})
    of_x = [row for row in rows if row["name"] == "x"]
    for step, row in zip(steps, of_x, strict=True):
        values = [x for g in groups if g.marks["step"] == step for _, x in g.rows.values()]
        finite = list(filter(math.isfinite, values))
        same((row["step"], row["records"], row["finite"]), (step, len(values), len(finite)))
        same((row["minimum"], row["negative_inf"]), (min(finite), values.count(-math.inf)))
        assert math.isclose(row["mean"], sum(finite) / len(finite))
    assert len(dump("--stats", "--by", "step", log).out.splitlines()) < len(steps) + 10
