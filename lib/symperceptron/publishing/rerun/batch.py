"""Run one chapter at every point of a grid: a folder a run, and a summary of them all."""

import csv
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from joblib import cpu_count
from nbformat import NotebookNode
from tqdm import tqdm

from symperceptron.publishing.common import exhibits
from symperceptron.publishing.common.sources import Source
from symperceptron.publishing.execution import runner
from symperceptron.publishing.execution.destination import Destination
from symperceptron.publishing.rerun.page import write_index
from symperceptron.publishing.rerun.run import earlier_run, fill

_LONGEST_NAME = 120  # of a folder, in characters


@dataclass
class Run:
    """One point of the grid, and what became of it."""

    values: Mapping[str, Any]
    folder: str
    status: str = "pending"
    error: str = ""
    notes: str = ""
    numbers: dict[str, Any] = field(default_factory=dict)

    def succeed(self, notebook: NotebookNode) -> None:
        self.status, self.numbers = "ok", exhibits.reported(notebook)
        self.notes = "; ".join(exhibits.unrejected_rivals(notebook) + runner.warnings_of(notebook))


def run_batch(
    source: Source,
    grid: Sequence[Mapping[str, Any]],
    varied: Sequence[str],
    output: Path,
    *,
    timeout: int,
    report: Callable[[str], object],
) -> list[Run]:
    """Run what `output` does not hold yet, one kernel a core. The summary is true at every step."""
    runs = [Run(values, _folder_name(values, varied)) for values in grid]
    with Destination.open(output, f"a batch of {source.name}") as destination:
        destination.require_free(["index.html", "summary.csv"])
        for run in runs:
            if notebook := earlier_run(source, run.values, destination.path / run.folder):
                run.succeed(notebook)
        todo = [run for run in runs if run.status == "pending"]
        report(f"{source.name}: {len(todo)} to run, {len(runs) - len(todo)} done before")
        _summarise(source, runs, varied, destination)
        cells = len(todo) * (len(source.notebook.cells) + 1)
        bar = tqdm(total=cells, unit="cell", leave=False, disable=None)
        with bar, runner.kernel_pool(cpu_count()) as (pool, stop):
            running = {
                pool.submit(
                    fill, source, run.values, output / run.folder, timeout, stop, bar.update
                ): run
                for run in todo
            }
            for done, future in enumerate(as_completed(running), 1):
                run = running.pop(future)
                try:
                    run.succeed(future.result())
                except (RuntimeError, ValueError, OSError) as failure:
                    run.status, run.error = "failed", "; ".join(str(failure).splitlines())
                _summarise(source, runs, varied, destination)
                with bar.external_write_mode():
                    report(f"[{done}/{len(todo)}] {run.folder}: {run.error or run.status}")
    return runs


def _folder_name(values: Mapping[str, Any], varied: Sequence[str]) -> str:
    """As in kappa=1.2,potential=linear. The entries of a list are joined by a plus."""

    def text(value: Any) -> str:
        return "+".join(map(text, value)) if isinstance(value, list) else str(value)

    name = ",".join(f"{key}={text(values[key])}" for key in values if key in varied)
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 13]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _summarise(
    source: Source, runs: Sequence[Run], varied: Sequence[str], destination: Destination
) -> None:
    numbers = list(dict.fromkeys(name for run in runs for name in run.numbers))
    status, *remarks = exhibits.RUN_COLUMNS
    rows = [vars(run) | run.numbers | dict(run.values) for run in runs]
    columns = [*varied, *(name for name in source.defaults if name not in varied), status]
    columns += [*numbers, *remarks]
    with (destination.stage / "summary.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(columns)
        for row in rows:
            entries = map(row.get, columns)
            table.writerow(json.dumps(x) if isinstance(x, list) else x for x in entries)
    write_index(source, rows, varied, numbers, destination.stage)
    destination.commit()
