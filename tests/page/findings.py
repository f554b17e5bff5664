"""The page's first screen, its table, and the viewer's options."""

import html
import math
import re
from dataclasses import replace
from pathlib import Path

from harness import LOSS, ROOT, contains, dump, refused, said, same, save
from page import VALUE, Page, training
from spec_writer import INT32, STRING, Group, Site, log_of

GOLDEN = ROOT / "tests/golden"
REPORT = Site("%s", (("text", STRING), ("error", INT32)), level="error", kind="report")


def test_the_first_nan_is_on_the_first_screen_amid_its_threads_records():
    page = Page(save(list(training())))
    same(page.texts(".finding h3"), ["First NaN: x at step 7"])
    place = {"step": "7", "kernel": "update", "site": "a.cu:13", "block": "2", "thread": "37"}
    assert place.items() <= page.facts(".finding").items()
    before = [f"i=37 x={step}02.578" for step in (3, 4, 5, 6)]
    same(page.texts(".finding .records td"), before + ["i=37 x=nan"] * 3)
    contains(page.text(".stressed"), "launch 8 block 2 thread 37 step 7 in update")
    assert max(page.each(".finding", "e.getBoundingClientRect().bottom")) < 600
    contains(page.run_command(".finding")[0], "block 2 thread 37 step=7", "x=nan")
    contains(page.text(".finding"), "The command prints only this thread's records of launch 8.")
    same(len(page.run_command(".finding")), 1)


def test_an_earlier_infinity_does_not_hide_the_first_nan():
    page = Page(save([Group(VALUE, {3: (0, math.inf)}, launch=1), *training()]))
    same(
        page.texts(".finding h3"),
        ["First NaN: x at step 7", "First overflow: x is inf in launch 1"],
    )


def test_the_first_screen_has_the_words_of_findings():
    groups = [Group(VALUE, {i: (i, -math.inf if i % 2 else i) for i in range(32)}), *training()]
    groups += [Group(Site("odd", level=level)) for level in ("warn", "error")]
    for log in (save([*groups, Group(LOSS, {0: (5,)})]), GOLDEN / "fault.gpulog"):
        shown = Page(log).text(".findings")
        for line in dump("--findings", log).out.splitlines():
            contains(shown, *(" ".join(part.split()) for part in line.lstrip(" >$").split(": ")))


def test_a_warning_comes_first_and_every_line_of_a_short_log_shows_on_a_phone():
    text = "clamped a value that was out of range " * 4 + "x" * 80
    warning = Group(Site(text, level="warn", line=3), kernel="k" * 90)
    page = Page(save([said("begun"), warning, said("done")]))
    same(page.texts(".finding h3, .finding td"), ["1 warning", text])
    same(page.texts(".listing td"), ["begun", f"warn {text}", "done"])
    page.browser.open("page.html", width=390)
    assert max(page.each(".records td, .records th", "e.getBoundingClientRect().right")) < 390
    assert page.run("document.documentElement.scrollWidth") <= 390


def test_records_can_be_searched():
    groups = list(training(steps=80, bad_step=99))
    groups.insert(300, Group(Site("it's <odd>", level="warn")))
    page = Page(save(groups))

    def search(text):
        box = "document.querySelector('[type=search]')"
        page.run(f"{box}.value = {text!r}; {box}.dispatchEvent(new Event('input'))")
        return page.texts(".listing td")

    same(search("")[:2], ["i=0 x=0", "i=1 x=0.015625"])
    contains(page.text(".listing"), "of 20,481 records")
    same(search("I=63 x=7903.98"), ["i=63 x=7903.98"])
    same(search("block 1 thread 2 step 0 "), ["i=2 x=1.03125"])
    same(search("it's <"), ["warn it's <odd>"])
    same(len(page.run_command(".listing")), 1)
    same(search("x=4001.5"), [])
    same(len(page.run_command(".listing")), 7)
    search("")
    page.choose("Level", "warn and above")
    same(page.texts(".listing td"), ["warn it's <odd>"])


def test_the_table_has_the_figures_of_stats():
    page = Page(save(list(training())))
    stats = [[*line.split()[:7], "0"] for line in dump("--stats", "log").out.splitlines()[2:4]]
    same([text.replace(",", "") for text in page.texts(".sites td") if text], stats[0] + stats[1])
    contains(page.text(".site"), "a.cu:13", "3,072 records")
    bars = page.each(".histogram", "[...e.children].map(bar => bar.offsetHeight)")
    same(len(set(bars[0])), 1)  # of the threads' numbers
    page.click_button("i")
    same(page.text(".explorer h2"), "i at a.cu:13")


def test_a_real_fault_and_real_losses_come_first():
    page = Page(GOLDEN / "fault.gpulog")
    same(page.texts(".finding h3"), ["A kernel failed while it ran"])
    contains(page.text(".finding"), "cudaErrorIllegalAddress")
    same(page.texts(".finding td")[-1], "position 2 reads row 4294967295 of 1000")
    lost = int(re.search(r"total: .* (\d+) lost", dump("--stats", GOLDEN / "loss.gpulog").out)[1])
    page = Page(GOLDEN / "loss.gpulog")
    contains(page.text(".finding h3"), f"{lost:,} records were lost")
    contains(page.text(".sites"), f"{lost:,} lost")


