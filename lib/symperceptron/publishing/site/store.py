"""The book's chapters at their defaults: executed into a hidden folder, and handed out."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import yaml
from nbformat import NotebookNode

from symperceptron.publishing.common import records
from symperceptron.publishing.common.plain import References, plain_notebook
from symperceptron.publishing.common.sources import listed_chapters, read_chapter
from symperceptron.publishing.execution.destination import Destination
from symperceptron.publishing.execution.jobs import Job, outdated, run_jobs

EXECUTED = "chapters/.executed"  # under book/: a folder for each chapter, and its notebook


class _ForSite(Job):
    def publish(self, notebook: NotebookNode, stage: Path) -> None:
        if doubts := records.doubts(notebook):
            raise RuntimeError("; ".join(doubts))
        (stage / "executed.json").write_text(json.dumps(notebook), encoding="utf-8")


def slowest_first(root: Path) -> list[str]:
    """The book's chapters, in the order that keeps every core busy to the end."""
    sphinx, names = (
        yaml.safe_load((root / "_config.yml").read_bytes())["sphinx"],
        listed_chapters(root),
    )
    slowest = [name for name in sphinx["config"].get("slowest_chapters", []) if name in names]
    return list(dict.fromkeys([*slowest, *names]))


def execute_chapters(
    root: Path, names: Sequence[str], *, timeout: int, report: Callable[[str], object]
) -> dict[str, NotebookNode]:
    """Bring the chapters up to date, starting them in the order given, and return them as run."""
    store = root / "book" / EXECUTED
    sources = [read_chapter(root, name) for name in names]
    todo = outdated(_ForSite(s, s.defaults, store / s.name, "site") for s in sources)
    report(f"chapters: {len(todo)} to execute, {len(names) - len(todo)} up to date")
    if errors := run_jobs(todo, timeout=timeout, ended=lambda outcome: report(outcome.progress)):
        raise RuntimeError("\n".join(map(str, errors)))
    return {name: records.read(store / name / "executed.json") for name in names}


def hand_out(root: Path, chapters: Mapping[str, NotebookNode], folder: Destination) -> list[Path]:
    """Write the notebooks that the site offers, and copy them to `folder` for a reader to open.

    A copy that the reader has edited stays, and is returned.
    """
    paths = {f"{name}.ipynb": root / "book" / EXECUTED / f"{name}.ipynb" for name in chapters}
    for name, path in zip(chapters, paths.values(), strict=True):
        text = json.dumps(plain_notebook(chapters[name], References(root, name)), indent=1)
        if not path.exists() or path.read_text() != text:  # or Sphinx would read its page again
            path.write_text(text)
    return folder.mirror(paths)
