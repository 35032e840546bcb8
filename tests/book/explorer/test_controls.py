"""The explorer's controls and its address, on every screen."""

import pytest
from playwright.sync_api import expect

from symperceptron import Model

VIEW = "kappa=1.23&temperature=0.37&potential=linear&alpha=2.5&theory=rs"
pytestmark = pytest.mark.usefixtures("no_diagrams")
ON_SCREEN = """element => {
    const {left, right, top, bottom} = element.getBoundingClientRect();
    const seen = y => element.contains(document.elementFromPoint((left + right) / 2, y));
    return seen(top + 2) && seen(bottom - 2);
}"""


@pytest.mark.parametrize("sign", ["?", "#"])
def test_the_address_always_holds_the_view(open_explorer, address, page, sign):
    explorer = open_explorer(address + sign + VIEW)
    first = explorer.rows
    assert explorer.model == Model(kappa=1.23, temperature=0.37, potential="linear")
    page.get_by_role("link", name="Skip to main content").press("Enter")
    heading = page.locator(".page-toc").get_by_role("link", name="What is shown")
    heading.click()
    expect(page.locator("#what-is-shown h2")).to_be_in_viewport()
    page.reload()
    assert page.evaluate("location.href") == f"{address}?{VIEW}#what-is-shown"
    assert (explorer.rows, explorer.alert) == (first, "")

    explorer.type("margin", 0.9)
    heading.evaluate("link => link.click()")  # sooner than a view enters the history by itself
    assert page.evaluate("location.search") == "?" + VIEW.replace("1.23", "0.9")
    assert explorer.model.kappa == 0.9
    page.evaluate("history.go(-2)")
    expect(explorer.field("margin")).to_have_value("1.23")
    assert explorer.rows == first

    explorer.type("margin", 2)
    page.wait_for_function("location.search.includes('kappa=2&')")
    page.reload()
    assert explorer.model.kappa == 2


def test_an_arrow_key_makes_a_small_step_that_the_other_undoes(explorer):
    for name in ("kappa", "temperature", "alpha"):
        values = [float(explorer.point[name])]
        for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
            explorer.slider(name).press(key)
            values.append(float(explorer.point[name]))
        start, first, second, back = values
        assert start < first == back < second < 1.06 * start


@pytest.mark.parametrize(
    "view",
    [
        "alpha=8",
        "alpha=8&zoom=yes",
        "alpha=0.011",
        "alpha=9000",
        "alpha=2.2&kappa=2.5&temperature=2&theory=annealed",
        "alpha=1.624&kappa=1&temperature=0.2&potential=linear&zoom=yes",
    ],
)
def test_the_axis_takes_in_alpha_and_a_step_is_small(explorer, view):
    explorer.visit(view)
    for key, direction in (("ArrowLeft", -1), ("ArrowRight", 1)):
        before = float(explorer.point["alpha"])
        for plot in ("overlap", "free_entropy"):
            (dot,) = explorer.drawn(plot, ".dot.equilibrium")
            assert dot[0, 0] == pytest.approx(before)
        expect(explorer.app.locator(".dot.chosen[transform]:not(li *)")).to_have_count(2)
        explorer.slider("alpha").press(key)
        assert 0 < direction * (float(explorer.point["alpha"]) / before - 1) < 0.08


def test_the_axis_stands_still_during_a_drag(explorer, page):
    explorer.type("examples", 80)
    box = explorer.slider("alpha").bounding_box()
    middle, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] - 15, y)
    page.mouse.down()
    page.mouse.move(middle, y, steps=8)
    page.mouse.up()
    assert float(explorer.point["alpha"]) == pytest.approx((0.7 * 100) ** 0.5, rel=0.05)
    expect(explorer.picture("overlap").get_by_text("50", exact=True)).to_have_count(0)


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 760), (320, 640)])
def test_a_control_and_what_it_moves_are_on_screen_together(
    site_url, page, open_explorer, width, height
):
    page.set_viewport_size({"width": width, "height": height})
    explorer = open_explorer(f"{site_url}/chapters/explorer.html")
    controls = explorer.app.locator("[type=range], dd").all()
    pictures = explorer.app.get_by_role("img").all()
    table = explorer.app.get_by_role("group", name="Table of states")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    at_first = {1280: [*pictures[:2], table], 390: pictures[:1], 320: []}[width]
    assert all(part.evaluate(ON_SCREEN) for part in [*controls, *at_first])
    for part in [*pictures, table]:
        part.evaluate("part => part.scrollIntoView({block: 'end', behavior: 'instant'})")
        assert part.bounding_box()["width"] > 270
        assert all(other.evaluate(ON_SCREEN) for other in [part, *controls])


