"""The page's charts: pointing, clicking and keys give the log's own figures."""

import json
import math
from pathlib import Path

from harness import contains, same, save
from page import VALUE, Page, training
from spec_writer import FLOAT32, FLOAT64, UINT32, UINT64, Group, Site, log_of


def test_a_step_has_its_minimum_mean_and_maximum():
    page = Page(save(list(training())))
    figures = {"minimum": "300", "mean": "301.9922", "maximum": "303.9844", "records": "256"}
    same(page.point("x over step", "c.key[0] == 3"), ("step 3", figures | {"launch": "4"}))
    same(page.point("x over step", "c.key[0] == 8")[1]["NaN"], "3")
    assert page.pixels_of("x over step", "nan") > 0
    page.click("x over step", "c.key[0] == 8")
    contains(page.texts(".inspector td")[0], "x=nan")
    page.check_inspector()
    page.choose("Over", "launch")
    same(page.point("x over launch", "c.key[0] == 4"), ("launch 4", figures))


def test_values_that_explode_get_a_log_scale():
    page = Page(save(list(training(bad_step=99, value=lambda step, _: 10.0 ** (2 * step)))))
    contains(page.text(".legend"), "log scale")
    logarithmic = page.run(f"{page.chart('x over')}.toDataURL()")
    page.choose("Scale", "linear")
    assert "log scale" not in page.text(".legend")
    assert page.run(f"{page.chart('x over')}.toDataURL()") != logarithmic


def test_a_mean_that_is_the_same_everywhere_gives_way_to_the_maximum():
    contains(Page(save(list(training()))).text(".legend"), "mean:")
    page = Page(save(list(training(value=lambda step, thread: 1 + step * (-1) ** thread))))
    same(page.each('select[name="Colour by"]', "e.selectedOptions[0].text"), ["maximum"])
    contains(page.text(".legend"), "maximum:")


def test_the_block_of_the_first_nan_is_kept_at_the_sites_before_and_after_it():
    early, late = (Site("%g", ((name, FLOAT32),), line=len(name)) for name in ("early", "late"))
    groups = []
    for group in training(steps=100):
        rows = {lane: (group.launch + lane / 32,) for lane in range(32)}
        place = {name: getattr(group, name) for name in ("launch", "block", "grid_size", "warp")}
        groups += [Group(early, rows, **place), group, Group(late, rows, **place)]
    page = Page(save(groups))
    for name in ("early", "late"):
        page.click_button(name)
        for thread in (16, 48):
            cell = page.point("The threads of block 2 in launch 8", f"c.key[0] == {thread}")
            same(cell, (f"thread {thread}", {"value": "8.5", "records": "1"}))


def test_a_click_leads_from_a_step_to_a_block_to_a_thread():
    page = Page(save(list(training())))
    bad = page.run(f"{page.chart('Blocks')}.items.filter(i => i.bad).map(i => i.cell.key)")
    same(sorted(block for step, block, _ in bad if step == 8), [1, 2, 3])
    same(min(bad)[:2], [7, 2])
    contains(page.text(".closeups"), "grid of launch 8", "threads of block 2 in launch 8")
    page.click("Blocks against", "c.column == 4 && c.row == 1")
    same(page.text(".inspector h4"), "step 4, block 1")
    page.check_inspector()
    page.click_button("Close")
    same(page.point("The grid of launch 5", "c.key[0] == 3")[1]["minimum"], "403")
    page.click("The grid", "c.key[0] == 3")
    page.check_inspector()
    thread = ("thread 48", {"value": "403.75", "records": "1"})
    same(page.point("The threads of block 3 in launch 5", "c.key[0] == 48"), thread)
    page.click("The threads", "c.key[0] == 48")
    same(page.texts(".inspector td"), ["i=48 x=403.75"])
    page.check_inspector()


def test_the_keyboard_reaches_a_nan_and_its_records():
    page = Page(save(list(training())))
    for _ in range(20):
        if not page.run(f"document.activeElement == {page.chart('Blocks against')}"):
            page.press("Tab")
    for key, cell in (("Home", "0, block 2"), ("ArrowDown", "0, block 3"), ("n", "7, block 2")):
        page.press(key)
        same(page.text(".tooltip strong"), f"step {cell}")
    page.press("ArrowRight")
    page.press("Enter")
    same(page.text(".inspector h4"), "step 8, block 2")
    page.check_inspector()


def test_dark_mode_redraws_the_charts():
    page = Page(save(list(training())), dark=True)
    dark = page.each("body", "getComputedStyle(e).backgroundColor")
    marked = page.pixels_of("Blocks against", "nan")
    page.click_button("Light / dark")
    assert page.each("body", "getComputedStyle(e).backgroundColor") != dark
    assert 0 < marked * 0.9 < page.pixels_of("Blocks against", "nan")


def test_grids_and_blocks_of_three_axes():
    size = {"grid_size": (3, 2, 2), "block_size": (4, 4, 2)}
    blocks = [(x, y, z) for z in range(2) for y in range(2) for x in range(3)]
    rows = [{lane: (lane, 100 * i + lane) for lane in range(32)} for i in range(len(blocks))]
    page = Page(save([Group(VALUE, r, block=b, **size) for r, b in zip(rows, blocks, strict=True)]))
    page.click("The grid", "c.column == 1 && c.row == 3")
    same(page.text(".inspector h4"), "block 1:1:1")
    page.check_inspector()
    thread = ("thread 2:1:1", {"value": "1022", "records": "1"})
    same(page.point("The threads of block 1:1:1", "c.column == 2 && c.row == 5"), thread)
    page.click("The threads", "c.column == 2 && c.row == 5")
    page.check_inspector()


