"""The page's map of tensors against steps."""

import math

from harness import contains, same, save
from page import Page
from summary_logs import hollow, summary, training

MAP = "In the order"


def test_the_map_shows_where_an_explosion_starts():
    page = Page(save(list(training())))
    same(page.texts(".finding h3")[0], "First tensor with an infinity: h.4 at step 37")
    title, facts = page.point(MAP, "c.name == 'h.4' && c.column == 36")
    same((title, facts["rms"], facts["growth"]), ("h.4, step 36", "2560", "512 times its median"))
    same(page.point(MAP, "c.name == 'h.3' && c.column == 37")[1]["growth"], "1 times its median")
    same(page.point(MAP, "c.infinities")[0], "h.4, step 37")
    same(page.point("Gradients", "c.nans")[0], "h.7.grad, step 37")
    same(page.text(".tensors .card > .note"), "Point at a cell for its name and its size.")
    page.choose("Colour by", "rms")
    contains(page.text(".tensors .legend"), "1 4100")


def test_a_long_run_joins_steps_and_a_cell_gives_its_records():
    odd = summary("it's [$x]", marks={"step": 100})
    page = Page(save([odd, *training(steps=300, marked=True, bad_step=201)]))
    contains(page.text(".tensors"), "the worst of 4 steps")
    page.click(MAP, "c.name == 'h.4' && c.nans")
    same(page.text(".tensors .inspector h4"), "h.4, steps 300\N{EN DASH}303")
    same([" h.4: " in line for line in page.run_command(".tensors")], [True] * 4)
    page.click(MAP, "c.row == 0")
    same(len(page.run_command(".tensors")), 1)


def test_a_tensor_with_no_finite_element_goes_by_its_counts():
    page = Page(save([hollow("empty"), hollow("full", infs=512), summary("bad", nans=3)]))
    same(page.point(MAP, "c.infinities")[0], "full, occurrence 0")
    same((page.texts(".sites b.nan"), page.texts(".sites b.infinity")), (["3"], ["512"]))
    contains(page.text(".sites"), "pools all tensors")


def test_a_counted_step_can_be_asked_for():
    page = Page(save(list(training(steps=300, bad_step=201))))
    page.click(MAP, "c.name == 'h.4' && c.nans")
    same(len(page.run_command(".tensors")), 4)
    contains(page.text(".listing"), "This prints all messages")


def test_summaries_that_no_kernel_would_write_do_no_harm():
    odd = [summary(None), summary("x" * 4000, math.nan), summary("</script>", -1.0, nans=1)]
    far = [summary("x", marks={"step": step}) for step in (-(2**63), 2**63 - 1)]
    same(Page(save(odd + far)).point(MAP, "c.nans")[1]["has"], "a NaN")


def test_very_many_names_fit_and_the_page_says_what_it_lacks():
    names = [f"layer.{i}." + "x" * 200 for i in range(2100)]
    groups = (
        summary(name, 1e-200 / 3, marks={"step": step}) for step in (0, 127) for name in names
    )
    contains(Page(save(list(groups))).text(".tensors"), "Later names have no room")
