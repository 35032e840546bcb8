"""The explorer in a browser, as a reader works it and reads it."""

import re
import shlex

import numpy as np
import pytest
from playwright.sync_api import expect

from symperceptron import Model

PATIENCE = 180_000  # in ms: a diagram takes long on a busy machine
TABLE = """rows => rows.map(row => Object.fromEntries(
    [...row.cells].map(cell => [cell.dataset.column ?? "kind", cell.textContent])))"""
# The corners of the drawn paths and dots, in pixels, and the ticks by which a reader reads them.
DRAWN = """(picture, selector) => {
    const number = text => +text.textContent.replace("−", "-");
    const numbered = [...picture.querySelectorAll("text")].filter(t => !isNaN(number(t)));
    const ticks = [["x", "middle"], ["y", "end"]].map(([name, anchor]) => numbered
        .filter(tick => tick.getAttribute("text-anchor") === anchor)
        .map(tick => [+tick.getAttribute(name), number(tick)]).slice(-2));
    const corners = part => part.slice(1).split("L").map(pair => pair.split(" ").map(Number));
    const parts = [...picture.querySelectorAll(selector)].flatMap(shape =>
        shape.getAttribute("transform")?.match(/[^()]+(?=[)])/).map(at => corners(`M${at}`))
        ?? shape.getAttribute("d").split(/(?=M)/).map(corners));
    return [ticks, parts];
}"""


class Explorer:
    def __init__(self, page, url):
        page.goto(url)
        self.page, self.app = page, page.get_by_role("group", name="Explorer")
        self.app.wait_for()

    def slider(self, name):
        return self.app.locator(f"#explorer-{name}")

    def switch(self, *values):
        for value in values:
            self.app.locator(f"input[value={value}]").check()

    def field(self, words):
        return self.app.get_by_role("textbox", name=words)

    def type(self, words, value):
        self.field(words).fill(str(value))
        self.field(words).press("Enter")

    def visit(self, fragment):
        self.page.evaluate(
            """fragment => new Promise(done => {
                addEventListener("popstate", () => done(), {once: true});
                location.hash = fragment;
            })""",
            fragment,
        )

    @property
    def alert(self):
        return "".join(self.app.get_by_role("alert").all_text_contents())

    def suggest(self, words):
        self.page.get_by_role("button", name=words).click()

    @property
    def command(self):
        return shlex.split(self.app.locator("code").first.text_content())

    @property
    def figures_command(self):
        expect(self.app.locator("[aria-busy=true]")).to_have_count(0)
        return shlex.split(self.app.locator("code").last.text_content())

    @property
    def point(self):
        flags, values = self.command[2::2], self.command[3::2]
        return {flag.removeprefix("--"): value for flag, value in zip(flags, values, strict=True)}

    @property
    def model(self):
        point = self.point
        numbers = {name: float(point[name]) for name in ("kappa", "temperature") if name in point}
        return Model(**numbers, potential=point["potential"], rule=point.get("rule", "symmetric"))

    @property
    def rows(self):
        return self.app.locator("tbody tr").evaluate_all(TABLE)

    @property
    def winner(self):
        (row,) = (row for row in self.rows if row["status"] == "equilibrium")
        return row

    def threshold(self, name):
        text = self.app.locator(f"[data-threshold={name}] dd").text_content()
        return [] if text == "none" else list(map(float, text.removeprefix("α = ").split(", ")))

    def picture(self, plot):
        self.page.wait_for_selector(f".explorer-{plot}:not([aria-busy=true])")
        return self.app.locator(f".explorer-{plot} > svg")

    def pixel(self, plot, point):
        """Where a point of a plot lies in its picture."""
        ticks, _ = self.picture(plot).evaluate(DRAWN, "none")
        scales = [np.log, np.log if plot == "temperature" else np.array]
        return [
            a + (b - a) * (scale(value) - scale(u)) / (scale(v) - scale(u))
            for value, ((a, u), (b, v)), scale in zip(point, ticks, scales, strict=True)
        ]

    def click(self, plot, point):
        x, y = self.pixel(plot, point)
        self.picture(plot).click(position={"x": x, "y": y})

    def special_points(self, plot):
        """The name, the T or κ, the α, and whether the equilibrium takes part."""
        self.picture(plot)
        listed = self.app.locator(f".explorer-{plot} .explorer-points button").all_text_contents()
        found = [re.fullmatch(r"(.+): . = (\S+), α = (\S+)( .metastable.)?", t) for t in listed]
        return [(match[1], float(match[2]), float(match[3]), not match[4]) for match in found]

    def save(self, plot, kind, folder):
        self.picture(plot)
        with self.page.expect_download() as download:
            self.app.locator(f".explorer-{plot}").get_by_role("button", name=kind).click()
        path = folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def drawn(self, plot, selector):
        """Each line or dot, in the units of the axes."""
        ticks, parts = self.picture(plot).evaluate(DRAWN, selector)

        def read(pixels, ticks, logarithmic):
            (a, u), (b, v) = ticks
            share = (pixels - a) / (b - a)
            return u * (v / u) ** share if logarithmic else u + share * (v - u)

        kinds = [True, plot == "temperature"]
        return [np.transpose(list(map(read, np.transpose(part), ticks, kinds))) for part in parts]


@pytest.fixture
def address(site):
    return (site / "chapters" / "explorer.html").as_uri()


@pytest.fixture
def open_explorer(page):
    page.set_default_timeout(PATIENCE)
    expect.set_options(timeout=PATIENCE)
    yield lambda url: Explorer(page, url)
    expect.set_options(timeout=None)


@pytest.fixture
def explorer(open_explorer, address):
    return open_explorer(address)


@pytest.fixture
def no_diagrams(page):
    """For a test that does not look at them: their workers would keep other cores busy."""
    page.add_init_script("Worker = class { postMessage() {} }")
