"""The explorer's plots show what the library says, and no more than has been solved."""

import io
from urllib.parse import urlencode

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image
from playwright.sync_api import expect

from symperceptron import Model, equilibrium, states, thresholds
from symperceptron.plotting import COLORS
from symperceptron.theory import special_points

ROUNDING = 1e-4  # four decimals, and as much again for the two solvers
FORK = "?kappa=1&temperature=0.15&alpha=1.42&potential=linear"
NAMES = {
    "critical_end": "critical point",
    "triple": "triple point",
    "tricritical": "tricritical point",
    "onset_end": "end of the onset line",
}
# Several workers, which solve rows only while `rowsLeft` lasts.
RATIONED = """
    Object.defineProperty(navigator, "hardwareConcurrency", {value: 4});
    const post = Worker.prototype.postMessage;
    [rowsLeft, waiting] = [0, []];
    Worker.prototype.postMessage = function (key) {
        if (rowsLeft-- > 0) post.call(this, key);
        else waiting.push(() => this.postMessage(key));
    };
    allowRows = count => { rowsLeft = count; waiting.splice(0).forEach(retry => retry()); };
"""
numbers_only = pytest.mark.usefixtures("no_diagrams")


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture.screenshot())).convert("RGB"), dtype=float)


def shade(image, x, y):
    """The overlap that the colour at a pixel stands for."""
    x, y = round(x), round(y)
    return np.median(255 - image[y - 1 : y + 2, x - 4 : x + 5, 0]) / (255 - 0xA9)


def assert_special_points_are_the_librarys(explorer, plot, theory, **held):
    values = np.linspace(0.5, 2.5, 6) if plot == "kappa" else np.geomspace(0.05, 2, 6)
    expected = special_points([Model(**held, **{plot: value}) for value in values], theory=theory)
    names, values, alphas, in_equilibrium = zip(*explorer.special_points(plot), strict=True)
    assert list(names) == list(expected.kind.map(NAMES))
    assert list(in_equilibrium) == list(expected.in_equilibrium)
    places = np.transpose([alphas, values])
    assert places == pytest.approx(expected[["alpha", plot]].to_numpy(), rel=1e-4)
    assert np.concatenate(explorer.drawn(plot, ".special")) == pytest.approx(places)

    # Three lines meet at a triple point, and one ends at each other point of the equilibrium.
    lines = explorer.drawn(plot, ".line.first_order")
    ends = np.concatenate([line[[0, -1]] for line in lines])
    least = {"critical point": 1, "tricritical point": 1, "triple point": 3}
    for name, place, counts in zip(names, places, in_equilibrium, strict=True):
        meeting = np.isclose(ends, place, rtol=1e-3).all(axis=1).sum()
        assert meeting == (least.get(name, 0) if counts else 0), name
    return set(names)


@pytest.mark.long
@pytest.mark.parametrize(("temperature", "potential"), [(0.15, "linear"), (0.6, "constant")])
def test_special_points_are_the_librarys(open_explorer, address, temperature, potential):
    held = {"potential": potential, "theory": "annealed"}
    query = urlencode({"kappa": 1, "temperature": temperature, **held})
    explorer = open_explorer(f"{address}?{query}")
    kinds = assert_special_points_are_the_librarys(explorer, "temperature", kappa=1, **held)
    kinds |= assert_special_points_are_the_librarys(
        explorer, "kappa", temperature=temperature, **held
    )
    assert set(NAMES.values()) - kinds == (set() if potential == "linear" else {"triple point"})


