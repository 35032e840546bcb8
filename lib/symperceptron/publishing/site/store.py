"""Execute the book's chapters into book/chapters/, and again only when what they rest on changes.

NAME/ holds a chapter's files, the notebook as it ran, and its key: a digest of each thing that it
rested on. NAME.ipynb is the notebook to hand out.
"""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import replace
from pathlib import Path

import nbformat
from joblib import cpu_count
from nbformat import NotebookNode
from tqdm import tqdm

from symperceptron.publishing.common import exhibits
from symperceptron.publishing.common.plain import References, plain_notebook
from symperceptron.publishing.common.sources import LIBRARY, Source, read_chapter
from symperceptron.publishing.execution import runner

Key = dict[str, str]

# These act on a chapter from outside its kernel.
_ALWAYS = ("publishing/common/sources.py", "publishing/execution/runner.py")
# Run after a chapter's last cell. What a worker process loaded is not known, so it may be anything.
_LOADED = """
import json, psutil, sys
modules = [module for name, module in sys.modules.items() if name.startswith("symperceptron")]
print(json.dumps(None if psutil.Process().children() else [m.__file__ for m in modules]))
"""


def store_folder(root: Path) -> Path:
    return root / "book" / "chapters"


def execute_chapters(
    root: Path, names: Sequence[str], *, timeout: int, report: Callable[[str], object]
) -> dict[str, NotebookNode]:
    """Bring the chapters up to date, starting them in the order given, and return them as run."""
    store = store_folder(root)
    sources = [read_chapter(root, name) for name in names]
    library = _library_digests()
    keys = {source.name: library | {"chapter": _chapter_digest(source)} for source in sources}
    stale = [s for s in sources if not _is_current(store / s.name, keys[s.name])]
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
    sources: list[Source], keys: dict[str, Key], timeout: int, report: Callable[[str], object]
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
    source: Source, key: Key, timeout: int, stop: threading.Event, on_cell: Callable[[], object]
) -> float:
    folder = store_folder(source.root) / source.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    probed = nbformat.from_dict(source.notebook)
    probed.cells.append(nbformat.v4.new_code_cell(_LOADED))
    source = replace(source, notebook=probed)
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
    if loaded := json.loads(notebook.cells.pop().outputs[-1].text):
        used = {"chapter", *_ALWAYS, *(_module(Path(file).resolve()) for file in loaded)}
        key = {name: key.get(name, "") for name in used}
    nbformat.write(notebook, folder / "executed.json")
    (folder / "key.json").write_text(json.dumps(key))  # last: only a whole chapter counts as done
    return float(notebook.metadata.papermill.duration)


def _is_current(folder: Path, key: Key) -> bool:
    try:
        stored: Key = json.loads((folder / "key.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return stored.items() <= key.items()


def _chapter_digest(source: Source) -> str:
    return hashlib.sha256(json.dumps([source.text, runner.versions()]).encode()).hexdigest()


def _library_digests() -> Key:
    """Taken before any chapter starts, so that an edit during the build is seen by the next."""
    files = LIBRARY.rglob("*.py")
    return {_module(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def _module(file: Path) -> str:
    return file.relative_to(LIBRARY).as_posix()
