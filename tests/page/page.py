"""A page of gpulog-dump's in Chromium, as its user meets it. Every step also checks that there has
been no console message and no request."""

import atexit
import functools
import json
import math
import os
import subprocess
import sys
from pathlib import Path

from browser import CHROMIUM, Browser
from harness import PROGRAMS, dump
from spec_writer import FLOAT32, INT32, Group, Site

if not CHROMIUM:
    print("skipped: Chromium is not installed")
    sys.exit(77)

VALUE = Site("i=%d x=%g", (("i", INT32), ("x", FLOAT32)), line=13)


def training(steps=12, blocks=4, rank=0, bad_step=7, value=None):
    """One launch a step. A NaN starts in thread 37 of block 2, and takes a block more each step."""
    for step in range(steps):
        for block in range(blocks):
            for warp in range(2):
                rows = {}
                for lane in range(32):
                    thread = 32 * warp + lane
                    bad = thread == 37 and abs(block - 2) <= step - bad_step
                    x = value(step, thread) if value else step * 100 + block + thread / 64
                    rows[lane] = (thread, math.nan if bad else x)
                place = {"block": (block, 0, 0), "grid_size": (blocks, 1, 1), "warp": warp}
                labels = {"kernel": "update", "marks": {"step": step}}
                yield Group(VALUE, rows, step * 1000, rank, launch=step + 1, **place, **labels)


@functools.cache
def shared_browser():
    browser = Browser()
    atexit.register(browser.close)
    return browser


class Page:
    def __init__(self, *arguments, status=0, dark=False):
        self.source = dump("--format", "html", *arguments, status=status).stdout
        assert len(self.source) <= 5_000_000
        Path("page.html").write_bytes(self.source)
        self.browser = shared_browser()
        self.browser.open("page.html", dark)
        self.run, self.press = self.browser.evaluate, self.browser.press
        assert self.run("performance.getEntriesByName('drawn').length") == 1

    def each(self, selector, expression):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.run(f"{found}.filter(e => e.checkVisibility()).map(e => {expression})")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.each(selector, "e.innerText")]

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def facts(self, selector):
        return dict(self.each(f"{selector} .facts div", "[...e.children].map(c => c.innerText)"))

    def chart(self, label):
        return f"document.querySelector('canvas[aria-label^=\"{label}\"]')"

    def place(self, label, condition):
        """The middle of the first item of a chart whose cell `c` meets the condition."""
        return self.run(f"""(canvas => {{
            canvas.scrollIntoView({{block: 'center'}});
            const item = canvas.items.find(({{cell: c}}) => {condition});
            const box = canvas.getBoundingClientRect();
            return [box.x + item.x + item.width / 2, box.y + item.y + item.height / 2];
        }})({self.chart(label)})""")

    def point(self, label, condition):
        """The tooltip's title and facts."""
        place = self.place(label, condition)
        self.browser.settle()
        self.browser.point(*place)
        return self.text(".tooltip strong"), self.facts(".tooltip")

    def click(self, label, condition):
        self.browser.click(*self.place(label, condition))

    def click_button(self, text):
        self.browser.click(
            *self.run(f"""(button => {{
                button.scrollIntoView({{block: 'center'}});
                const box = button.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})([...document.querySelectorAll('button')].find(b => b.innerText == {text!r}))""")
        )

    def choose(self, name, option):
        self.run(f"""(select => {{
            select.selectedIndex = [...select.options].findIndex(o => o.text == {option!r});
            select.dispatchEvent(new Event('change'));
        }})(document.querySelector('select[name="{name}"]'))""")

    def pixels_of(self, label, colour):
        """How many of a chart's pixels have the colour of that name in the style."""
        return self.run(f"""(canvas => {{
            const hex = getComputedStyle(document.documentElement).getPropertyValue('--{colour}');
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
            copy.drawImage(canvas, 0, 0);
            const {{data}} = copy.getImageData(0, 0, canvas.width, canvas.height);
            const view = new DataView(data.buffer), wanted = parseInt(hex.slice(1) + 'ff', 16);
            let count = 0;
            for (let at = 0; at < data.length; at += 4) count += view.getUint32(at) == wanted;
            return count;
        }})({self.chart(label)})""")

    def run_command(self, selector=".inspector"):
        """The lines that a shell prints for the last command that is shown there."""
        command = self.each(f"{selector} .command code", "e.textContent")[-1]
        path = {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-c", command], env=os.environ | path, capture_output=True, check=False
        )
        assert done.returncode in (0, 3), (command, done.stderr)
        return done.stdout.decode(errors="replace").splitlines()

    def check_inspector(self):
        """Its command prints as many records as it says, the samples among them."""
        printed = [line for line in self.run_command() if not line.startswith("gpulog: lost")]
        assert f"{len(printed):,}" == self.facts(".inspector")["records"], printed[:5]
        samples = self.each(".inspector .records td", "e.textContent")
        assert samples
        for sample in samples:
            assert any(line.endswith(sample) for line in printed), sample