def test_a_hang_shows_where_each_warp_last_logged():
    def at(line, block, warp, launch=1):
        place = {"block": (block, 0, 0), "warp": warp, "grid_size": (40, 1, 1), "launch": launch}
        return Group(Site(f"at {line}", line=line), **place)

    warps = [(block, warp) for block in range(40) for warp in range(2)]
    groups = [at(23, *warp) for warp in warps] + [at(26, *w) for w in warps if w != (17, 1)]
    report = "gpulog: timeout: the GPU is still busy after 1 s"
    groups += [Group(REPORT, {0: (report, 0)}, device=-1), at(26, 17, 1), at(23, 0, 0, launch=5)]
    page = Page(save(groups))
    contains(page.text(".warps .legend"), "1 warp: a.cu:23", "79 warps: a.cu:26")
    assert page.pixels_of("Where each warp", "nan") > 0
    same(page.texts(".warps .inspector h4, .warps .records td"), ["block 17, warp 1", "at 23"])
    title, facts = page.point("Where each warp", "c.column == 30 && c.warp == 0")
    same((title, facts["last logged at"]), ("block 30, warp 0", "a.cu:26"))
    page.click("Where each warp", "c.column == 30 && c.warp == 0")
    same([line.split(": ")[-1] for line in page.run_command(".warps")], ["at 23", "at 26"])


def test_the_odd_rank_comes_first():
    def page_of(**odd):
        ranks = [{"bad_step": 9} | (odd if rank == 2 else {}) for rank in range(4)]
        logs = [list(training(blocks=3, rank=rank, **own)) for rank, own in enumerate(ranks)]
        logs[2] = [replace(group, time=group.time + 10**6) for group in logs[2]]  # it lags
        page = Page(*(save(groups, f"rank{rank}") for rank, groups in enumerate(logs)))
        same(page.texts(".rank button"), ["rank 2", "rank 0", "rank 1", "rank 3"])
        same(len(page.texts(".rank.odd")), 1)
        return page

    contains(page_of(steps=11).text(".findings"), "Rank 2 stands out", "2,112 records")
    contains(page_of(value=lambda step, thread: thread).text(".rank.odd"), "far from the others'")
    page = page_of(bad_step=4)
    contains(page.text(".findings"), "First NaN: x at step 4", "rank 2 gpu0", "NaN first at step 4")
    page.click_button("rank 1")
    page.click("Blocks against", "c.column == 3 && c.row == 1")
    same(page.facts(".inspector")["records"], "64")
    page.check_inspector()


def test_empty_damaged_and_one_record_logs():
    same(Page(save([])).texts("h3, h2"), ["What went wrong?", "The log has no records"])
    page = Page(save([Group(VALUE, {5: (1, 2.5)})]))
    contains(page.text(), "1 record ·", "No errors, warnings, NaNs")
    same(page.point("The threads", "true"), ("thread 5", {"value": "2.5", "records": "1"}))
    contains(Page(save([said("hello")])).text(), "no arguments", "records at a.cu:10")
    Path("cut").write_bytes(log_of(list(training(bad_step=99)))[:-3000])
    contains(Page("cut", status=3).text(".findings"), "not whole", "cut short")
    Path("junk").write_text("this is no log")
    refused("--format", "html", "junk", saying="junk")
    Path("zero").touch()
    refused("--format", "html", "zero", saying="zero: is empty: no log was written to it")


def test_filters_and_limits_apply_and_hide_no_loss():
    save([*training(), Group(LOSS, {0: (5,)})])
    page = Page("--where", "step < 5", "--thread", "0-9", "log")
    contains(page.text(), "200 records", "--where 'step < 5' --thread 0-9", "5 records were lost")
    page.click("Blocks against", "c.column == 3 && c.row == 1")
    same(page.facts(".inspector")["records"], "10")
    page.check_inspector()
    contains(Page("--head", "3", "log").text(), "3 records ·", "5 records were lost")
    contains(Page("--block", "9", save(list(training()))).text(), "No record passes the filters")
    refused("--format", "html", "--collapse", "log", saying="cannot be used with")


def test_it_works_in_a_notebooks_frame():
    page = Page(save(list(training())))
    # A frame that may not be looked into has to say for itself what it shows. It has no text,
    # and no chart to take a key, until it has been laid out.
    spy = """<script type=module>const shown = () => document.querySelector('.inspector').innerText;
        while (!shown()) {
          const enter = new KeyboardEvent('keydown', {key: 'Enter'});
          document.querySelector('canvas').dispatchEvent(enter);
          await new Promise(go => setTimeout(go, 100));
        }
        parent.postMessage(shown(), '*')</script>"""
    source = html.escape(page.source.decode() + spy)
    Path("notebook.html").write_text(f"""<meta charset=utf-8>
        <script>shown = new Promise(go => onmessage = event => go(event.data))</script>
        <iframe sandbox=allow-scripts width=900 height=600 srcdoc="{source}"></iframe>""")
    page.browser.open("notebook.html")
    contains(page.run("shown"), "step 0", "i=0 x=0", "gpulog-dump --site a.cu:13")
