"""Every page of the built book: its links, and what a browser makes of it."""

from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from sphinx_external_toc.parsing import parse_toc_yaml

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
        !element.closest("mjx-assistive-mml") && !scrolls(element.parentElement));
    if (document.documentElement.scrollWidth > width) wide.push(document.body);
    return wide.slice(0, 5).map(element => element.outerHTML.slice(0, 200));
}"""
UNFOLD = """() => {
    for (const box of document.querySelectorAll("article details")) box.open = true;
    for (const box of document.querySelectorAll(".toggle-hidden"))
        box.classList.remove("toggle-hidden");
}"""


@cache
def parsed(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@cache
def anchors(path):
    return {element["id"] for element in parsed(path).select("[id]")}


@every_page
def test_no_link_or_download_is_dead(site, name):
    page, dead = site / name, []
    for element in parsed(page).select("[href], [src]"):
        url = urlsplit(element.get("href") or element.get("src") or "")
        if url.scheme:
            continue
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        exists = target.is_file() and target.stat().st_size and target.is_relative_to(site)
        if not exists or (url.fragment and unquote(url.fragment) not in anchors(target)):
            dead.append(url.geturl())
    assert dead == []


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
def test_from_a_file_on_a_desktop(site, page, name):
    page.goto((site / name).as_uri())
    assert page.evaluate(MATHS_PROBLEMS) == []
    assert page.evaluate(OVERFLOWING) == []


@every_page
def test_from_a_server_on_a_phone(site_url, page, name):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{site_url}/{name}")
    assert page.evaluate(MATHS_PROBLEMS) == []
    page.evaluate(UNFOLD)
    assert page.evaluate(OVERFLOWING) == []


@pytest.mark.parametrize("served", [False, True])
def test_search_finds_the_spinodal(site, site_url, page, served):
    page.goto(f"{site_url if served else site.as_uri()}/search.html?q=spinodal")
    page.locator("ul.search li a[href*='chapters/']").first.click()
    page.wait_for_url("**/chapters/**")
    assert "spinodal" in page.locator("article.bd-article").inner_text().lower()


def test_these_tests_see_broken_maths_and_overflow(tiny_book, page):
    broken = "$\\nomacro$ $\\frac{1}$\n\n<div style='width: 2000px'>wide</div>"
    tiny_book.edit("book/index.md", "The sum is", f"{broken}\n\nThe sum is")
    assert tiny_book.build().returncode == 0
    page.goto((tiny_book.html / "index.html").as_uri())
    assert len(page.evaluate(MATHS_PROBLEMS)) == 2
    assert "wide" in page.evaluate(OVERFLOWING)[0]
