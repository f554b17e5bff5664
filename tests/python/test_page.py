"""Every figure on the page is the one that gpulog.read gives, for logs of many shapes."""

import math
import random
import re

import pytest
from browser import CHROMIUM
from harness import save
from spec_writer import FLOAT32, FLOAT64, INT32, UINT64, Group, Site

import gpulog

if not CHROMIUM:
    pytest.skip("Chromium is not installed", allow_module_level=True)

from page import Page

UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


def numbers(rng, sites, *, ranks=1, steps=1, blocks=1, odd=()):
    for step in range(steps):
        for rank in range(ranks):
            for site in sites:
                for block in rng.sample(range(blocks), rng.randint(1, blocks)):
                    pool = [*odd, *(rng.gauss(step, 3) for _ in range(8))]
                    lanes = rng.sample(range(32), rng.randint(1, 32 if len(sites) < 9 else 2))
                    rows = {lane: (rng.randint(-9, 99), rng.choice(pool)) for lane in lanes}
                    place = {"block": (block, 0, 0), "grid_size": (blocks, 1, 1), "rank": rank}
                    yield Group(
                        site, rows, 999 * step, launch=step + 1, marks={"step": step}, **place
                    )


def sites_of(count, code=FLOAT32):
    return [Site("n=%d x=%g", (("i", INT32), ("v", code)), line=i + 1) for i in range(count)]


def spans(rng, launches, sms):
    sites = [
        Site(name, (("nanoseconds", UINT64),), line=len(name), kind="span") for name in ("a", "bb")
    ]
    for launch in range(1, launches + 1):
        for i, site in enumerate(sites):
            for sm in range(sms):
                end = launch * 300_000 + 2500 * i + rng.randrange(500)
                yield Group(site, {0: (rng.randint(1500, 2500),)}, end, launch=launch, sm=sm)


def messages(rng, count):
    for i in range(count):
        line = rng.randrange(6)
        yield Group(
            Site(f"at {line}", line=line, level=("info", "warn", "error")[line % 3]), time=i
        )


SHAPES = {
    "masks": lambda rng: numbers(rng, sites_of(2), steps=9, blocks=5, odd=[-math.inf] * 4),
    "trouble": lambda rng: numbers(
        rng, sites_of(3, FLOAT64), steps=40, blocks=3, odd=[math.nan, math.inf, -math.inf, -1e308]
    ),
    "many steps": lambda rng: numbers(rng, sites_of(1), steps=1500, blocks=2),
    "many sites": lambda rng: numbers(rng, sites_of(2000)),
    "many ranks": lambda rng: numbers(rng, sites_of(2), ranks=70, steps=6, blocks=2),
    "few spans": lambda rng: spans(rng, 3, 4),
    "many spans": lambda rng: spans(rng, 110, 132),
    "messages": lambda rng: messages(rng, 500),
    "three records": lambda rng: messages(rng, 3),
}


def figures_of(values):
    finite = [value for value in values if math.isfinite(value)]
    mean = math.fsum(value / len(finite) for value in finite)
    extremes = [min(finite), mean, max(finite)] if finite else [None] * 3
    counts = [sum(map(math.isnan, values)), values.count(math.inf), values.count(-math.inf)]
    return pytest.approx(extremes + counts, rel=2e-6, abs=1e-6)


def number_in(text):
    return None if text == "\N{EN DASH}" else float(text.replace(",", ""))


def check_table(page, log):
    page.run("document.querySelector('.sites > button')?.click()")
    rows = page.each(".sites tbody", "[...e.rows].map(r => [...r.cells].map(c => c.textContent))")
    shown = {own[0][0].split()[0]: own for own in rows}
    assert len(shown) == len(log)
    for site, table in log.items():
        own = shown[str(site)]
        assert re.search(f"{len(table):,} records?$", own[0].pop(0))
        for name, row in zip(site.value_names, own, strict=False):
            assert row[0] == name
            assert list(map(number_in, row[2:8])) == figures_of(table[name].to_pylist())


def check_steps(page, log):
    """The first value's chart over the steps, as its tooltips would give it."""
    name, place = re.fullmatch(r"(\w+) at (\S+)", page.text(".explorer h2")).groups()
    rows = log[place].select(["step", name]).to_pylist()
    page.choose("Over", "step")
    cells = page.run(
        f"{page.chart(f'{name} over step')}.items.map(i => ({{...i.cell, members: 0}}))"
    )
    merged = re.search(r"each column is (\d+) values", page.text(".explorer"))
    by_column = {}
    for row in rows:
        by_column.setdefault(row["step"] // int(merged[1] if merged else 1), []).append(row[name])
    assert sorted(cell["key"][0] for cell in cells) == sorted(by_column)
    for cell in cells:
        extremes = [cell[n] if cell["finite"] else None for n in ("minimum", "mean", "maximum")]
        shown = [*extremes, cell["nans"], cell["infinities"], cell["negatives"]]
        assert shown == figures_of(by_column[cell["key"][0]])


def check_spans(page, rows):
    by_launch = {}
    for row in rows:
        by_launch.setdefault(row["launch"], []).append(row)
    first, *options = page.each('select[name="Launch"]', "[...e.options].map(o => o.text)")[0]
    assert (first, len(options)) == (f"all {len(by_launch)}", len(by_launch))
    for option in options:
        launch, length, unit = re.fullmatch(r"(\d+) \((\S+) (\S+)\)", option).groups()
        own = by_launch[int(launch)]
        expected = max(r["time_ns"] for r in own) - min(
            r["time_ns"] - r["nanoseconds"] for r in own
        )
        assert float(length) * UNITS[unit] == pytest.approx(expected, rel=1e-3)
    drawn = "[...document.querySelectorAll('.timeline canvas')].flatMap(c => c.items)"
    for option, count in [(None, len(rows) // len(options)), (first, len(rows))]:
        if option:
            page.choose("Launch", option)
        assert page.text(".timeline figcaption").startswith(f"{count:,} spans")
        assert page.run(f"{drawn}.reduce((sum, i) => sum + i.cell.records, 0)") == count
    for option in options[:: len(options) // 3]:
        page.choose("Launch", option)
        assert page.run(f"{drawn}.every(i => i.cell.launches.every(n => n == {option.split()[0]}))")


@pytest.mark.parametrize("shape", SHAPES)
def test_the_pages_figures_are_the_logs(shape, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = Page(save(list(SHAPES[shape](random.Random(shape))), groups_in_chunk=1000))
    log = gpulog.read("log")
    rows = log.to_arrow().to_pylist()
    assert re.match(f"{len(rows):,} records · {len(log):,} sites? ·", page.text(".top .note"))
    for level, noun in (("error", "error"), ("warn", "warning")):
        count = sum(len(table) for site, table in log.items() if site.level == level)
        titles = [
            title for title in page.texts(".finding h3") if re.fullmatch(f".* {noun}s?", title)
        ]
        assert [int(title.split()[0]) for title in titles] == [count] * (count > 0)
    if nans := sum(math.isnan(row.get("x", 0)) for row in rows):
        assert f"It is the first of {nans:,}." in page.texts(".finding")[0]
    check_table(page, log)
    if "step" in rows[0]:
        check_steps(page, log)
    if "spans" in shape:
        check_spans(page, rows)