@pytest.mark.parametrize("width", [1280, 390])
def test_no_number_loses_a_digit(explorer, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    whole = explorer.app.get_by_role("textbox").all()
    if width == 1280:  # on a phone, the table scrolls sideways
        whole.append(explorer.app.get_by_role("group", name="Table of states"))
    # The widest row of the table, and as many digits as a click on a special point gives.
    for view in ("kappa=0.7&temperature=0&alpha=0.9", "kappa=0.86238&temperature=0.061488"):
        explorer.visit(view)
        for part in [explorer.app, *whole]:
            assert part.evaluate("part => part.scrollWidth - part.clientWidth") == 0


def test_the_table_is_a_tab_stop_while_it_scrolls(explorer, page):
    for width, index in ((320, "0"), (1280, "-1"), (320, "0")):
        page.set_viewport_size({"width": width, "height": 800})
        expect(page.locator(".explorer-states")).to_have_attribute("tabindex", index)


def test_the_diagrams_stay_in_place_as_states_come_and_go(explorer):
    places, counts = set(), set()
    for alpha in (0.5, 1.405, 1.42):
        explorer.visit(f"kappa=1&temperature=0.15&potential=linear&alpha={alpha}")
        places.add(explorer.app.locator(".explorer-kappa").evaluate("plot => plot.offsetTop"))
        counts.add(len(explorer.rows))
    assert len(places) == 1 and max(counts) == 7


def test_each_bad_value_is_explained_at_its_field(explorer):
    explorer.type("margin", " 1.234567 ")
    assert explorer.model.kappa == 1.234567
    explorer.type("margin", "1,2")
    explorer.type("temperature", "7")
    explorer.type("examples", 3)
    for field, text, words in [
        ("margin", "1,2", "not “1,2”. Use a point, as in 1.2. The view still has κ = 1.234567."),
        ("temperature", "7", "to 2, not “7”. The view still has T = 0.2."),
    ]:
        expect(explorer.field(field)).to_have_value(text)
        reason = explorer.app.locator("#" + explorer.field(field).get_attribute("aria-describedby"))
        assert reason.is_visible() and reason.text_content().endswith(words)
    explorer.type("margin", 1.234567)
    assert "κ" not in explorer.alert and "“7”" in explorer.alert
    explorer.slider("temperature").press("End")
    assert (explorer.field("temperature").input_value(), explorer.alert) == ("2", "")


@pytest.mark.parametrize("zero", ["-0", "−0.0"])
def test_minus_zero_is_zero(explorer, zero):
    explorer.type("temperature", zero)
    typed = explorer.alert, explorer.rows
    explorer.visit("temperature=0")
    assert typed == ("", explorer.rows)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("kappa=7", "kappa must be a number from 0.5 to 2.5, not “7”"),
        ("temperature=0.01", "temperature must be 0 or a number from 0.05 to 2, not “0.01”"),
        ("temperature=", "not “”"),
        ("theory=RSB", "theory must be rs or annealed, not “RSB”"),
        ("kapa=1", "“kapa” is none of kappa, temperature"),
        ("constructor=1", "“constructor” is none of"),
        ("potential=<b>100%</b>", "not “<b>100%</b>”"),
    ],
)
def test_a_bad_value_in_the_address_is_named_and_stays_text(open_explorer, address, query, words):
    explorer = open_explorer(f"{address}?alpha=3&{query}")
    assert words in explorer.alert
    assert explorer.app.locator("b").count() == 0
    assert (explorer.model, explorer.point["alpha"]) == (Model(kappa=1.5, temperature=0.2), "3")


def test_the_keyboard_works_every_control(explorer, page):
    explorer.app.get_by_role("radio", name="constant").focus()
    for name in ("potential", "theory", "kappa", "temperature", "alpha"):
        before = explorer.point
        page.keyboard.press("ArrowLeft")
        assert explorer.point[name] != before[name]
        for _ in range(1 if name in ("potential", "alpha") else 2):  # past the next field
            page.keyboard.press("Tab")
    whole = explorer.picture("overlap").text_content()
    page.keyboard.press("Space")
    assert explorer.app.get_by_role("checkbox", name="zoom").is_checked()
    assert explorer.picture("overlap").text_content() != whole
    page.get_by_role("button", name="two jumps").press("Enter")
    page.keyboard.press("ArrowRight")
    assert explorer.point["kappa"] == "1" and 1.42 < float(explorer.point["alpha"]) < 1.43
    for key, temperature in (("Home", 0), ("ArrowRight", 0.05), ("ArrowLeft", 0), ("End", 2)):
        explorer.slider("temperature").press(key)
        assert explorer.model.temperature == temperature


def test_a_screen_reader_is_told_the_values_and_the_result(explorer):
    explorer.suggest("two stages")
    for name, words in [("kappa", "margin"), ("temperature", "temperature"), ("alpha", "examples")]:
        slider = explorer.app.get_by_role("slider", name=words)
        assert slider.get_attribute("aria-valuetext") == explorer.point[name]
    assert explorer.app.get_by_role("status").text_content() == (
        f"Equilibrium: a correlated state with R = {explorer.winner['R']}. Metastable: the teacher."
    )
    expect(explorer.app.get_by_role("img", name="α = 1.5")).to_have_count(4)
