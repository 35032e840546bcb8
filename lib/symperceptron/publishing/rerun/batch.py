"""Run one notebook at every point of a grid: a folder for each run, and a summary."""

import csv
import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import yaml

from symperceptron.publishing.common import records
from symperceptron.publishing.common.parameters import short_text
from symperceptron.publishing.common.sources import Source
from symperceptron.publishing.execution.destination import Destination, uninterrupted
from symperceptron.publishing.execution.jobs import Job, Outcome, outdated, run_jobs
from symperceptron.publishing.rerun.run import notes

_LONGEST_NAME = 120  # of a folder, in characters
_OUTDATED = "the notebook, the library or the data have changed since it ran"
_INDEX = jinja2.Template(Path(__file__).with_name("index.html").read_text(), autoescape=True)
_INDEX.globals.update(parameter_text=short_text, number_text=records.entry_text)


@dataclass
class Run:
    """A row of the summary."""

    folder: str
    parameters: Mapping[str, Any]
    status: str
    error: str = ""
    notes: list[str] = field(default_factory=list)
    numbers: Mapping[str, Any] = field(default_factory=dict)
    solutions: bool = True


def folder_name(values: Mapping[str, Any], varied: Sequence[str]) -> str:
    """As in kappa=1.2,potential=linear. The entries of a list are joined by a plus."""

    def text(value: Any) -> str:
        return "+".join(map(text, value)) if isinstance(value, list) else quote(str(value), "+")

    name = ",".join(f"{key}={text(values[key])}" for key in values if key in varied)
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 13]}-{sha256(name.encode()).hexdigest()[:12]}"


def run_batch(
    jobs: Sequence[Job], varied: Sequence[str], *, timeout: int, report: Callable[[str], object]
) -> list[Run]:
    """Run those that are not done yet, and return the rows of these jobs."""
    source, output = jobs[0].source, jobs[0].folder.parent
    for name in source.defaults.keys() & records.RUN_COLUMNS:
        raise ValueError(f"a batch's summary has a column {name!r}: rename that parameter")
    with Destination.open(output, f"a batch of {source.name}") as destination:
        destination.require_free(["index.html", "summary.csv"])
        todo = outdated(jobs)
        report(f"{source.name}: {len(todo)} to run, {len(jobs) - len(todo)} done before")
        grid = [job.folder for job in jobs]
        folders = [*sorted(set(output.glob("*=*")) - set(grid)), *grid]
        runs = {folder: _stored_run(folder, source.name) for folder in folders}
        earlier = {folder: run for folder, run in runs.items() if run and run.status == "ok"}
        for job in outdated(
            replace(jobs[0], values=run.parameters, folder=folder, solutions=run.solutions)
            for folder, run in earlier.items()
        ):
            earlier[job.folder].notes.insert(0, _OUTDATED)
        runs |= {job.folder: Run(job.folder.name, job.values, "pending") for job in todo}
        next_summary = 0.0

        def summarise() -> None:
            nonlocal next_summary
            started = time.monotonic()
            _write_summary(source, list(filter(None, runs.values())), varied, destination.stage)
            destination.commit()
            # At most a hundredth of the time goes to this, however many runs there are.
            next_summary = started + 100 * (time.monotonic() - started)

        def ended(outcome: Outcome) -> None:
            job, error, progress = outcome
            reason = "; ".join(str(error or "").replace(str(destination.path), ".").splitlines())
            failed = Run(job.folder.name, job.values, "failed", reason)
            runs[job.folder] = failed if error else _stored_run(job.folder, source.name)
            if time.monotonic() > next_summary:
                summarise()
            report(f"{progress}: {reason}" if error else progress)

        try:
            summarise()
            run_jobs(todo, timeout=timeout, ended=ended)
        finally:
            with uninterrupted():
                summarise()
    return list(filter(None, map(runs.get, grid)))


def _stored_run(folder: Path, name: str) -> Run | None:
    """What a run's folder holds, whichever command filled it."""
    record, notebook = folder / "run.yaml", folder / f"{name}.ipynb"
    failure = notebook.with_suffix(".failed.ipynb")
    try:
        if _written_at(failure) > _written_at(record):
            about = records.read(failure).metadata
            error = about.get(records.KEY, {}).get("error", f"see {failure.name}")
            return Run(
                folder.name, about.get("papermill", {}).get("parameters", {}), "failed", error
            )
        stored = yaml.safe_load(record.read_bytes())
        run = Run(folder.name, stored["parameters"], "ok", solutions=stored.get("solutions", True))
        run.numbers = json.loads((folder / "report.json").read_bytes())
    except (OSError, ValueError, yaml.YAMLError, KeyError, TypeError):
        return None
    with suppress(OSError, ValueError):  # its owner may have removed the notebook
        run.notes = notes(records.read(notebook))
    return run


def _written_at(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else -math.inf


def _write_summary(source: Source, runs: list[Run], varied: Sequence[str], folder: Path) -> None:
    rows = [
        {**vars(run), "notes": "; ".join(run.notes), **run.numbers, **run.parameters}
        for run in runs
    ]
    names = dict.fromkeys([*source.defaults, *(name for run in runs for name in run.parameters)])
    differing = [name for name in names if any(row.get(name) != rows[0].get(name) for row in rows)]
    varied = list(dict.fromkeys([*varied, *differing]))
    fixed = [name for name in names if name not in varied]
    numbers = list(dict.fromkeys(name for run in runs for name in run.numbers))
    status, *remarks = records.RUN_COLUMNS
    columns = [*varied, *fixed, status, *numbers, *remarks]
    with (folder / "summary.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(columns)
        for row in rows:
            entries = map(row.get, columns)
            table.writerow(json.dumps(x) if isinstance(x, list) else x for x in entries)
    page = _INDEX.render(source=source, runs=runs, varied=varied, fixed=fixed, numbers=numbers)
    (folder / "index.html").write_text(page, encoding="utf-8")
