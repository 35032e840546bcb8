"""What a result rests on, so that it is computed again when any of that changes."""

import hashlib
import os
import platform
import re
import site
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import symperceptron
from symperceptron.publishing.common.sources import LIBRARY, Source

_COMPUTING = ("numpy", "scipy", "pandas", "numba", "joblib", "matplotlib")
_PUBLISHING = ("ipykernel", "jupytext", "papermill", "jupyter-book")
_IN_LIBRARY = "symperceptron:"  # marks a path that is relative to the library
_DERIVED = re.compile(r"__pycache__|\.(pyc|nbi|nbc)$")  # by Python and by Numba


@cache
def versions() -> dict[str, str]:
    own = {"symperceptron": symperceptron.__version__, "python": platform.python_version()}
    return own | {package: metadata.version(package) for package in _COMPUTING + _PUBLISHING}


def digest_of(value: object) -> str:
    """Of a value whose `repr` is the same in every process."""
    return hashlib.sha256(repr(value).encode()).hexdigest()


def digest(path: Path) -> str:
    """Of a file's bytes, or of the names in a folder. What is not there has none."""
    try:
        if path.is_dir():
            return digest_of(sorted(entry.name for entry in path.iterdir()))
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return ""


def path_of(source: Source, name: str) -> Path:
    """The file that `files_used` gives this name."""
    if name.startswith(_IN_LIBRARY):
        return LIBRARY / name.removeprefix(_IN_LIBRARY)
    return source.path.parent / name


def files_used(source: Source, read: Iterable[str], workers: bool, outputs: Path) -> set[str]:
    """The library's modules and the user's files among what a kernel has `read`.

    Their names stay true if the book is moved. Other packages count by their versions.
    """
    import matplotlib

    home, paths = source.path.parent, {Path(os.path.normpath(file)) for file in read}
    # A worker process may have loaded any module, and compiled code opens files unseen.
    paths |= set(LIBRARY.rglob("*.py") if workers else [Path(__file__).with_name("kernel.py")])
    code = "\n".join(cell.source for cell in source.notebook.cells if cell.cell_type == "code")
    quoted = (home / text for _, text in re.findall(r"""(["'])([^"'\n]{1,200})\1""", code))
    paths |= set(filter(os.path.isfile, quoted))
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    system = [matplotlib.get_cachedir(), "/dev", "/proc", "/sys"]
    skipped = [str(LIBRARY), str(outputs), *installed, *system]
    names = set()
    for path in paths - {source.path}:
        if path.is_relative_to(LIBRARY) and path.suffix == ".py":
            names |= {_IN_LIBRARY + path.relative_to(LIBRARY).as_posix()}
        elif not any(path.is_relative_to(folder) for folder in skipped):
            names |= {str(path.relative_to(home) if path.is_relative_to(home) else path)}
    return {name for name in names if not _DERIVED.search(name)}
