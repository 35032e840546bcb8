"""Every page of the built book: its links, and what a browser makes of it."""

import re
import shlex
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from sphinx_external_toc.parsing import parse_toc_yaml

from symperceptron.publishing.common import records
from symperceptron.publishing.common.sources import read_chapter

ROOT = Path(__file__).resolve().parents[2]
PAGES = [Path(page).with_suffix(".html").as_posix() for page in parse_toc_yaml(ROOT / "_toc.yml")]
every_page = pytest.mark.parametrize("name", PAGES)

MATHS_PROBLEMS = """async () => {
    await MathJax.startup.promise;
    const all = selector => [...document.querySelectorAll(selector)];
    return [
        ...all("mjx-merror").map(error => error.dataset.mjxError),
        ...all(".math:not(:has(mjx-container))").map(maths => `not typeset: ${maths.textContent}`),
    ];
}"""
# What sticks out of the screen, and is in no box that scrolls.
OVERFLOWING = """() => {
    const width = document.documentElement.clientWidth;
    const scrolls = box => box.tagName !== "ARTICLE" &&
        (getComputedStyle(box).overflowX !== "visible" || scrolls(box.parentElement));
    const wide = [...document.querySelectorAll("article.bd-article *")].filter(element =>
        element.getBoundingClientRect().right > width + 1 && element.checkVisibility() &&
        !element.closest("mjx-assistive-mml, [clip-path]") && !scrolls(element.parentElement));
    if (document.documentElement.scrollWidth > width) wide.push(document.body);
    return wide.slice(0, 5).map(element => element.outerHTML.slice(0, 200));
}"""
# A formula or a table that a box cuts off, where the reader cannot scroll to the rest.
CLIPPED = """paper => {
    const cut = element => {
        let {left, right} = element.getBoundingClientRect();
        for (let box = element.parentElement; box; box = box.parentElement) {
            const overflow = getComputedStyle(box).overflowX, edges = box.getBoundingClientRect();
            if (overflow === "visible" && box !== document.documentElement) continue;
            if (!paper && /auto|scroll/.test(overflow)) ({left, right} = edges);
            else if (right > edges.right + 2 || left < edges.left - 2) return true;
        }
        return paper && element.scrollWidth > element.clientWidth + 2 && element.matches("pre");
    };
    const parts = "article :is(mjx-math, mjx-math > *, table, pre, img, svg[role=img])";
    return [...document.querySelectorAll(parts)].filter(one => one.checkVisibility() && cut(one))
        .slice(0, 5).map(one => (one.closest("mjx-container") ?? one).textContent.slice(0, 80));
}"""
# A tab stop that is no control, and has nothing to scroll.
IDLE_STOPS = """() => [...document.querySelectorAll("article [tabindex='0']")]
    .filter(stop => stop.checkVisibility() && !stop.matches("a, button, summary, input"))
    .filter(stop => stop.scrollWidth <= stop.clientWidth && stop.scrollHeight <= stop.clientHeight)
    .slice(0, 5).map(stop => stop.outerHTML.slice(0, 100))"""
# A picture that is not the one for phones, or has less room than its text was sized for.
SMALL_PICTURES = """async () => {
    const pictures = [...document.querySelectorAll("article :is(figure, .figure-again) img")];
    await Promise.all(pictures.map(img => Object.assign(img, {loading: "eager"}).decode()));
    return pictures.filter(img => !img.currentSrc.endsWith(".phone.png") || img.width < 358)
        .map(img => `${img.currentSrc}: ${img.width}`);
}"""
SETTLE = """async () => {
    await document.fonts.ready;
    for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
}"""
COLOURS = """[...document.querySelectorAll("article :is(p, a, td, pre, pre span, summary)")]
    .map(element => getComputedStyle(element)).map(style => style.color + style.backgroundColor)"""
UNFOLD = """() => {
    for (const box of document.querySelectorAll("article details")) box.open = true;
    for (const box of document.querySelectorAll(".toggle-hidden"))
        box.classList.remove("toggle-hidden");
}"""


