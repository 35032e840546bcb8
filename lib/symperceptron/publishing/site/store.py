"""Execute the book's chapters into book/chapters/, and again only when what they rest on changes.

NAME/ holds a chapter's files and the notebook as it ran. NAME.ipynb is the notebook to hand out.
"""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from pathlib import Path

import nbformat
from joblib import cpu_count
from nbformat import NotebookNode
from tqdm import tqdm

from symperceptron.publishing.common import exhibits
from symperceptron.publishing.common.plain import References, plain_notebook
from symperceptron.publishing.common.sources import LIBRARY, Source, read_chapter
from symperceptron.publishing.execution import runner


def store_folder(root: Path) -> Path:
    return root / "book" / "chapters"


def execute_chapters(
    root: Path, names: Sequence[str], *, timeout: int, report: Callable[[str], object]
) -> dict[str, NotebookNode]:
    """Bring the chapters up to date, starting them in the order given, and return them as run."""
    store = store_folder(root)
    sources = [read_chapter(root, name) for name in names]
    library = _library_digest()
    keys = {s.name: hashlib.sha256(library + s.text.encode()).hexdigest() for s in sources}
    stale = [source for source in sources if _stored_key(store / source.name) != keys[source.name]]
    report(f"chapters: {len(stale)} to execute, {len(sources) - len(stale)} up to date")
    if stale:
        _execute_all(stale, keys, timeout, report)
    executed = {}
    for name in names:
        executed[name] = nbformat.read(store / name / "executed.json", as_version=4)
        nbformat.write(
            plain_notebook(executed[name], References(root, name)), store / f"{name}.ipynb"
        )
    return executed


def _execute_all(
    sources: list[Source], keys: dict[str, str], timeout: int, report: Callable[[str], object]
) -> None:
    """One kernel a core. A failure does not stop the others, whose results are kept."""
    cells = sum(len(source.notebook.cells) for source in sources)
    bar = tqdm(total=cells, unit="cell", leave=False, disable=None)
    failures = []
    with bar, runner.kernel_pool(min(len(sources), cpu_count())) as (pool, stop):
        running = {
            pool.submit(_execute, source, keys[source.name], timeout, stop, bar.update): source.name
            for source in sources
        }
        for done, future in enumerate(as_completed(running), 1):
            try:
                outcome = f"{future.result():.0f} s"
            except RuntimeError as failure:
                failures.append(str(failure))
                outcome = "failed"
            with bar.external_write_mode():
                report(f"[{done}/{len(sources)}] {running[future]}: {outcome}")
    if failures:
        raise RuntimeError("\n".join(failures))


def _execute(
    source: Source, key: str, timeout: int, stop: threading.Event, on_cell: Callable[[], object]
) -> float:
    folder = store_folder(source.root) / source.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        notebook = runner.execute(
            source, {}, folder, timeout=timeout, stop=stop, on_cell=on_cell, purpose="site"
        )
        if warnings := runner.warnings_of(notebook):
            raise runner.ChapterFailed(source.name, f"it warned: {warnings[0]}", notebook)
        if undecided := exhibits.unrejected_rivals(notebook):
            raise runner.ChapterFailed(source.name, "; ".join(undecided), notebook)
    except runner.ChapterFailed as failure:
        nbformat.write(failure.notebook, folder / "failed.ipynb")
        raise RuntimeError(f"{failure}\n  see {folder / 'failed.ipynb'}") from failure
    nbformat.write(notebook, folder / "executed.json")
    (folder / "key").write_text(key)  # last, so that only a whole chapter counts as done
    return float(notebook.metadata.papermill.duration)


def _stored_key(folder: Path) -> str | None:
    return (folder / "key").read_text() if (folder / "key").exists() else None


def _library_digest() -> bytes:
    digest = hashlib.sha256(json.dumps(runner.versions()).encode())
    for path in sorted(LIBRARY.rglob("*.py")):
        digest.update(path.relative_to(LIBRARY).as_posix().encode() + path.read_bytes())
    return digest.digest()
