"""The Sphinx extension behind ``jupyter-book build book``.

It executes the chapters before Sphinx reads anything, and lets no warning pass.
"""

import atexit
import json
import os
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

import symperceptron
from symperceptron.publishing.common.rules import Integer
from symperceptron.publishing.common.sources import LIBRARY, chapter_names, listed_chapters
from symperceptron.publishing.execution.destination import Destination, files_in
from symperceptron.publishing.execution.inputs import digest
from symperceptron.publishing.site import pages, store
from symperceptron.publishing.site.output import Output
from symperceptron.publishing.site.pdf import add_pdf, tex
from symperceptron.publishing.site.rendering import add_rendering, write_as_script
from symperceptron.publishing.site.repository import add_repository

logger = logging.getLogger(__name__)
_BUILDERS = ("html", "dirhtml", "singlehtml", "latex", "pdflatex", "linkcheck")
_BUILD_REPORT = re.compile(r"^```\{build-report\}\n```$", re.M)


def setup(app: Sphinx) -> dict[str, Any]:
    build = _Build(Path(app.srcdir).parent)
    app.add_config_value("slowest_chapters", [], "")  # which `store` reads
    app.connect("config-inited", build.configure, priority=100)  # before the contents are read
    app.connect("builder-inited", build.prepare, priority=100)  # before anything is written
    app.connect("source-read", build.rewrite_source)
    app.connect("build-finished", build.finish, priority=900)  # after all else is written
    add_pdf(app)
    return {"version": symperceptron.__version__}


def _check_builder(app: Sphinx) -> None:
    options = click.get_current_context().params  # Sphinx is told less than `jupyter-book` was
    if "sphinx_external_toc" not in app.extensions or options["individualpages"]:
        raise ValueError(
            "this book is built whole, by `jupyter-book build book`: "
            "for one chapter, use `symperceptron run`"
        )
    name = app.builder.name if options["builder"] == "custom" else options["builder"]
    if name not in _BUILDERS:
        raise ValueError(
            f"this book cannot be built with the {name} builder: use {', '.join(_BUILDERS)}"
        )
    if name == "pdflatex":  # Sphinx is told "latex" for this one too
        tex.require()
        app.connect("build-finished", tex.typeset, priority=400)


class _Build:
    output: Output

    def __init__(self, root: Path) -> None:
        self.root = root
        self.executed = root / "book" / store.EXECUTED
        self.chapters: dict[str, NotebookNode] = {}
        self.at_exit = ExitStack()  # only then does Sphinx say whether it has warned
        atexit.register(self.at_exit.close)

    def configure(self, app: Sphinx, config: Config) -> None:
        app.keep_going = True  # with this, Sphinx 7.4 exits with 1 after a warning
        config.external_toc_path = (self.root / "_toc.yml").as_posix()
        config.exclude_patterns = [*config.exclude_patterns, store.EXECUTED]

    def prepare(self, app: Sphinx) -> None:
        try:
            _check_builder(app)
            self._refuse_another_library()
            repository = add_repository(app, self.root)
            self._execute()
        except (RuntimeError, ValueError) as error:
            logger.error(str(error))
            raise SystemExit(1) from None  # any other exception is buried in a traceback
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        self.output = Output(app, [repository, *map(digest, self._shared_by_all_pages())])
        homes = {name: f"chapters/{name}" for name in chapter_names(self.root)}
        add_rendering(app, self.chapters, homes)

    def _refuse_another_library(self) -> None:
        own = self.root / "lib" / "symperceptron"
        if own.is_dir() and own.resolve() != LIBRARY:
            raise RuntimeError(
                f"this book belongs with {own}, but Python imports {LIBRARY}: "
                f"run `make book`, or `pip install -e .`, in {self.root}"
            )

    def _execute(self) -> None:
        seconds = os.environ.get("SYMPERCEPTRON_TIMEOUT", 3600)
        timeout = Integer(1, 10**7).parse("SYMPERCEPTRON_TIMEOUT", seconds)
        locked = Destination.open(self.executed.parent, "the book", waiting=logger.info)
        folder = self.at_exit.enter_context(locked)
        order = store.slowest_first(self.root)
        executed = store.execute_chapters(self.root, order, timeout=timeout, report=logger.info)
        self.chapters = {name: executed[name] for name in listed_chapters(self.root)}
        for path in store.hand_out(self.root, self.chapters, folder):
            logger.info(f"{path} is kept as you saved it: move it to get the book's notebook again")

    def _shared_by_all_pages(self) -> list[Path]:
        book = (path for path in (self.root / "book").iterdir() if path.name != "chapters")
        files = [path for top in book for path in [top, *top.rglob("*")] if path.suffix != ".md"]
        notebooks = [self.executed / f"{name}.ipynb" for name in self.chapters]
        return sorted([*self.root.glob("_*.yml"), *files, *notebooks, *LIBRARY.rglob("*.py")])

    def rewrite_source(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if docname.startswith("chapters/"):
            name = docname.removeprefix("chapters/")
            source[0] = json.dumps(pages.page_notebook(name, self.chapters[name]))
        else:  # as text, since a directive cannot add sections to the page's contents
            source[0] = _BUILD_REPORT.sub(lambda _: pages.build_report(self.chapters), source[0])

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        if error:
            return
        more: dict[str, Path] = {}
        for name in self.chapters if app.builder.format == "html" else ():
            address = app.builder.get_target_uri(f"chapters/{name}").partition("#")[0]
            beside = address[: address.rfind("/") + 1]
            for folder, target in {"files": beside, "phone": "_images/"}.items():
                for file, path in files_in(self.executed / name / folder).items():
                    if (first := more.setdefault(target + file, path)) != path:
                        logger.warning(f"{name} and {first.parents[1].name} both publish {file}")
            # Sphinx has copied the notebook in which a reader may be working.
            notebook = more[f"_sources/chapters/{name}.ipynb"] = self.executed / f"{name}.ipynb"
            write_as_script(Path(app.outdir), notebook.name, notebook.read_text(encoding="utf-8"))
        self.output.publish(app, more)
        self.at_exit.callback(self.output.remember, app)
