"""Run one chapter with a reader's parameters, into a folder of results."""

import json
import shutil
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from tqdm import tqdm

from symperceptron.publishing.common import exhibits
from symperceptron.publishing.common.plain import References, plain_notebook
from symperceptron.publishing.common.sources import Source
from symperceptron.publishing.execution import runner
from symperceptron.publishing.execution.destination import Destination
from symperceptron.publishing.rerun.page import write_page
from symperceptron.publishing.rerun.parameter_file import record_text


def rerun(source: Source, values: Mapping[str, Any], output: Path, *, timeout: int) -> NotebookNode:
    """Execute `source` with `values`, which its rules have parsed, and fill `output`."""
    cells = len(source.notebook.cells) + (values != source.defaults)
    bar = tqdm(total=cells, desc=source.name, unit="cell", leave=False, disable=None)
    running = None
    try:
        with bar, runner.kernel_pool(1) as (pool, stop):
            running = pool.submit(fill, source, values, output, timeout, stop, bar.update)
            notebook = running.result()
    except KeyboardInterrupt:
        if running and not running.cancelled() and (failure := running.exception()):
            print(str(failure).splitlines()[-1], file=sys.stderr)  # where the notebook is
        raise
    for sentence in exhibits.unrejected_rivals(notebook):
        print(f"note: at these parameters, {sentence}", file=sys.stderr)
    return notebook


def fill(
    source: Source,
    values: Mapping[str, Any],
    output: Path,
    timeout: int,
    stop: threading.Event,
    on_cell: Callable[[], object],
) -> NotebookNode:
    """The work of one run, for a thread of `runner.kernel_pool`."""
    name, references = source.name, References(source.root, source.name)
    changed = {key: value for key, value in values.items() if value != source.defaults[key]}
    with Destination.open(output, f"a run of {name}") as destination:
        files = [f"{name}.ipynb", f"{name}.html", "checks.json", "report.json", "run.yaml"]
        destination.require_free(files)
        stage = destination.stage
        try:
            executed = runner.execute(
                source, changed, stage, timeout=timeout, stop=stop, on_cell=on_cell
            )
        except runner.ChapterFailed as failure:
            kept = destination.keep_failed(name, nbformat.writes(failure.notebook))
            raise RuntimeError(f"{failure}\nthe notebook, as far as it ran, is {kept}") from failure
        notebook = plain_notebook(executed, references)
        if (stage / "files").is_dir():
            shutil.copytree(stage / "files", stage, dirs_exist_ok=True)
            shutil.rmtree(stage / "files")
        write_page(source, notebook, references, stage)
        checks = exhibits.records(notebook, "check")
        for file, text in {
            f"{name}.ipynb": nbformat.writes(notebook),
            "checks.json": json.dumps(checks, indent=1, ensure_ascii=False),
            "report.json": json.dumps(exhibits.reported(notebook), indent=1, ensure_ascii=False),
            "run.yaml": record_text(name, values, runner.versions()),
        }.items():
            (stage / file).write_text(text, encoding="utf-8")
        destination.commit()
    return notebook


def earlier_run(source: Source, values: Mapping[str, Any], output: Path) -> NotebookNode | None:
    """The notebook in `output`, if it ran this code with these values and versions."""
    try:
        record = (output / "run.yaml").read_text(encoding="utf-8")
        notebook: NotebookNode = nbformat.read(output / f"{source.name}.ipynb", as_version=4)
    except (OSError, ValueError):
        return None
    same = record == record_text(source.name, values, runner.versions())
    whole = (output / f"{source.name}.html").exists()
    return notebook if same and whole and _code(notebook) == _code(source.notebook) else None


def _code(notebook: NotebookNode) -> list[str]:
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [c.source for c in cells if "injected-parameters" not in c.metadata.get("tags", [])]
