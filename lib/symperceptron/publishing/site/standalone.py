"""Build the book into any folder, from a copy of its sources, so that no checkout is needed."""

import hashlib
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import platformdirs

from symperceptron.publishing.execution.destination import PRIVATE, Destination, files_in
from symperceptron.publishing.site import store
from symperceptron.publishing.site.repository import find_repository

# What `jupyter-book` runs, in this Python whether or not its scripts are on the PATH.
_JUPYTER_BOOK = """
from importlib.metadata import entry_points
entry_points(group="console_scripts")["jupyter-book"].load()()
"""


def make_pages(book: Path) -> str:
    """Run `jupyter-book build`, and return its warnings."""
    command = [sys.executable, "-P", "-c", _JUPYTER_BOOK, "build", "--quiet", str(book)]
    made = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if made.returncode:
        raise RuntimeError(f"the pages could not be made: {made.stderr.strip()[-2000:]}")
    return made.stderr


def working_copy(root: Path) -> Path:
    """In the user's cache, where the executed chapters stay for the next build."""
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    return platformdirs.user_cache_path("symperceptron") / "books" / name


def build_book(root: Path, output: Path, *, timeout: int) -> None:
    """Put the site into `output`, and nothing that may not be published with it."""
    if any(output.expanduser().resolve().is_relative_to(root / x) for x in ("book", "notebooks")):
        raise ValueError(f"{output} is inside the book's sources: choose another folder")
    find_repository("")  # refuse a bad setting before the chapters run
    with (
        Destination.open(output, "the book") as destination,
        Destination.open(working_copy(root), "sources", waiting=print) as copy,
    ):
        destination.require_free(["index.html", "search.html", "searchindex.js"])
        sources = [*root.glob("_*.yml"), *root.glob("notebooks/**/*"), *root.glob("book/**/*")]
        files = {path.relative_to(root).as_posix(): path for path in sources if path.is_file()}
        copy.mirror({name: x for name, x in files.items() if not name.startswith("book/chapters/")})
        report, names = partial(print, flush=True), store.slowest_first(copy.path)
        store.execute_chapters(copy.path, names, timeout=timeout, report=report)
        make_pages(copy.path / "book")
        site = files_in(copy.path / "_build" / "html")
        kept = destination.mirror({name: x for name, x in site.items() if PRIVATE not in name})
        # A site that 0.2.0 built has a copy of the sources, which must not be published.
        shutil.rmtree(destination.private / "source", ignore_errors=True)
    if kept:
        raise RuntimeError(f"{kept[0]} is yours, and is left as it is: move it, and build again")