def test_host_threads_against_time():
    place = {"device": -1, "launch": 0, "grid_size": (1, 1, 1), "block_size": (1, 1, 1)}
    groups = [Group(VALUE, {0: (i, i)}, 7 * i, block=(i % 3, 0, 0), **place) for i in range(2000)]
    page = Page(save(groups))
    contains(page.text(".explorer"), "Merged: each column is 128 ns")
    page.click("Host threads against time", "c.column == 5 && c.row == 2")
    page.check_inspector()


def test_a_triton_tile_is_a_heat_map():
    def tile(name):
        text = f"pid (%u, %u, %u) idx (%1u, %2u) {name}: %f\n"
        site = Site(text, (("", UINT32),) * 5 + (("", FLOAT64),), 0, "", "", kind="print")
        for row in range(8):
            values = [math.inf if (row, i) == (5, 20) else row + i / 100 for i in range(32)]
            yield Group(site, {i: (0, 0, 0, row, i, values[i]) for i in range(32)}, warp=row % 2)

    page = Page(save([*tile("acc[0]"), *tile("other")]))
    same(page.texts(".sites .name"), ["acc[0]", "other"])
    element = ("index (3, 17)", {"value": "3.17", "records": "1"})
    same(page.point("The tile", "c.row == 3 && c.column == 17"), element)
    assert page.pixels_of("The tile", "infinity") > 0
    page.click("The tile", "c.row == 5 && c.column == 20")
    contains(page.text(".inspector td"), "idx (5, 20) acc[0]: inf")
    page.check_inspector()


def test_an_element_that_several_threads_print_counts_once():
    text = "pid (%u, %u, %u) idx (%1u) x: %f\n"
    site = Site(text, (("", UINT32),) * 4 + (("", FLOAT64),), 0, "", "", kind="print")
    rows = {i: (0, 0, 0, i % 4, [1, math.nan, 2, 6][i % 4]) for i in range(32)}
    groups = [Group(site, rows, warp=warp, block_size=(64, 1, 1)) for warp in (1, 0)]
    Path("cut").write_bytes(log_of(groups)[:-1])
    page = Page("cut", status=3)
    same(page.texts(".sites td.number"), ["1", "3", "6", "1", "0", "0"])
    same(page.point("The tile", "c.column == 1"), ("index (1)", {"NaN": "1", "records": "1"}))
    contains(page.text(".warps .legend"), "2 warps: pid")


def test_a_masks_cells_keep_their_finite_colour():
    def value(step, thread):
        return -math.inf if thread % 2 else step

    page = Page(save(list(training(bad_step=99, value=value))))
    same(page.pixels_of("Blocks against", "infinity"), 0)
    area = page.run(
        f"{page.chart('Blocks against')}.items.reduce((sum, i) => sum + i.width * i.height, 0)"
    )
    assert 0 < page.pixels_of("Blocks against", "negative") < area / 4
    facts = page.point("Blocks against", "c.column == 3")[1]
    same((facts["value"], facts["-inf"], "inf" in facts), ("3", "32", False))


def test_spans_get_a_timeline_by_sm():
    load, add = (Site(n, (("", UINT64),), line=len(n), kind="span") for n in ("load", "add"))
    groups = []
    for sm in range(6):
        place = {"sm": sm, "block": (sm, 0, 0), "grid_size": (6, 1, 1)}
        groups += [Group(load, {0: (4000,)}, 4000 + sm, **place)]
        groups += [Group(add, {0: (500 * (sm + 1),)}, 9000, **place)]
    page = Page(save(groups))
    title, facts = page.point("Spans by SM", "c.sm == 3 && c.mean < 4000")
    same((title, facts["from"], facts["took"]), ("add, SM 3", "7 µs", "2 µs"))
    page.click("Spans by SM", "c.sm == 3 && c.mean < 4000")
    same([json.loads(line)["args"] for line in page.run_command()], [[2000]])
    before = page.pixels_of("Spans by SM", "hue-1")
    page.click_button("Zoom in")
    assert page.pixels_of("Spans by SM", "hue-1") > 1.5 * before


def test_spans_that_are_written_late_keep_their_times_and_are_no_warps_last_word():
    inner, outer = (Site(n, (("", UINT64),), line=3, kind="span") for n in ("inner", "outer"))
    groups = [
        Group(VALUE, {0: (1, 2.0)}, 9000),
        Group(inner, {0: (1000,)}, 3000),
        Group(outer, {0: (7000,)}, 8000),
    ]
    Path("cut").write_bytes(log_of(groups)[:-1])
    page = Page("cut", status=3)
    title, facts = page.point("Spans by SM", "c.mean < 4000")
    same((title, facts["from"], facts["to"]), ("inner, SM 0", "1 µs", "2 µs"))
    page.click("Spans by SM", "c.mean < 4000")
    same(page.text(".timeline .inspector td"), "inner took 1000 ns")
    contains(page.text(".warps .legend"), "1 warp: a.cu:13")
