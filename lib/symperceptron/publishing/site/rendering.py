"""What Sphinx needs to make a page of an executed notebook, for the book and for a rerun."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

from symperceptron.publishing.site import pages
from symperceptron.publishing.site.markup import add_markup

_PHONES = "screen and (max-width: 640px)"  # as in book.css


def add_rendering(
    app: Sphinx, chapters: Mapping[str, NotebookNode], homes: Mapping[str, str]
) -> None:
    """`homes` gives the page of each chapter, which alone loads its files _static/NAME.*."""

    def choose_assets(
        app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        whole = app.builder.name == "singlehtml" and pagename == app.config.root_doc
        others = {name for name, home in homes.items() if home != pagename and not whole}

        def wanted(asset: Any) -> bool:
            thebe = "thebe" in f"{asset.filename}{asset.attributes.get('body', '')}".lower()
            return not thebe and Path(asset.filename or "").name.partition(".")[0] not in others

        for assets in ("script_files", "css_files"):  # Thebe is not used, and throws
            context[assets] = list(filter(wanted, context[assets]))
        context["docstitle"] = app.config.html_title  # singlehtml leaves it out, and shows "None"

    app.set_html_assets_policy("always")  # a title in the sidebar may hold maths
    app.connect("html-page-context", _write_article)
    app.connect("html-page-context", choose_assets, priority=900)
    add_markup(app, chapters)
    _add_phone_pictures(app, chapters)


def _write_article(
    app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """The page's article, for the search and the previews on other pages."""
    if doctree is None:  # the index, or the search
        return
    # The colours of code are half of the bytes.
    html = re.sub(r"(?s)<pre>.*?</pre>", lambda m: re.sub("</?span.*?>", "", m[0]), context["body"])
    write_as_script(Path(app.outdir), pagename, html)


def write_as_script(site: Path, name: str, text: str) -> None:
    """A page that is opened from the disk may load a script, but may not fetch any other file."""
    path = site / "_articles" / f"{name}.js"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"document.currentScript.article = {json.dumps(text)};\n", encoding="utf-8")


def _add_phone_pictures(app: Sphinx, chapters: Mapping[str, NotebookNode]) -> None:
    """Let a narrow screen show the picture that was laid out for it, if the figure has one."""
    figures = pages.chapter_records(chapters, "figure").values()
    widths = {
        f"{Path(figure['picture']).name}.png": figure.get("phone_width") for figure in figures
    }

    def visit(writer: HTML5Translator, image: nodes.image) -> None:
        start = len(writer.body)
        HTML5Translator.visit_image(writer, image)
        if width := widths.get(Path(image["uri"]).name):
            phone = image["uri"].removesuffix(".png") + ".phone.png"
            source = f'<source media="{_PHONES}" srcset="{phone}">'
            writer.body.insert(start, f'<picture style="--phone-width: {width}px">{source}')
            writer.body.append("</picture>")

    app.add_node(nodes.image, override=True, html=(visit, HTML5Translator.depart_image))
