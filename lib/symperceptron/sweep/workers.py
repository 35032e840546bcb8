"""Where tasks run: on this machine through joblib, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import joblib

from symperceptron.simulation.inputs import require_memory, whole
from symperceptron.sweep.tasks import Row, Task, attempt, describe, largest_patterns

MOST_WORKERS = 4096

# Tasks that the scheduler knows of at one time: enough for any cluster, and light on its memory.
_SUBMITTED = 10_000
_SECONDS_TO_CONNECT = 10

Outcomes = Generator[tuple[int, list[Row] | str], None, None]
Pool = Callable[[dict[int, Task], str], Outcomes]


@contextmanager
def open_pool(tasks: list[Task], workers: int | None, scheduler: str | None) -> Iterator[Pool]:
    """Give a function that runs numbered tasks, and yields each outcome as soon as it is known."""
    if scheduler is None:
        wanted = (
            joblib.cpu_count() if workers is None else whole("workers", workers, 1, MOST_WORKERS)
        )
        count = min(wanted, len(tasks))
        purpose = f"the patterns of the largest task, on {count} worker{'s' * (count > 1)},"
        require_memory(count * largest_patterns(tasks), purpose)
        yield partial(_on_this_machine, count)
        return
    if workers is not None:
        raise ValueError("give workers or a scheduler, not both: a cluster has its own workers")
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler at {scheduler!r} ({describe(error)})") from None
    with client:
        yield partial(_on_a_cluster, client)


def _on_this_machine(workers: int, tasks: dict[int, Task], code: str) -> Outcomes:
    # One task to a batch: a batch reports only at its end, and a kill would lose all of it.
    parallel = joblib.Parallel(workers, batch_size=1, return_as="generator_unordered")
    waiting = set(tasks)
    outcomes = parallel(joblib.delayed(attempt)(*entry, code) for entry in tasks.items())
    try:
        for number, outcome in outcomes:
            waiting.remove(number)
            yield number, outcome
    except BrokenExecutor:
        for number in sorted(waiting):
            yield number, "WorkerLost: a worker was killed, perhaps for lack of memory"
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks it cancels
            outcomes.close()


def _on_a_cluster(client: Any, tasks: dict[int, Task], code: str) -> Outcomes:
    from distributed import as_completed

    queue, numbers = iter(tasks.items()), {}
    running = as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for number, task in islice(queue, count if client.status == "running" else 0):
            future = client.submit(attempt, number, task, code, pure=False)
            numbers[future.key] = number
            running.add(future)

    submit(_SUBMITTED)
    for future in running:
        number = numbers.pop(future.key)
        try:
            outcome = future.result()[1]
        except Exception as error:  # it killed its workers, or the scheduler has gone
            outcome = describe(error).replace(future.key, "the task")  # so that reasons group
        yield number, outcome
        submit(1)
