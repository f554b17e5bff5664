"""Logs that are large, odd or hostile."""

import math
import os
import random
import re
import sys
from dataclasses import replace

from harness import ROOT, contains, random_log, same, save
from odd_logs import odd_group, odd_site
from page import VALUE, Page
from spec_writer import FLOAT32, FLOAT64, INT64, STRING, UINT64, Group, Site, array

# Chooses each argument, and has each chart give the records of its first and last cells.
WALK = """for (const link of [...document.querySelectorAll('.sites .link')].slice(0, 25)) {
  link.click();
  for (let i = 0; document.querySelectorAll('canvas')[i]; i++)
    for (const key of ['Enter', 'End', 'Enter', 'n', 'Enter'])
      document.querySelectorAll('canvas')[i].dispatchEvent(new KeyboardEvent('keydown', {key}));
  if (/undefined|\\[object/.test(document.body.innerText)) throw Error(link.innerText);
}"""


def test_one_nan_among_a_million_values_shows():
    site = Site("%g", (("row", array(FLOAT32)),))
    groups = []
    for i in range(25_000):
        step, block = i // 25, i * 7 % 997
        values = [math.nan if (i, j) == (15_432, 9) else float(step) for j in range(40)]
        place = {"block": (block, 0, 0), "grid_size": (997, 1, 1), "marks": {"step": step}}
        groups.append(Group(site, {0: (values,)}, i, launch=step + 1, **place))
    page = Page(save(groups, groups_in_chunk=2000))
    contains(page.text(".explorer"), "Merged: each column is", "each row is")
    assert page.pixels_of("Blocks against", "nan") >= 25
    assert page.pixels_of("row over step", "nan") >= 25
    totals = f"{page.chart('Blocks against')}.items.reduce((sum, i) => sum + i.cell.finite, 0)"
    same(page.run(totals), 999_999)
    title, facts = page.point("Blocks against", "c.nans")
    steps, blocks = (range(int(a), int(b) + 1) for a, b in re.findall(r"(\d+)\D(\d+)", title))
    assert 617 in steps and 348 in blocks
    same(facts["NaN"], "1")
    page.click("Blocks against", "c.nans")
    contains(page.texts(".inspector td")[0], "nan")
    page.check_inspector()


def test_text_stays_text_and_commands_are_quoted():
    attack = "</script><!--<img src=//example.invalid/x onerror=alert(1)>\x1b[2J\u202e"
    file = "it's $(touch made) `touch made` <b>.cu"
    arguments = ((attack, FLOAT32), ("s", STRING))
    site = Site(attack + "%g %s", arguments, file=file, function=attack)
    groups = [Group(site, {0: (math.nan, b"\xff</script>")}, kernel=attack, marks={"nan": 3})]
    for name in ("-a'; touch made; '<i>", os.fsdecode(b"\xff\n'$(touch made)!\\")):
        page = Page("--", save(groups, name))
        page.run(WALK)
        same(page.each("img, b > b, h1 i", "e.outerHTML"), [])
        contains(page.text(".finding"), attack[:-5] + "\\x1b[2J\\u202e", file, "\\xff</script>")
        same(len(page.run_command()), 1)
        page.click("Blocks against", "true")
        same(len(page.run_command("figure > .inspector")), 1)
        assert not os.path.exists("made")


def test_extreme_numbers():
    largest = sys.float_info.max
    site = Site("%g %llu %lld", (("x", FLOAT64), ("u", UINT64), ("n", INT64)))
    rows = {0: (largest, 2**64 - 1, -(2**63)), 1: (largest, 0, 1), 2: (-largest, 1, 2)}
    steps = (-(2**63), -1, 0, 2**62 + 1, 2**63 - 1)
    groups = [Group(site, rows, marks={"step": step}) for step in steps]
    groups += [replace(groups[2], rows={0: (5e-324, 1, 1)}, grid_size=(2**31 - 1, 65535, 65535))]
    page = Page(save(groups))
    contains(page.text(".sites"), "18446744073709551615", "-9223372036854775808")
    title, facts = page.point("x over step", "c.key[0] == '4611686018427387905'")
    same((title, facts["mean"]), (f"step {2**62 + 1}", "5.99231e307"))
    page.click("x over step", "c.key[0] == '4611686018427387905'")
    page.check_inspector()
    page.choose("Scale", "log")
    page.run(WALK)


def test_every_type_and_every_old_log():
    for log in (random_log(), *sorted((ROOT / "tests/golden").glob("*.gpulog"))):
        Page(log).run(WALK)


def test_logs_that_no_program_would_write():
    for seed in range(6):
        pick = random.Random(seed).choice
        sites = [odd_site(pick) for _ in range(12)]
        Page(save([odd_group(pick(sites), pick) for _ in range(100)])).run(WALK)


def test_many_spans_are_merged_and_none_is_dropped():
    site = Site("load", (("", UINT64),), kind="span")
    page = Page(
        save([Group(site, {0: (90,)}, i, sm=i % 132) for i in range(30_000)], groups_in_chunk=2000)
    )
    contains(page.text(".timeline"), "30,000 spans", "Merged: an SM's spans")
    page.click("Spans by SM", "c.sm == 7 && c.start > 9000")
    same(str(len(page.run_command())), page.facts(".inspector")["records"])


def test_thousands_of_sites_fit_and_the_last_ones_nan_is_found():
    sites = [replace(VALUE, line=line, format="<" * 300 + "%d %g") for line in range(1, 5001)]
    groups = [Group(site, {0: (1, 2), 1: (3, 4)}, marks={"step": 1}) for site in sites]
    page = Page(save([*groups, Group(sites[-1], {4: (0, math.nan)})], groups_in_chunk=500))
    contains(
        page.text(),
        "10,001 records · 5,000 sites",
        "First NaN",
        "a.cu:5000",
        "did not fit on the page",
    )


def test_hundreds_of_ranks():
    groups = [
        Group(VALUE, {0: (0, math.inf if (rank, step) == (277, 3) else step)}, step, rank)
        for rank in range(300)
        for step in range(5)
    ]
    page = Page(save([replace(group, launch=group.time + 1) for group in groups]))
    same(page.texts(".rank button")[:2], ["rank 277", "rank 0"])
    contains(page.text(".explorer"), "288 more")
