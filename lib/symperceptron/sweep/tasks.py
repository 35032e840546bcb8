"""One task: how it is run, how it is known in a file, and which library made its rows."""

import hashlib
import json
import re
from pathlib import Path

import symperceptron
from symperceptron.model import Potential
from symperceptron.sweep.methods import COLUMNS, METHODS, STATUS, Row, Task
from symperceptron.sweep.settings import defaults

Outcome = list[Row] | str  # the rows of a task, or the reason why it failed

# What a task had in the first release. Stored sweeps depend on this: never add to it.
_ALWAYS_NAMED = frozenset(
    {"method", "kappa", "temperature", "potential", "theory", "effective_kappa", "n", "alpha"}
    | {"sweeps", "anneal_from", "iterations", "damping", "start", "seed"}
)


def _code_digest(package: Path) -> str:
    """It changes with any edit to the code that computes."""
    others = {package / name for name in ("cli", "plotting", "publishing")}
    paths = (path for path in package.rglob("[a-z_]*.py") if others.isdisjoint(path.parents))
    sources = sorted(path.read_bytes().replace(b"\r", b"") for path in paths)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]


_CODE = _code_digest(Path(__file__).parents[1])  # at import, since later edits are not run


def as_text(task: Task) -> Row:
    """A task or a row as it stands in a file: potentials and intervals as Python writes them."""
    lists = {k: list(value) if isinstance(value, tuple) else value for k, value in task.items()}
    return {k: repr(x) if isinstance(x, Potential | list) else x for k, x in lists.items()}


def key(task: Task) -> str:
    """A task's name. A later setting is left out at its default, so that older tasks are found."""
    usual = defaults(task["method"])
    named = {k: value for k, value in task.items() if k in _ALWAYS_NAMED or value != usual[k]}
    return json.dumps(as_text(named), sort_keys=True)


def stamp(method: str) -> str:
    """The column ``library``: version, results number and digest of the code: 0.3.0+r1.5f0e21ab."""
    return f"{symperceptron.__version__}+r{METHODS[method].results_number}.{_CODE}"


def results_number(library: str) -> int:
    """The results number in a stamp. Those of 0.1.0 have none, and its results are number 1."""
    found = re.search(r"\+r(\d+)", library)
    return int(found[1]) if found else 1


def may_differ(first: str, second: str) -> bool:
    """Whether two stamps have other results numbers, or are other code under one version."""
    edited = first != second and first.split("+")[0] == second.split("+")[0]
    return edited or results_number(first) != results_number(second)


def attempt(number: int, task: Task, library: str) -> tuple[int, Outcome]:
    """Run one task of a sweep whose stamp is ``library``. Return its number and its outcome."""
    try:
        if (own := stamp(task["method"])) != library:
            raise RuntimeError(
                f"this worker has symperceptron {own}, and the sweep {library}: give both the same "
                "code, and restart whichever was running when it changed"
            )
        kept = [name for name in COLUMNS[task["method"]].split() if name not in (*task, *STATUS)]
        rows = ({name: row[name] for name in kept} for row in METHODS[task["method"]].solve(task))
        return number, [as_text(row) | {"library": own} for row in rows]
    except Exception as error:
        return number, describe(error)


def describe(error: BaseException) -> str:
    """One line. It starts with the name of the exception, so a spreadsheet reads it as text."""
    return " ".join(f"{type(error).__name__}: {error}".split())
