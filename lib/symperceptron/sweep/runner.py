"""A sweep from end to end: the grid, the workers, the record and the table."""

import logging
import os
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from symperceptron.sweep.grid import grid
from symperceptron.sweep.ledger import Ledger, open_ledger, record_path
from symperceptron.sweep.margins import moved_margins
from symperceptron.sweep.tables import long_table, wide_table
from symperceptron.sweep.tasks import Outcome, may_differ, stamp
from symperceptron.sweep.workers import local_workers, open_pool

# Notes are logged and not warned, since a filter can turn a warning into an error.
_LOG = logging.getLogger(__name__)


def sweep(
    method: str,
    output: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    wide: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run a method at every combination of the settings, into one CSV. See :doc:`/sweeps`.

    Called again with the same output, it runs only the tasks that have not yet succeeded. A task
    that fails does not stop the others: its row has the ``status`` "failed", and an ``error``.

    Args:
        method: ``"exact"``, ``"metropolis"``, ``"amp"``, ``"thresholds"``, ``"states"`` or
            ``"glass"``.
        output: The CSV file. The record of finished tasks lies beside it, with ``.sqlite`` added.
            Without it nothing is stored, and the sweep cannot be resumed.
        workers: The number of processes. By default, one for each core, or as many as fit in
            memory.
        scheduler: In place of ``workers``, the address of a Dask scheduler.
        progress: Whether to draw a progress bar on standard error.
        wide: For ``"thresholds"``, a second CSV to write, with a row for each model.
        **settings: Those of the command, such as ``kappas``, ``sizes``, ``alphas`` and ``seeds``.
            ``effective_kappa`` is true if left out, unless the stored sweep was made without it.

    Returns:
        The table that was written to ``output``.

    Example:
        >>> table = sweep("exact", kappas=1, sizes=11, alphas=[0, 9], workers=1)
        >>> table[["alpha", "entropy", "status"]].round(3)
           alpha  entropy status
        0    0.0    0.693     ok
        1    9.0    0.063     ok
    """
    if output is None:
        with tempfile.TemporaryDirectory() as folder:
            settings |= {"workers": workers, "scheduler": scheduler, "progress": progress}
            return sweep(method, Path(folder, "sweep.csv"), wide=wide, **settings)
    tasks, path = grid(method, settings), Path(output).expanduser()
    wide = None if wide is None else _wide_path(method, Path(wide).expanduser(), path)
    # A sweep that exists needs memory only for what it has left to do, which the pool sees to.
    if scheduler is None and not os.path.exists(record_path(path)):  # noqa: PTH110, never raises
        local_workers(tasks, workers)
    with open_pool(workers, scheduler) as pool, open_ledger(path) as ledger:
        if "effective_kappa" in tasks[0].keys() - settings and ledger.has_unmoved_margins():
            tasks = grid(method, settings | {"effective_kappa": False})
        outcomes = ledger.finished(tasks)
        if wide:
            ledger.refuse_other_table(wide)
        if path.exists():
            ledger.confirm(long_table(tasks, outcomes))
        elif outcomes:  # at once, in case the remaining tasks are refused or never end
            ledger.publish(path, long_table(tasks, outcomes))
        waiting = {number: task for number, task in enumerate(tasks) if number not in outcomes}
        arriving = pool(waiting, stamp(method))
        _tell_of_other_results(method, outcomes, ledger)
        ledger.commit()
        for note in moved_margins(tasks):
            _LOG.warning("note: %s", note)
        bar = tqdm(total=len(tasks), initial=len(outcomes), unit="task", disable=not progress)
        try:
            with bar, closing(arriving):
                for number, outcome in arriving:
                    ledger.record(tasks[number], outcome)
                    outcomes[number] = outcome
                    bar.update()
        finally:  # an interrupted sweep leaves a table too, with its other tasks pending
            ledger.publish(path, table := long_table(tasks, outcomes))
            if wide:
                ledger.publish(wide, wide_table(tasks, outcomes))
    return table.infer_objects()


def _wide_path(method: str, wide: Path, output: Path) -> Path:
    if method != "thresholds":
        raise ValueError(f"wide is for a sweep of thresholds, not of {method}")
    if wide.resolve() in (output.resolve(), record_path(output).resolve()):
        raise ValueError(f"wide needs a file of its own, and the sweep writes {wide} already")
    if not wide.parent.is_dir() and wide.parent.resolve() != output.parent.resolve():
        raise ValueError(f"cannot write {wide}: there is no folder {wide.parent}")
    return wide


def _tell_of_other_results(method: str, outcomes: dict[int, Outcome], ledger: Ledger) -> None:
    makers = {rows[0]["library"] for rows in outcomes.values() if not isinstance(rows, str)}
    others = sorted(library for library in makers if may_differ(library, stamp(method)))
    if others and ledger.is_news(stamp(method)):
        _LOG.warning(
            "note: the code has changed, and %s may give other results in symperceptron %s than in "
            "%s, which made rows of %s. Those rows are kept, and the column 'library' marks them. "
            "To compute them again, choose another output.",
            *(method, stamp(method), " and ".join(others), ledger.table),
        )
