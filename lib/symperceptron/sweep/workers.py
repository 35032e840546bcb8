"""Where tasks run: on this machine through joblib, or on a Dask cluster."""

import asyncio
import heapq
import os
import threading
import time
import warnings
from collections.abc import Callable, Collection, Generator, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from itertools import islice
from statistics import fmean
from typing import Any

import joblib
import psutil

from symperceptron.inputs import whole
from symperceptron.simulation.instance import number_of_examples
from symperceptron.simulation.memory import bytes_needed, require_memory
from symperceptron.sweep.methods import Task
from symperceptron.sweep.tasks import Outcome, attempt, describe

MOST_WORKERS = 4096

# Tasks that the scheduler knows of at one time: enough for any cluster, and light on its memory.
_SUBMITTED = 10_000
_SECONDS_TO_CONNECT = 10
_BYTES_PER_WORKER = 5e7  # a new process, beyond the reserve that `require_memory` keeps for each

Outcomes = Generator[tuple[int, Outcome], None, None]
Pool = Callable[[dict[int, Task], str], Outcomes]


@contextmanager
def open_pool(workers: int | None, scheduler: str | None) -> Iterator[Pool]:
    """Give a function that runs numbered tasks, and yields each outcome as soon as it is known."""
    if scheduler is None:
        yield lambda tasks, library: _on_this_machine(
            local_workers(tasks.values(), workers), tasks, library
        )
        return
    if workers is not None:
        raise ValueError("give workers or a scheduler, not both: a cluster has its own workers")
    try:
        from distributed import Client, Security, rpc
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install 'dask[distributed]'") from None

    async def its_version() -> Any:  # asked first, since a Client fails inside another version
        tls = Security().get_connection_args("client")
        async with rpc(scheduler, connection_args=tls, timeout=_SECONDS_TO_CONNECT) as remote:
            return (await remote.versions())["packages"]["distributed"]

    try:
        with ThreadPoolExecutor(1) as thread:  # in a notebook, this one has an event loop already
            theirs = thread.submit(asyncio.run, its_version()).result()
    except Exception as error:
        raise ValueError(f"no Dask scheduler at {scheduler!r} ({describe(error)})") from None
    if theirs != (ours := version("distributed")):
        raise ValueError(
            f"the scheduler at {scheduler!r} has Dask {theirs}, and this sweep has {ours}: "
            "install the same version for both"
        )
    with Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False) as client:
        yield partial(_on_a_cluster, client)


def local_workers(tasks: Collection[Task], workers: int | None) -> int:
    """How many processes to start. Refuses tasks, or a number of workers, that would not fit."""
    wanted = joblib.cpu_count() if workers is None else whole("workers", workers, 1, MOST_WORKERS)
    largest = heapq.nlargest(wanted, tasks, key=_bytes)
    for task in largest[:1]:
        shape = (name for name in ("n", "alpha", "sweeps", "iterations") if name in task)
        described = ", ".join(f"{name} = {task[name]:g}" for name in shape)
        require_memory(_bytes(task), f"the task with {described}")
    for count in range(len(largest), 1, -1):
        each = fmean(map(_bytes, largest[:count])) + _BYTES_PER_WORKER
        try:
            require_memory(each, f"{count} workers", processes=count)
            return count
        except ValueError as error:
            if workers is not None:
                raise ValueError(f"{error}: take fewer workers") from None
    return 1


def _bytes(task: Task) -> float:
    if "n" not in task:
        return 0
    shape = {name: task[name] for name in ("n", "count", "sweeps", "iterations") if task.get(name)}
    m, binary = number_of_examples(task["n"], task["alpha"]), task["patterns"] == "binary"
    return bytes_needed(task["method"], m=m, binary=binary, **shape)


def _end_with(parent: int) -> None:
    """Make this worker end when the sweep does. One that is killed outright cannot tell it to."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            sweep = psutil.Process(parent)
            while sweep.is_running() and sweep.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_this_machine(workers: int, tasks: dict[int, Task], library: str) -> Outcomes:
    # One task to a batch: a batch reports only at its end, and a kill would lose all of it.
    parallel = joblib.Parallel(
        workers,
        backend="loky",
        batch_size=1,
        return_as="generator_unordered",
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    waiting = set(tasks)
    outcomes = parallel(joblib.delayed(attempt)(*entry, library) for entry in tasks.items())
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


def _on_a_cluster(client: Any, tasks: dict[int, Task], library: str) -> Outcomes:
    from distributed import as_completed

    queue, numbers = iter(tasks.items()), {}
    running = as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for number, task in islice(queue, count if client.status == "running" else 0):
            future = client.submit(attempt, number, task, library, pure=False)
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