@pytest.mark.long
def test_the_fork_of_the_linear_potential(open_explorer, address):
    explorer = open_explorer(address + FORK)
    held = {"theory": "rs", "potential": "linear"}
    assert_special_points_are_the_librarys(explorer, "temperature", kappa=1, **held)
    assert_special_points_are_the_librarys(explorer, "kappa", temperature=0.15, **held)
    *_, triple, first, second = explorer.special_points("temperature")
    assert (first[1], second[1]) == (0.20044, 0.28163)

    for plot, value in (("temperature", 0.15), ("kappa", 1)):
        (here,) = explorer.drawn(plot, ".dot")
        assert here[0] == pytest.approx([1.42, value])
        for line in explorer.drawn(plot, ".line.first_order"):
            jump, place = line[len(line) // 2]
            there = {"kappa": 1, "temperature": 0.15, plot: place}
            if place >= 0.05:
                found = thresholds(Model(**there, potential="linear")).first_order
                assert np.abs(np.subtract(found, jump)).min() < ROUNDING

    def size_of_the_fork():
        ends = [explorer.pixel("temperature", (point[2], point[1])) for point in (triple, second)]
        return np.abs(np.subtract(*ends))

    whole = size_of_the_fork()
    explorer.app.get_by_role("checkbox", name="zoom").check()
    assert (size_of_the_fork() > [5, 2] * whole).all()

    # The fork has no gap: it leaves the lower edge, and its only other loose ends are critical.
    lines = explorer.drawn("temperature", ".line.first_order")
    ends = np.concatenate([line[[0, -1]] for line in lines])
    loose = [end[1] for end in ends if np.isclose(ends, end, rtol=1e-4).all(axis=1).sum() == 1]
    assert sorted(loose)[1:] == pytest.approx([first[1], second[1]], rel=1e-3)


def test_a_click_goes_to_the_point_under_it_or_to_a_special_point(open_explorer, address):
    explorer = open_explorer(f"{address}{FORK}&theory=annealed")
    explorer.click("temperature", (3, 0.5))
    chosen = float(explorer.point["alpha"]), explorer.model.temperature
    assert chosen == pytest.approx((3, 0.5), rel=0.03)  # a pixel

    critical, tricritical = explorer.special_points("temperature")
    explorer.click("temperature", (1.02 * critical[2], 0.98 * critical[1]))
    assert (explorer.model.temperature, float(explorer.point["alpha"])) == critical[1:3]
    button = explorer.app.get_by_role("button", name="tricritical point: T")
    button.press("Enter")
    assert (explorer.model.temperature, float(explorer.point["alpha"])) == tricritical[1:3]
    explorer.picture("temperature")
    expect(button).to_be_focused()


@numbers_only
def test_the_plots_of_the_states_agree_with_the_table_and_the_library(open_explorer, address):
    explorer = open_explorer(f"{address}{FORK}&zoom=yes")
    model = explorer.model
    for plot, field in (("overlap", "R"), ("free_entropy", "free_entropy")):
        jumps = [jump[0, 0] for jump in explorer.drawn(plot, ".line.jump")]
        assert jumps == pytest.approx(thresholds(model).first_order, abs=ROUNDING)
        for status in ("equilibrium", "metastable", "unstable"):
            dots = [dot[0, 1] for dot in explorer.drawn(plot, f".dot.{status}")]
            rows = [row[field] for row in explorer.rows if row["status"] == status]
            assert dots == pytest.approx([float(r.replace("−", "-")) for r in rows], abs=ROUNDING)
            lines = explorer.drawn(plot, f".line.{status}")
            for line in lines:
                alpha, y = line[len(line) // 2] if len(line) > 2 else line[0]
                found = [s for s in states(model, alpha) if s.stable == (status != "unstable")]
                assert min(abs(getattr(state, field) - y) for state in found) < ROUNDING
            # Each dot lies on a line of its own kind.
            there = [np.interp(1.42, *line.T) for line in lines if line[0, 0] < 1.42 < line[-1, 0]]
            assert sorted(there) == pytest.approx(sorted(dots), abs=0.01)

    # At a jump the equilibrium's φ is continuous, and the state that has lost goes on below it.
    first, second, _ = explorer.drawn("free_entropy", ".line.equilibrium")
    assert first[-1] == pytest.approx(second[0], abs=1e-7)
    loser = explorer.drawn("free_entropy", ".line.metastable")[0]
    assert loser[0] == pytest.approx(first[-1])
    assert loser[-1, 1] < np.interp(loser[-1, 0], *second.T)


@numbers_only
def test_the_equilibrium_is_on_top_and_named(open_explorer, address):
    explorer = open_explorer(f"{address}?kappa=1.15&temperature=0.2&potential=linear&alpha=2.5")
    assert [row["status"] for row in explorer.rows][-2:] == ["equilibrium", "unstable"]
    colour = [round(255 * part) for part in to_rgb(COLORS["correlated"])]
    for plot, y in (("overlap", 1), ("free_entropy", 0)):
        x, y = map(round, explorer.pixel(plot, (2.5, y)))
        assert pixels(explorer.picture(plot))[y, x].tolist() == colour
    for status in ("equilibrium", "unstable"):
        key = explorer.app.locator(
            ".explorer-legend li", has=explorer.page.locator(f".dot.{status}")
        )
        assert key.text_content() == status


def test_the_diagrams_are_shaded_by_the_overlap(open_explorer, address):
    explorer = open_explorer(f"{address}?temperature=0.4&potential=linear&theory=annealed")
    image, model = pixels(explorer.picture("kappa")), Model(2, temperature=0.4, potential="linear")
    for alpha in (2, 5, 7, 20):
        expected = equilibrium(model, alpha, theory="annealed").R
        assert shade(image, *explorer.pixel("kappa", (alpha, 2))) == pytest.approx(
            expected, abs=0.08
        )


def test_a_diagram_starts_coarse_and_shows_what_is_not_yet_solved(open_explorer, address, page):
    page.add_init_script(RATIONED)
    explorer = open_explorer(address + FORK)
    plot = explorer.app.locator(".explorer-temperature")
    picture, pending = plot.locator("> svg"), plot.locator(".pending")

    # Before any row has come, the dot has the shade of its own R, and the rest is grey.
    expect(pending).to_have_count(42)
    expect(explorer.app.get_by_text("not yet solved")).to_be_visible()
    expect(plot.get_by_role("button", name="SVG")).to_be_disabled()
    under_the_dot = """picture => {
        const {e: x, f: y} = picture.querySelector(".dot").transform.baseVal[0].matrix;
        const coats = [...picture.querySelectorAll(".shade")];
        return coats.filter(coat => coat.isPointInFill(new DOMPoint(x, y))).length / 25; // levels
    }"""
    assert picture.evaluate(under_the_dot) == pytest.approx(float(explorer.winner["R"]), abs=0.03)
    assert pixels(picture)[20:40, 60:70].mean() < 225

    # The first rows are spread over both diagrams, and the lines already run from end to end.
    page.evaluate("allowRows(13)")
    expect(pending).to_have_count(42 - 7)
    expect(explorer.app.locator(".explorer-kappa .pending")).to_have_count(40 - 6)
    assert picture.evaluate("picture => picture.querySelector('.onset').getBBox().height") > 160
    assert picture.evaluate(under_the_dot) == pytest.approx(float(explorer.winner["R"]), abs=0.03)

    explorer.switch("annealed")
    page.evaluate("allowRows(Infinity)")
    assert explorer.picture("temperature").locator(".pending").count() == 0


def test_its_lines_have_the_colours_of_the_figures(explorer):
    explorer.picture("temperature")
    stroke = "(app, selector) => getComputedStyle(app.querySelector(selector)).stroke"
    same = {name: name for name in ("first_order", "spinodal", "onset")}
    for line, name in (same | {"equilibrium": "correlated", "negative": "entropy"}).items():
        expected = tuple(round(255 * part) for part in to_rgb(COLORS[name]))
        assert explorer.app.evaluate(stroke, f".line.{line}") == f"rgb{expected}"


@pytest.mark.long
def test_on_paper_each_plot_stays_clear_of_its_legend(explorer, page):
    explorer.picture("kappa")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 673, "height": 1000})  # A4, within its margins
    for plot in ("overlap", "free_entropy", "temperature", "kappa"):
        picture = explorer.picture(plot).bounding_box()
        legend = explorer.app.locator(f".explorer-pair:has(.explorer-{plot}) + ul").bounding_box()
        assert picture["x"] + picture["width"] <= 673
        assert picture["y"] + picture["height"] <= legend["y"] + 1
