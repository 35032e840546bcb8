"""What a reader does in the site: preview a reference, save, print, and find the way around."""

import io
import re
import subprocess
from urllib.parse import parse_qs, urlsplit

import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

# One of each kind of thing that a keyboard can reach, but for the kinds already `seen`.
ONE_OF_EACH_STOP = """seen => {
    const kindOf = (box, depth) => !box || !depth ? "" :
        `${kindOf(box.parentElement, depth - 1)} > ${box.localName}.${box.classList[0] ?? ""}`;
    const stops = {};
    for (const stop of document.querySelectorAll("a[href], button, summary, input, [tabindex]")) {
        const reached = stop.checkVisibility({visibilityProperty: true}) && stop.tabIndex >= 0;
        const inOneBox = stop.getClientRects().length === 1 && stop.offsetHeight < 600;
        if (reached && inOneBox && !seen.includes(kindOf(stop, 3))) stops[kindOf(stop, 3)] ??= stop;
    }
    return stops;
}"""
FOCUS = """async stop => {
    stop.focus({preventScroll: true});
    stop.scrollIntoView({behavior: "instant", block: "center", inline: "nearest"});
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    return stop.getBoundingClientRect().toJSON();
}"""


@pytest.fixture
def visit(site, page):
    def visit(name, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{site.as_uri()}/{name}")
        page.evaluate("MathJax.startup.promise")

    return visit


@pytest.mark.parametrize(
    ("link", "shown"),
    [
        ("a[href^='#equation-']", "mjx-container"),
        ("a[href*='glass.html#equation-']", "mjx-container"),
        ("a[href^='#fig-']", "img"),
        ("a[href*='#term-']", "dd"),
        (".bibtex-citation a", ".citation"),
    ],
)
def test_a_reference_shows_its_target_under_the_mouse_and_on_focus(visit, page, link, shown):
    visit("chapters/copies.html")
    link, preview = page.locator(f"article p {link}:visible").first, page.locator("#preview")
    link.hover()
    expect(preview.locator(shown).first).to_be_visible()
    expect(preview).to_be_in_viewport(ratio=0.99)
    page.mouse.move(0, 0)
    expect(preview).to_be_hidden()
    link.focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    expect(link).to_have_attribute("aria-describedby", "preview")
    expect(preview.locator(shown).first).to_be_visible()
    page.keyboard.press("Escape")
    expect(preview).to_be_hidden()


def test_on_a_phone_the_contents_close_over_the_chosen_section(visit, page):
    visit("chapters/model.html", 390)
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Exercises").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


@pytest.mark.parametrize("width", [960, 970, 1280])
def test_the_button_collapses_a_visible_sidebar_and_keeps_the_focus(visit, page, width):
    visit("chapters/model.html", width)
    button = page.locator("button.primary-toggle:visible")
    link = page.locator("#pst-primary-sidebar").get_by_role("link", name="Glossary")
    expect(link).to_be_visible()
    button.press("Enter")
    expect(link).to_be_hidden()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(button).to_be_focused()
    page.keyboard.press("Enter")
    expect(link).to_be_visible()


def sides_without_a_ring(page, stop):
    """The sides of `stop` along which few pixels change when the focus leaves it."""
    box, reach = stop.evaluate(FOCUS), 7
    window = page.viewport_size
    left, top = max(box["left"] - reach, 0), max(box["top"] - reach, 0)
    right = min(box["right"] + reach, window["width"])
    bottom = min(box["bottom"] + reach, window["height"])
    clip = {"x": left, "y": top, "width": right - left, "height": bottom - top}

    def pixels():
        return np.asarray(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB"), int)

    focused = pixels()
    stop.evaluate("stop => HTMLElement.prototype.blur.call(stop)")
    changed = np.abs(focused - pixels()).max(axis=2) > 80
    sides = {"top": changed, "bottom": changed[::-1], "left": changed.T, "right": changed.T[::-1]}
    return [
        side
        for side, rows in sides.items()
        if rows[: 2 * reach, reach:-reach].any(axis=0).mean() < 0.8
    ]


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (390, "dark")])
def test_whatever_takes_the_focus_shows_a_whole_ring(visit, page, width, theme):
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    missing = {}
    for name in ("chapters/model.html", "index.html", "notation.html", "search.html"):
        visit(name, width)
        page.add_style_tag(content="* { transition: none !important } .tooltip { display: none }")
        page.evaluate("document.querySelectorAll('article details').forEach(x => x.open = true)")
        page.keyboard.press("Tab")
        stops = page.evaluate_handle(ONE_OF_EACH_STOP, list(missing)).get_properties()
        missing |= {kind: sides_without_a_ring(page, stop) for kind, stop in stops.items()}
    assert any("summary.sd-summary-title" in kind for kind in missing)
    faults = [f"{kind}: {sides}" for kind, sides in missing.items() if sides]
    assert not faults, "\n".join(faults)


