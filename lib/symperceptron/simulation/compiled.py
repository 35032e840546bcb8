"""Numba compilation, cached in the user's cache directory and never in the installation."""

import functools
import pickle
import shutil
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code raises none of these. They come from the cache, before the function has begun.
_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)

# Numba notices an edit to a kernel's own file, but not to the steps that it takes from another.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def _cache_directory(name: str) -> str:
    """A directory for this function alone that Numba can write to, or "" if there is none."""
    config: Any = numba.config
    try:
        directory = Path(config.CACHE_DIR or user_cache_path("symperceptron") / "numba", name)
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except (OSError, RuntimeError):
        return ""
    return str(directory)


def _jit(function: Callable[..., Any], directory: str) -> Callable[..., Any]:
    # Numba reads this setting when a function is decorated. It is put back at once, so that
    # the user's own compiled functions are cached where they expect.
    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, directory
    try:
        return numba.njit(cache=bool(directory), nogil=True)(function)
    finally:
        config.CACHE_DIR = theirs


def compiled(function: Function) -> Function:
    """Compile a function at its first call.

    A cache that is damaged or full is thrown away, and the next process fills it again.
    """
    directory = _cache_directory(f"symperceptron-{function.__name__}-{_SOURCES:x}")
    kernel = _jit(function, directory)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal kernel
        try:
            return kernel(*arguments)
        except _CACHE_ERRORS:
            if not directory:
                raise
        shutil.rmtree(directory, ignore_errors=True)
        kernel = _jit(function, "")
        return kernel(*arguments)

    return cast(Function, call)
