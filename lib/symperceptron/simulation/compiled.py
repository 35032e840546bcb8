"""Numba compilation, cached in the user's cache directory and never in the installation."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from platformdirs import user_cache_path

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _cache_directory() -> str:
    """A directory that Numba can write to, or "" if there is none."""
    config: Any = numba.config
    try:
        directory = Path(config.CACHE_DIR or user_cache_path("symperceptron") / "numba")
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except (OSError, RuntimeError):
        return ""
    return str(directory)


def compiled(
    *, reorder_sums: bool = False
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Compile a function at its first call. ``reorder_sums`` lets sums of floats vectorise."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        # Numba reads this setting when a function is decorated. It is put back at once, so that
        # the user's own compiled functions are cached where they expect.
        config: Any = numba.config
        theirs, config.CACHE_DIR = config.CACHE_DIR, _cache_directory()
        options: dict[str, Any] = {"fastmath": {"reassoc", "contract"}} if reorder_sums else {}
        try:
            jit = numba.njit(cache=bool(config.CACHE_DIR), nogil=True, **options)
            return cast("Callable[Arguments, Result]", jit(function))
        finally:
            config.CACHE_DIR = theirs

    return decorate