def test_contents_marks_the_section_in_view(visit, page):
    marked = page.locator(".page-toc a.active")
    visit("chapters/model.html#fig-model-potentials")
    expect(marked).to_have_text(["What an error costs"])
    expect(page.locator("#fig-model-potentials")).to_be_in_viewport()
    # Down and up, to the middle of a section, so that no heading is seen to pass.
    for section in ("the-generalization-error", "teacher-and-student"):
        page.locator(f"#{section}").evaluate(
            "s => scrollBy({top: s.getBoundingClientRect().top + 400, behavior: 'instant'})"
        )
        expect(marked).to_have_attribute("href", f"#{section}")
        expect(marked).to_have_attribute("aria-current", "true")
    page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    expect(marked).to_have_count(0)


def test_contents_marks_the_chosen_section_even_if_it_is_short_or_last(visit, page):
    page.emulate_media(reduced_motion="reduce")
    visit("chapters/model.html")
    for title in ("Limits", "Exercises", "Notes"):
        page.locator(".page-toc").get_by_role("link", name=title).click()
        expect(page.locator(".page-toc a.active")).to_have_text([title])


def test_from_the_disk_a_notebook_is_saved(site, visit, page):
    visit("chapters/model.html")
    page.get_by_label("Download this page").click()
    for name in (".ipynb", "Notebook"):
        with page.expect_download() as saved:
            page.get_by_role("link", name=name).first.click()
        assert saved.value.suggested_filename == "model.ipynb"
        original = site / "_sources" / "chapters" / "model.ipynb"
        assert nbformat.read(saved.value.path(), 4) == nbformat.read(original, 4)
    assert page.url.endswith("model.html")


def test_from_the_disk_no_other_download_replaces_the_chapter(visit, page):
    visit("chapters/model.html")
    with page.expect_download():
        page.get_by_role("link", name="CSV").first.click()
    with page.expect_popup():
        page.locator(".downloads").get_by_role("link", name="PDF").first.click()
    assert page.url.endswith("model.html")


def test_on_a_phone_the_command_of_a_figure_wraps_between_its_flags(visit, page):
    visit("chapters/annealed.html", 390)
    fold = page.locator("#fig-annealed-diagram .redraw")
    fold.get_by_text("Redraw", exact=True).click()
    assert re.fullmatch(
        r"symperceptron run annealed( -p \S+ \S+)+ -o redrawn/annealed",
        fold.locator("pre").inner_text(),
    )
    flags = [flag.bounding_box() for flag in fold.locator("pre > span").all()]
    assert len({flag["y"] for flag in flags}) > 1 == len({round(flag["height"]) for flag in flags})
    assert max(flag["x"] + flag["width"] for flag in flags) < 390


def test_a_printed_solution_has_its_code_on_the_same_page(visit, page, tmp_path):
    visit("chapters/annealed.html")
    # And solutions that just fit on a sheet, or just do not.
    page.locator(".tag_hide-cell").last.evaluate(
        """solution => {
            for (let lines = 60; lines < 100; lines += 4) {
                const longer = solution.cloneNode(true);
                longer.querySelector("pre").textContent = `length = ${lines}\\n`.repeat(lines);
                solution.after(longer);
            }
        }"""
    )
    solutions = page.locator(".tag_hide-cell .cell_input pre").all_text_contents()
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True)
    sheets = [re.sub(r"\s", "", sheet) for sheet in text.split("\f")]
    assert solutions
    for code in solutions:
        start = "Solution" + re.sub(r"\s", "", code)[:30]
        assert any(start in sheet for sheet in sheets)


def test_a_build_that_knows_its_repository_has_buttons_for_colab_and_errors(tiny_site, page):
    (chapter,) = tiny_site.html.glob("chapters/*.html")
    page.goto(chapter.as_uri())
    colab = urlsplit(page.get_by_role("link", name="Open in Colab").get_attribute("href"))
    assert colab.path == f"/github/OWNER/NAME/blob/colab-notebooks/{chapter.stem}.ipynb"
    first = nbformat.read(tiny_site.html / "colab" / f"{chapter.stem}.ipynb", 4).cells[0].source
    assert "git+https://github.com/OWNER/NAME@0123abc" in first and "numba" in first
    report = urlsplit(page.get_by_role("link", name="Report an error").get_attribute("href"))
    assert report.path == "/OWNER/NAME/issues/new"
    assert f"chapters/{chapter.stem}\nCommit: 0123abc" in parse_qs(report.query)["body"][0]


def test_a_build_that_does_not_know_it_has_neither(built_book):
    assert built_book.build().returncode == 0
    assert "Report an error" not in (built_book.html / "index.html").read_text(encoding="utf-8")
    assert not (built_book.html / "colab").exists()


def test_a_bad_address_of_the_repository_is_refused(built_book):
    result = built_book.build(SYMPERCEPTRON_REPOSITORY="OWNER/NAME")
    assert result.returncode == 1
    assert "SYMPERCEPTRON_REPOSITORY must be like https://github.com/OWNER/NAME" in result.stdout
