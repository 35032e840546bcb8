"""Run notebooks into folders, one kernel on each core: for a rerun, a batch and the build alike."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import nbformat
from nbformat import NotebookNode
from tqdm import tqdm

from symperceptron.publishing.common import records
from symperceptron.publishing.common.sources import Source
from symperceptron.publishing.execution import inputs
from symperceptron.publishing.execution.destination import PRIVATE, Destination, uninterrupted
from symperceptron.publishing.execution.inputs import versions

_INPUTS = f"{PRIVATE}/inputs.json"


@dataclass(frozen=True)
class Job:
    """A notebook, the values to run it with, and the folder for what it gives."""

    source: Source
    values: Mapping[str, Any]
    folder: Path
    purpose: str = "rerun"  # or "site"
    solutions: bool = True

    @property
    def key(self) -> str:
        """A digest of all that the result rests on, but for the files that the kernel reads."""
        return inputs.digest_of([self.source.notebook, self.values, self.solutions, versions()])

    def results(self) -> list[str]:
        """Names that must be free before the work starts."""
        return []

    def publish(self, notebook: NotebookNode, stage: Path) -> None:
        """Add to the files that the kernel wrote in `stage`, or raise `RuntimeError`."""
        raise NotImplementedError


class Outcome(NamedTuple):
    job: Job
    error: Exception | None
    progress: str  # a line for the terminal


def outdated(jobs: Iterable[Job]) -> list[Job]:
    """The jobs whose folders lack a whole result of this code, these values and today's files."""
    digest = cache(inputs.digest)

    def is_current(job: Job) -> bool:
        try:
            key, read, written = json.loads((job.folder / _INPUTS).read_bytes())
        except (OSError, ValueError):
            return False
        same = (digest(inputs.path_of(job.source, name)) == then for name, then in read.items())
        return key == job.key and all(same) and all((job.folder / x).exists() for x in written)

    return [job for job in jobs if not is_current(job)]


def run_jobs(
    jobs: Sequence[Job], *, timeout: int, ended: Callable[[Outcome], object] = lambda _: None
) -> list[Exception]:
    """Run them in this order, tell `ended` of each, and return the errors of those that failed.

    A failure stops no other job, and no kernel outlives the call.
    """
    if not jobs:
        return []
    # The first use of Matplotlib on a machine prints a notice, which would count as a warning.
    import matplotlib.font_manager  # noqa: F401
    from joblib import cpu_count

    cells = sum(len(job.source.notebook.cells) for job in jobs)
    bar = tqdm(total=cells, unit="cell", leave=False, disable=None)
    # Ctrl-C reaches this thread alone, so it never lands inside papermill's own clean-up.
    pool, stop = ThreadPoolExecutor(cpu_count()), threading.Event()
    finished: SimpleQueue[Future[float]] = SimpleQueue()
    running: dict[Future[float], Job] = {}
    errors: list[Exception] = []
    try:
        for job in jobs:
            running[future := pool.submit(_run, job, timeout, stop, bar.update)] = job
            future.add_done_callback(finished.put)
        for done in range(1, len(jobs) + 1):
            job, error = running[future := _next_of(finished)], None
            try:
                result = f"{future.result():.0f} s"
            except (RuntimeError, ValueError, OSError) as failure:
                result, error = "failed", failure
                errors.append(error)
            with bar.external_write_mode():
                ended(Outcome(job, error, f"[{done}/{len(jobs)}] {job.folder.name}: {result}"))
    finally:
        with uninterrupted():
            stop.set()
            pool.shutdown(cancel_futures=True)
            bar.close()
    return errors


def _next_of(finished: SimpleQueue[Future[float]]) -> Future[float]:
    """It wakes every second: a Ctrl-C that comes just as a wait starts does not end that wait."""
    while True:
        with suppress(Empty):
            return finished.get(timeout=1)


def _run(job: Job, timeout: int, stop: threading.Event, on_cell: Callable[[], object]) -> float:
    """Replace the folder's results only on success. Return the seconds that it took."""
    from symperceptron.publishing.execution.kernel import Execution  # slow to load

    source, started = job.source, time.time()
    with Destination.open(job.folder, f"a run of {source.name}") as destination:
        destination.require_free(job.results())
        run = Execution(source, source.to_run(job.values, solutions=job.solutions))
        try:
            read = run.execute(job.values, destination.stage, job.purpose, timeout, stop, on_cell)
            job.publish(run.notebook, destination.stage)
        except RuntimeError as error:
            message = f"chapter {source.name} failed: {error}"
            run.notebook.metadata[records.KEY]["error"] = message
            run.notebook.metadata.setdefault("papermill", {})["parameters"] = dict(job.values)
            kept = destination.keep_failed(source.name, nbformat.writes(run.notebook))
            where = f"the notebook, as far as it ran, is {kept}"
            if stop.is_set():
                print(where, file=sys.stderr)
            raise RuntimeError(f"{message}\n{where}") from error
        digests = {name: _digest_as_read(inputs.path_of(source, name), started) for name in read}
        (destination.path / _INPUTS).unlink(missing_ok=True)
        written = destination.commit()
        (destination.path / _INPUTS).write_text(json.dumps([job.key, digests, written]))
    return time.time() - started


def _digest_as_read(path: Path, started: float) -> str:
    """A file that was edited during the run gets a digest that nothing matches."""
    edited = path.is_file() and started < path.stat().st_mtime <= time.time()
    return "edited" if edited else inputs.digest(path)
