"""The chapters' pictures and downloads on the site: their names, and the pictures for phones."""

import re
from collections.abc import Mapping

from docutils import nodes
from nbformat import NotebookNode
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

from symperceptron.publishing.site.pages import chapter_records

_PHONES = "screen and (max-width: 640px)"  # as in book.css


def name_after_chapters(app: Sphinx, doctree: nodes.document) -> None:
    """Publish chapters/atlas/figures/diagram.pdf as atlas-diagram.pdf, and so every such file.

    A link's `download` attribute would not do: a browser ignores it in a page from the disk.
    """
    images = [(app.env.images, node["uri"]) for node in doctree.findall(nodes.image)]
    links = doctree.findall(addnodes.download_reference)
    for published, path in [*images, *((app.env.dlfiles, node["reftarget"]) for node in links)]:
        if name := _published_name(path):
            published.setdefault(path.removeprefix("/"), (set(), name))


def add_phone_pictures(app: Sphinx, chapters: Mapping[str, NotebookNode]) -> None:
    """Let a narrow screen show the picture that was laid out for it, if the figure has one."""
    widths = {
        f"chapters/{figure['chapter']}/figures/{figure['name']}.png": figure.get("phone_width")
        for figure in chapter_records(chapters, "figure").values()
    }

    def visit(writer: HTML5Translator, image: nodes.image) -> None:
        if not (width := widths.get(image["uri"])):
            return HTML5Translator.visit_image(writer, image)
        path = image["uri"].removesuffix(".png") + ".phone.png"
        name = writer.builder.images[path] = _published_name(path)  # so that Sphinx copies it
        writer.body.append(
            f'<picture style="--phone-width: {width}px">'
            f'<source media="{_PHONES}" srcset="{writer.builder.imgpath}/{name}">'
        )
        HTML5Translator.visit_image(writer, image)
        writer.body.append("</picture>")

    app.add_node(nodes.image, override=True, html=(visit, HTML5Translator.depart_image))


def _published_name(path: str) -> str:
    parts = re.fullmatch(r"/?chapters/(\w+)/(?:figures|data)/([^/]+)", path)
    return f"{parts[1]}-{parts[2]}" if parts else ""
