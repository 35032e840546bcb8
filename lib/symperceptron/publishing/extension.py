"""The Sphinx extension behind ``jupyter-book build book``.

It executes the chapters before Sphinx reads anything, writes every page afresh, and lets no warning
pass.
"""

import os
import re
import shutil
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock, Timeout
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

import symperceptron
from symperceptron.publishing.common.rules import Integer
from symperceptron.publishing.common.sources import LIBRARY, chapter_names, listed_chapters
from symperceptron.publishing.site import builders, files, pages
from symperceptron.publishing.site.articles import write_article
from symperceptron.publishing.site.markup import add_markup
from symperceptron.publishing.site.pdf import add_pdf
from symperceptron.publishing.site.repository import add_repository
from symperceptron.publishing.site.store import execute_chapters, store_folder

logger = logging.getLogger(__name__)
_BUILD_REPORT = re.compile(r"^```\{build-report\}\n```$", re.M)


def setup(app: Sphinx) -> dict[str, Any]:
    build = _Build(Path(app.srcdir).parent)
    app.add_config_value("slowest_chapters", [], "")
    app.set_html_assets_policy("always")  # a title in the sidebar may hold maths
    app.connect("config-inited", build.configure, priority=100)  # before the contents are read
    app.connect("builder-inited", build.prepare, priority=100)  # before anything is written
    app.connect("env-get-outdated", lambda app, env, *changes: env.found_docs)
    app.connect("source-read", build.rewrite_source)
    app.connect("doctree-read", files.name_after_chapters, priority=100)  # before Sphinx names them
    app.connect("html-page-context", write_article)
    app.connect("html-page-context", build.choose_assets, priority=900)
    app.connect("html-page-context", _name_the_book)
    app.connect("build-finished", build.finish)
    add_pdf(app)
    return {"version": symperceptron.__version__}


class _Build:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.chapters: dict[str, NotebookNode] = {}
        self.lock = FileLock(store_folder(root) / ".lock")

    def configure(self, app: Sphinx, config: Config) -> None:
        app.keep_going = True  # with this, Sphinx 7.4 exits with 1 after a warning
        config.external_toc_path = (self.root / "_toc.yml").as_posix()

    def prepare(self, app: Sphinx) -> None:
        try:
            builders.refuse_unsupported(app)
            self._refuse_another_library()
            add_repository(app, self.root)
            self._wait_for_other_builds()
            self._execute(app.config.slowest_chapters)
        except (RuntimeError, ValueError) as error:
            logger.error(str(error))
            raise SystemExit(1) from None  # any other exception is buried in a traceback
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        builders.start_afresh(app)
        add_markup(app, self.chapters)
        files.add_phone_pictures(app, self.chapters)

    def _refuse_another_library(self) -> None:
        own = self.root / "lib" / "symperceptron"
        if own.is_dir() and own.resolve() != LIBRARY:
            raise RuntimeError(
                f"this book belongs with {own}, but Python imports {LIBRARY}: "
                f"run `make book`, or `pip install -e .`, in {self.root}"
            )

    def _wait_for_other_builds(self) -> None:
        store_folder(self.root).mkdir(exist_ok=True)
        try:
            self.lock.acquire(timeout=0)
        except Timeout:
            logger.info("waiting for another build of this book to finish")
            self.lock.acquire()

    def _execute(self, slowest: list[str]) -> None:
        names = listed_chapters(self.root)
        order = list(dict.fromkeys([*(name for name in slowest if name in names), *names]))
        seconds = os.environ.get("SYMPERCEPTRON_TIMEOUT", 3600)
        timeout = Integer(1, 10**7).parse("SYMPERCEPTRON_TIMEOUT", seconds)
        executed = execute_chapters(self.root, order, timeout=timeout, report=logger.info)
        self.chapters = {name: executed[name] for name in names}

    def rewrite_source(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if docname.startswith("chapters/"):
            name = docname.removeprefix("chapters/")
            source[0] = nbformat.writes(pages.site_notebook(name, self.chapters[name]))
        else:  # as text, since a directive cannot add sections to the page's contents
            source[0] = _BUILD_REPORT.sub(lambda _: pages.build_report(self.chapters), source[0])

    def choose_assets(
        self, app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        """Drop Thebe, which throws, and give the files _static/NAME.* to chapter NAME alone."""
        whole = app.builder.name == "singlehtml" and pagename == app.config.root_doc
        shown = set(self.chapters) if whole else {pagename.partition("chapters/")[2]}
        others = set(chapter_names(self.root)) - shown

        def wanted(asset: Any) -> bool:
            thebe = "thebe" in f"{asset.filename}{asset.attributes.get('body', '')}".lower()
            return not thebe and Path(asset.filename or "").name.partition(".")[0] not in others

        for assets in ("script_files", "css_files"):
            context[assets] = list(filter(wanted, context[assets]))

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        published: dict[str, str] = {}
        for name in self.chapters if error is None and app.builder.format == "html" else ():
            for path in (store_folder(self.root) / name).glob("files/*"):
                if published.setdefault(path.name, name) != name:
                    logger.warning(f"{name} and {published[path.name]} both publish {path.name}")
                shutil.copyfile(path, builders.folder_of_page(app, f"chapters/{name}") / path.name)
        self.lock.release()


def _name_the_book(
    app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    context["docstitle"] = app.config.html_title  # singlehtml leaves it out, and shows "None"
