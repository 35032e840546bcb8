"""A sweep from end to end: the grid, the workers, the record and the table."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from symperceptron.sweep.ledger import FORMAT_VERSION, Ledger
from symperceptron.sweep.tasks import METHODS, Row, Task, as_text, fingerprint, grid
from symperceptron.sweep.workers import open_pool


def sweep(
    method: str,
    output: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Run a method at every combination of the settings, into one CSV. See :doc:`/sweeps`.

    Called again with the same output, it runs only the tasks that have not yet succeeded. A task
    that fails does not stop the others: its row has the ``status`` "failed", and an ``error``.

    Args:
        method: ``"exact"``, ``"metropolis"``, ``"amp"`` or ``"thresholds"``.
        output: The CSV file. The record of finished tasks lies beside it, with ``.sqlite`` added.
        workers: The number of processes. By default, one for each core.
        scheduler: In place of ``workers``, the address of a Dask scheduler.
        progress: Whether to draw a progress bar on standard error.
        **settings: Those of the command, such as ``kappas``, ``sizes``, ``alphas`` and ``seeds``.

    Returns:
        The table that was written.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     grid = {"kappas": 1, "sizes": 11, "alphas": [0, 9]}
        ...     table = sweep("exact", f"{folder}/exact.csv", workers=1, **grid)
        >>> table[["alpha", "entropy", "status"]].round(3)
           alpha  entropy status
        0    0.0    0.693     ok
        1    9.0    0.063     ok
    """
    tasks = grid(method, settings)
    code = fingerprint(method)
    with (
        open_pool(tasks, workers, scheduler) as pool,
        closing(Ledger(Path(output).expanduser(), code)) as ledger,
    ):
        outcomes = ledger.finished(tasks)
        waiting = {number: task for number, task in enumerate(tasks) if number not in outcomes}
        bar = tqdm(total=len(tasks), initial=len(outcomes), unit="task", disable=not progress)
        try:
            with bar, closing(pool(waiting, code)) as arriving:
                for number, outcome in arriving:
                    ledger.record(tasks[number], outcome)
                    outcomes[number] = outcome
                    bar.update()
        finally:  # an interrupted sweep leaves a table too, with its other tasks pending
            table = _table(tasks, outcomes, code)
            ledger.publish(table.to_csv(index=False, lineterminator="\n"))
    return table.infer_objects()


def _table(tasks: list[Task], outcomes: dict[int, list[Row] | str], code: str) -> pd.DataFrame:
    """All rows, in the order of the grid, whatever the order in which tasks finished."""
    provenance = {"format_version": FORMAT_VERSION, "library": code}
    columns = [*tasks[0], *METHODS[tasks[0]["method"]].columns, "status", "error", *provenance]
    table = []
    for number, task in enumerate(tasks):
        outcome = outcomes.get(number)
        if outcome is None:
            rows = [{"status": "pending"}]
        elif isinstance(outcome, str):
            rows = [{"status": "failed", "error": outcome}]
        else:
            rows = [row | {"status": "ok"} for row in outcome]
        table += [as_text(task) | row | provenance for row in rows]
    # As objects, whole numbers stay whole in a column that a failed task leaves blank.
    return pd.DataFrame(table, columns=columns, dtype=object)
