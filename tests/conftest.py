"""Fixtures for every test: rerun a chapter, build the site, open its pages in a browser."""

import functools
import http.server
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).resolve().parents[1]
LONG_FIXTURES = {"rerun", "built_book"}  # each test runs a chapter, or a build, of its own
SLOW_FIXTURES = {"site", "tiny_site", "browser"}


def pytest_addoption(parser):
    parser.addoption("--site", type=Path, help="test this built site, and do not build the book")


def pytest_configure():
    # A script's background job ignores Ctrl-C, and so would every process that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Under pytest's capture, IPython cannot be imported if standard input is closed.
    sys.__stdin__ = sys.__stdin__ or io.StringIO()


@pytest.hookimpl(tryfirst=True)  # before the tests are chosen by their marks
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(getattr(item, "fixturenames", ()))
        if LONG_FIXTURES & fixtures:
            item.add_marker(pytest.mark.long)
        if SLOW_FIXTURES & fixtures or item.get_closest_marker("long"):
            item.add_marker(pytest.mark.slow)


@dataclass(frozen=True)
class Rerun:
    directory: Path
    checks: list[dict]

    def data(self, name):
        """The CSV of a table or a figure; NAME-KEY if the figure's data is a dict."""
        import pandas as pd

        return pd.read_csv(self.directory / "data" / f"{name}.csv")


@pytest.fixture(scope="session")
def dead_links():
    """The addresses on a page of a folder that lead to no file in it, or to no anchor."""

    @functools.cache
    def parsed(path):
        return BeautifulSoup(path.read_bytes(), "html.parser")

    @functools.cache
    def anchors(path):
        return {element["id"] for element in parsed(path).select("[id]")}

    def dead_links(folder, name):
        page, dead = folder / name, []
        for element in parsed(page).select("[href], [src]"):
            url = urlsplit(element.get("href") or element.get("src") or "")
            if url.scheme:
                continue
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            exists = target.is_file() and target.stat().st_size and target.is_relative_to(folder)
            if not exists or (url.fragment and unquote(url.fragment) not in anchors(target)):
                dead.append(url.geturl())
        return dead

    return dead_links


@pytest.fixture(scope="session")
def unplain_tables():
    """The CSV files under a folder that are not ASCII, or whose columns have no plain names."""

    def is_plain(path):
        text = path.read_text(encoding="utf-8")
        names = text.partition("\n")[0].split(",")
        return (path.name + text).isascii() and all(map(str.isidentifier, names))

    return lambda folder: [path.name for path in folder.rglob("*.csv") if not is_plain(path)]


@pytest.fixture(scope="session")
def rerun(tmp_path_factory, pytestconfig, dead_links, unplain_tables):
    """Run a chapter with other parameters. A failed check or a warning fails the test.

    So does a dead link on its page, or a figure that differs from that of `--site` and names no
    parameter.
    """
    from symperceptron.publishing.common import records, sources
    from symperceptron.publishing.execution.jobs import run_jobs
    from symperceptron.publishing.rerun import run as reruns

    site = pytestconfig.getoption("--site")

    def run(name, /, **parameters):
        source = sources.read_chapter(ROOT, name)
        values = source.rules.parse(source.defaults | parameters)
        directory = tmp_path_factory.mktemp(name)
        for error in run_jobs([reruns.Rerun(source, values, directory)], timeout=1200):
            raise error
        notebook = records.read(directory / f"{name}.ipynb")
        assert [note for note in reruns.notes(notebook) if not note.startswith("check ")] == []
        assert dead_links(directory, f"{name}.html") == []
        assert unplain_tables(directory / "data") == []
        for figure in records.of_kind(notebook, "figure") if site else []:
            for path in [] if figure["heading"] else figure["data"]:
                (usual,) = site.glob(f"_downloads/*/{name}-{Path(path).name}")
                assert (directory / path).read_bytes() == usual.read_bytes(), f"{path}: depends_on"
        checks = json.loads((directory / "checks.json").read_text(encoding="utf-8"))
        return Rerun(directory, checks)

    return run


@dataclass(frozen=True)
class Book:
    """A book's sources, and the commands that work on them."""

    root: Path
    environment: dict = field(default_factory=dict)

    @property
    def html(self):
        return self.root / "_build" / "html"

    def edit(self, path, old, new):
        text = (self.root / path).read_text(encoding="utf-8")
        assert old in text
        (self.root / path).write_text(text.replace(old, new, 1), encoding="utf-8")

    def build(self, *options, source="book", **environment):
        """`jupyter-book build book`, with both of its streams in `.stdout`."""
        script = shutil.which("jupyter-book", path=Path(sys.executable).parent)
        return subprocess.run(
            [script, "build", source, *map(str, options)],
            cwd=self.root,
            env=os.environ | {"NO_COLOR": "1"} | self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


def _copy_tiny_book(root):
    shutil.copytree(ROOT / "tests" / "tiny_book", root)
    without_explorer = shutil.ignore_patterns("explorer.*")
    shutil.copytree(ROOT / "book" / "_static", root / "book" / "_static", ignore=without_explorer)
    shutil.copy(ROOT / "_config.yml", root)
    return Book(root, {"SYMPERCEPTRON_REPOSITORY": "", "SYMPERCEPTRON_COMMIT": ""})


@pytest.fixture
def tiny_book(tmp_path, monkeypatch):
    """A book of one chapter, to edit and break. The command line works on it too."""
    from symperceptron.publishing.site import standalone

    book = _copy_tiny_book(tmp_path / "tiny bóok")
    monkeypatch.setenv("SYMPERCEPTRON_BOOK", str(book.root))
    monkeypatch.setattr(standalone, "working_copy", lambda root: tmp_path / "working copy")
    return book


@pytest.fixture(scope="session")
def tiny_site(tmp_path_factory):
    """The tiny book, built once, as the workflow builds it."""
    book = _copy_tiny_book(tmp_path_factory.mktemp("built") / "tiny bóok")
    address = "https://github.com/OWNER/NAME"
    result = book.build(SYMPERCEPTRON_REPOSITORY=address, SYMPERCEPTRON_COMMIT="0123abc")
    assert result.returncode == 0, result.stdout
    return book


@pytest.fixture
def built_book(tiny_book, tiny_site):
    """A tiny book to edit, whose chapter has been executed."""
    shutil.copytree(tiny_site.root, tiny_book.root, dirs_exist_ok=True)
    return tiny_book


@pytest.fixture(scope="session")
def site(request):
    """The folder of the built book. What is up to date is not made again."""
    if given := request.config.getoption("--site"):
        return request.config.invocation_params.dir / given
    book = Book(ROOT)
    result = book.build()
    assert result.returncode == 0, result.stdout
    return book.html


@pytest.fixture(scope="session")
def site_url(site):
    """The built book, served on localhost."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    handler = functools.partial(Quiet, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive the tests that use it
def browser():
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on the PATH: install it, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """A Playwright page. A script's error, or a request that fails or leaves, fails the test."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    problems = []

    def refuse(route):
        problems.append(f"request leaves the site: {route.request.url}")
        route.abort()

    def on_failure(request):
        if request.failure != "net::ERR_ABORTED":  # as when the test moves on to another page
            problems.append(f"{request.failure}: {request.url}")

    def on_console(message):
        if message.type == "error":
            problems.append(f"{message.text} ({message.location['url']})")

    page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), refuse)
    page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
    page.on("requestfailed", on_failure)
    page.on("console", on_console)
    yield page
    page.close()
    assert problems == []
