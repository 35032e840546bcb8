"""Run one chapter with a reader's parameters, into a folder of results."""

import json
import shutil
import sys
from collections.abc import Mapping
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
    name = source.name
    references = References(source.root, name)
    with Destination.open(output, f"a run of {name}") as destination:
        files = [f"{name}.ipynb", f"{name}.html", "checks.json", "report.json", "run.yaml"]
        destination.require_free(files)
        executed = _execute(source, values, destination, timeout)
        notebook = plain_notebook(executed, references)
        stage = destination.stage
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
    for sentence in exhibits.unrejected_rivals(notebook):
        print(f"note: at these parameters, {sentence}", file=sys.stderr)
    return notebook


def _execute(
    source: Source, values: Mapping[str, Any], destination: Destination, timeout: int
) -> NotebookNode:
    changed = {name: value for name, value in values.items() if value != source.defaults[name]}
    cells = len(source.notebook.cells) + bool(changed)
    bar = tqdm(total=cells, desc=source.name, unit="cell", leave=False, disable=None)
    running = None
    try:
        with bar, runner.kernel_pool(1) as (pool, stop):
            running = pool.submit(
                runner.execute,
                source,
                changed,
                destination.stage,
                timeout=timeout,
                stop=stop,
                on_cell=bar.update,
            )
            return running.result()
    except (runner.ChapterFailed, KeyboardInterrupt) as error:
        failure = running.exception() if running and not running.cancelled() else None
        if not isinstance(failure, runner.ChapterFailed):
            raise
        kept = destination.keep_failed(source.name, nbformat.writes(failure.notebook))
        where = f"the notebook, as far as it ran, is {kept}"
        if error is failure:
            raise RuntimeError(f"{failure}\n{where}") from failure
        print(where, file=sys.stderr)
        raise
