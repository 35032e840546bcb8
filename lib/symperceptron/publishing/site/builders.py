"""Which of Sphinx's builders make this book, and the folder that each may write to."""

import shutil
import sys
from pathlib import Path

from sphinx.application import Sphinx

from symperceptron.publishing.site.pdf import tex

_SUPPORTED = ("html", "dirhtml", "singlehtml", "latex", "pdflatex", "linkcheck")
_MARKS = (".buildinfo", "sphinxhighlight.sty")  # by which a folder is known to be Sphinx's own


def refuse_unsupported(app: Sphinx) -> None:
    one_file = "sphinx_external_toc" not in app.extensions
    if one_file or "--individualpages" in sys.argv:
        raise ValueError(
            "this book is built whole, by `jupyter-book build book`: "
            "for one chapter, use `symperceptron run`"
        )
    name = app.builder.name
    if name == "singlehtml" and _in_the_sites_folder(app):
        name = "pdfhtml"  # jupyter-book's name for it
    if name not in _SUPPORTED:
        raise ValueError(
            f"this book cannot be built with the {name} builder: use {', '.join(_SUPPORTED)}"
        )
    if name == "latex" and tex.is_asked_for():
        tex.require()


def start_afresh(app: Sphinx) -> None:
    """No page or download of an earlier build may outlive its source."""
    if app.builder.name == "linkcheck" and _in_the_sites_folder(app):
        app.outdir = app.builder.outdir = app.outdir.with_name("linkcheck")
    elif any(Path(app.outdir, mark).exists() for mark in _MARKS):
        shutil.rmtree(app.outdir)
    Path(app.outdir).mkdir(exist_ok=True)


def folder_of_page(app: Sphinx, docname: str) -> Path:
    """Where a relative URL on this page leads."""
    address = app.builder.get_target_uri(docname).partition("#")[0]
    return Path(app.outdir, address.rpartition("/")[0])


def _in_the_sites_folder(app: Sphinx) -> bool:
    """jupyter-book sends `linkcheck` and `pdfhtml` to _build/html, on top of the site."""
    return Path(app.outdir).name == "html"
