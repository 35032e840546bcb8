"""Execute a chapter through papermill, in a kernel of this Python. Builds and reruns both do."""

import asyncio
import logging
import os
import platform
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat
import papermill
import platformdirs
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

import symperceptron
from symperceptron.publishing.common.exhibits import OUTPUT_VARIABLE, PURPOSE_VARIABLE
from symperceptron.publishing.common.sources import PACKAGED_BOOK, Source
from symperceptron.publishing.execution.destination import uninterrupted

_COMPUTING = ("numpy", "scipy", "pandas", "numba", "joblib", "matplotlib")
_PUBLISHING = ("ipykernel", "jupytext", "papermill", "jupyter-book")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
OUTPUT_TIMEOUT = 60  # seconds from the end of a cell to the arrival of its last output
_LONGEST_SOCKET_FOLDER = 80  # a socket's whole path may have about 100 bytes

# Every failure is reported from here, once.
logging.getLogger("papermill").setLevel(logging.CRITICAL)


class ChapterFailed(RuntimeError):
    """A chapter did not run to its end. `notebook` shows how far it came."""

    def __init__(self, name: str, reason: str, notebook: NotebookNode) -> None:
        super().__init__(f"chapter {name} failed: {reason}")
        self.notebook = notebook


def versions() -> dict[str, str]:
    own = {"symperceptron": symperceptron.__version__, "python": platform.python_version()}
    return own | {package: metadata.version(package) for package in _COMPUTING + _PUBLISHING}


@contextmanager
def kernel_pool(size: int) -> Iterator[tuple[ThreadPoolExecutor, threading.Event]]:
    """Threads to `execute` in, and the event that stops them. No kernel outlives the block.

    Ctrl-C reaches the main thread alone, so it never lands inside papermill's own clean-up.
    """
    # The first use of Matplotlib on a machine prints a notice, which would count as a warning.
    import matplotlib.font_manager  # noqa: F401

    stop = threading.Event()
    pool = ThreadPoolExecutor(size)
    try:
        yield pool, stop
    finally:
        with uninterrupted():
            stop.set()
            pool.shutdown(cancel_futures=True)


def execute(
    source: Source,
    parameters: Mapping[str, Any],
    folder: Path,
    *,
    timeout: int,
    stop: threading.Event,
    on_cell: Callable[[], object] = lambda: None,
    purpose: str = "rerun",
) -> NotebookNode:
    """Run a chapter, which writes its files into `folder`. `timeout` is in seconds, for a cell."""
    live = [source.notebook]  # papermill works on a copy, and hands it back only on success

    def before_cell(cell: NotebookNode, cell_index: int) -> None:
        if stop.is_set():
            raise InterruptedError
        on_cell()

    started = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="kernel-", ignore_cleanup_errors=True) as scratch:
        environment = _environment(source.root, folder, scratch) | {PURPOSE_VARIABLE: purpose}
        try:
            notebook: NotebookNode = papermill.execute_notebook(
                nbformat.from_dict(source.notebook),
                None,
                parameters=dict(parameters),
                progress_bar=False,
                execution_timeout=timeout,
                start_timeout=120,
                iopub_timeout=OUTPUT_TIMEOUT,
                extra_arguments=["--log-level=CRITICAL"],  # or it complains of being shut down
                kernel_manager_class=_kernel_manager(environment, scratch, stop),
                on_notebook_start=lambda notebook: live.append(notebook),
                on_cell_start=before_cell,
            )
        except Exception as error:
            reason = "interrupted" if stop.is_set() else _reason(error, timeout)
            raise ChapterFailed(source.name, reason, live[-1]) from error
        finally:
            if threading.current_thread() is not threading.main_thread():
                ensure_event_loop().close()  # Jupyter opens one for each thread, and leaves it open
    if any(cell.metadata.papermill.get("exception") for cell in notebook.cells):
        reason = "a cell called exit(), so the rest did not run"  # success, to papermill
        raise ChapterFailed(source.name, reason, notebook)
    notebook.metadata.papermill["input_path"] = f"{source.name}.md"  # it held the whole input
    notebook.metadata.papermill["duration"] = time.perf_counter() - started
    return notebook


def warnings_of(notebook: NotebookNode) -> list[str]:
    """What the cells wrote to standard error."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output.text.strip() for output in outputs if output.get("name") == "stderr"]


def _reason(error: Exception, timeout: int) -> str:
    if isinstance(error, papermill.PapermillExecutionError):
        return f"cell {error.exec_count}: {error.ename}: {error.evalue}"
    if isinstance(error, CellTimeoutError):  # nbclient has one exception for both of its limits
        if "Timeout waiting for IOPub output" in str(error):
            return (
                f"a cell's output had not all arrived {OUTPUT_TIMEOUT} s after it ended: show less"
            )
        return f"a cell ran past the time limit of {timeout} s (--timeout, SYMPERCEPTRON_TIMEOUT)"
    if isinstance(error, DeadKernelError):
        return "the kernel died, perhaps for want of memory"
    return f"{type(error).__name__}: {error}"


def _environment(root: Path, folder: Path, scratch: str) -> dict[str, str]:
    environment = dict(os.environ) | dict.fromkeys(_THREAD_LIMITS, "1")
    environment |= {
        OUTPUT_VARIABLE: str(folder.resolve()),
        "SYMPERCEPTRON_BOOK": str(root),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "IPYTHONDIR": scratch,  # none of the user's start-up files
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    }
    if PACKAGED_BOOK.is_dir():  # write nothing into an installation
        cache = platformdirs.user_cache_path("symperceptron") / "numba"
        environment.setdefault("NUMBA_CACHE_DIR", str(cache))
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
    return environment


def _kernel_manager(
    environment: dict[str, str], scratch: str, stop: threading.Event
) -> type[AsyncKernelManager]:
    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, "python3" is the Python that runs this code.
            options["kernel_spec_manager"] = KernelSpecManager(kernel_dirs=[])
            options["connection_file"] = str(Path(scratch, "kernel.json"))
            if os.name == "posix" and len(os.fsencode(scratch)) < _LONGEST_SOCKET_FOLDER:
                options |= {"transport": "ipc", "ip": str(Path(scratch, "ipc"))}  # no port clashes
            super().__init__(**options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options | {"env": environment, "cwd": scratch})
            threading.Thread(target=self.kill_when_stopped, daemon=True).start()

        def kill_when_stopped(self) -> None:
            while (provisioner := self.provisioner) and provisioner.has_process:
                if stop.wait(0.2):
                    asyncio.run(provisioner.kill())  # with the workers that it started
                    return

    return Manager