@cache
def parsed(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@every_page
def test_no_link_or_download_is_dead(site, name, dead_links):
    assert dead_links(site, name) == []


def test_every_table_opens_in_any_spreadsheet(site, unplain_tables):
    assert len(list(site.rglob("*.csv"))) > 100
    assert unplain_tables(site) == []


@every_page
def test_figures_have_alternative_text_and_evidence(site, name):
    article = parsed(site / name).select_one("article.bd-article")
    undescribed = [img["src"] for img in article.select("img") if " " not in img.get("alt", "")]
    assert undescribed == []
    for figure in article.select("figure[id^=fig-], .figure-again"):
        kinds = {Path(link["href"]).suffix for link in figure.select("a.download")}
        assert kinds == {".csv", ".pdf", ".ipynb"}


@every_page
def test_no_markup_shows_through(site, name):
    article = parsed(site / name).select_one("article.bd-article")
    verbatim = {id(text) for box in article.select("pre, code, .math") for text in box.strings}
    prose = [text for text in article.strings if id(text) not in verbatim]
    assert [text for text in prose if "$" in text or ":::" in text or "\\" in text] == []


@every_page
def test_saved_files_name_their_chapter(site, name):
    saved = [Path(link["href"]).name for link in parsed(site / name).select(".downloads a")]
    chapters = [Path(page).stem for page in PAGES if page.startswith("chapters/")]
    assert [file for file in saved if re.split(r"[-.]", file)[0] not in chapters] == []


def test_the_reference_spells_out_no_type_of_an_array(site):
    assert "dtype[" not in parsed(site / "api.html").get_text()


def test_no_figure_has_text_that_is_small_cut_off_or_overlapping(site):
    executed = [nbformat.read(path, 4) for path in site.glob("_downloads/*/*.ipynb")]
    figures = [record for notebook in executed for record in records.of_kind(notebook, "figure")]
    assert len(figures) == len(list(site.glob("_images/*.phone.png"))) > 0
    assert {figure["name"]: figure["faults"] for figure in figures if figure["faults"]} == {}


@every_page
def test_from_a_file_on_a_desktop_and_then_on_paper(site, page, name):
    page.goto((site / name).as_uri())
    assert page.evaluate(MATHS_PROBLEMS) == []
    assert page.evaluate(OVERFLOWING) == []
    page.evaluate(SETTLE)
    assert page.evaluate(IDLE_STOPS) == []

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 673, "height": 1000})  # A4, within its margins
    assert page.evaluate(CLIPPED, True) == []
    assert page.locator("button:visible, .downloads:visible").count() == 0
    assert page.locator(".tag_hide-cell > details:not([open])").count() == 0
    for figure in page.locator("figure").all()[:1]:
        expect(figure).to_have_css("break-inside", "avoid")


@pytest.mark.long
@pytest.mark.parametrize("name", [*PAGES, "genindex.html", "py-modindex.html"])
def test_from_a_server_on_a_phone(site_url, page, name):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{site_url}/{name}")
    assert page.evaluate(MATHS_PROBLEMS) == []
    page.evaluate(UNFOLD)
    assert page.evaluate(SMALL_PICTURES) == []
    page.set_viewport_size({"width": 375, "height": 700})
    page.evaluate(SETTLE)
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate(CLIPPED, False) == []


def test_the_dark_theme_prints_as_the_light_one(site, page):
    seen = {}
    for scheme in ("light", "dark"):
        page.emulate_media(media="screen", color_scheme=scheme)
        page.goto((site / "chapters" / "model.html").as_uri())
        on_screen = page.evaluate(COLOURS)
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        seen[scheme] = on_screen, page.evaluate(COLOURS)
    assert seen["light"][0] != seen["dark"][0]
    assert seen["light"][1] == seen["dark"][1]


def test_a_printed_atlas_has_every_entry_of_its_tables(site, page, tmp_path):
    page.goto((site / "chapters" / "atlas.html").as_uri())
    page.evaluate(MATHS_PROBLEMS)
    page.pdf(path=tmp_path / "atlas.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", tmp_path / "atlas.pdf", "-"], text=True)
    cells = [cell.get_text() for cell in parsed(site / "chapters/atlas.html").select(".results td")]
    numbers = Counter(re.findall(r"\d+\.\d+", " ".join(cells)))
    assert numbers.total() > 100
    assert numbers - Counter(re.findall(r"\d+\.\d+", printed)) == Counter()


@pytest.mark.long
def test_these_tests_see_broken_maths_and_overflow(tiny_book, page):
    broken = "$\\nomacro$ $\\frac{1}$\n\n<div style='width: 2000px'>wide</div>"
    broken += "\n\n<div style='width: 9px; overflow: hidden' tabindex=0>\n\n$xyz$\n\n</div>"
    broken += "\n\n<p tabindex=0>idle</p>"
    tiny_book.edit("book/index.md", "The sum is", f"{broken}\n\nThe sum is")
    assert tiny_book.build().returncode == 0
    page.goto((tiny_book.html / "index.html").as_uri())
    assert len(page.evaluate(MATHS_PROBLEMS)) == 2
    assert "wide" in page.evaluate(OVERFLOWING)[0]
    assert "idle" in page.evaluate(IDLE_STOPS)[-1]
    assert "xyz" in page.evaluate(CLIPPED, True)


def test_each_figure_has_a_command_that_draws_it_again(site):
    for path in site.glob("chapters/*.html"):
        source = read_chapter(ROOT, path.stem)
        for figure in parsed(path).select("figure"):
            command = shlex.split(figure.select_one(".redraw pre").text)
            assert command[:3] + command[-2:] == [
                "symperceptron",
                "run",
                path.stem,
                "-o",
                f"redrawn/{path.stem}",
            ]
            typed = dict(zip(command[4:-2:3], command[5:-2:3], strict=True))
            assert source.rules.parse(source.defaults | typed) == source.defaults
    diagram = parsed(site / "chapters/annealed.html").select_one("#fig-annealed-diagram .redraw")
    assert "-p kappa_min " in diagram.text and "-p kappa " not in diagram.text
