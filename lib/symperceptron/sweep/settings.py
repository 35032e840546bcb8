"""Every setting of the commands and of sweeps, in one table.

The flags, their help, the checks, the grid, the columns and the manual's table all follow
from it. The command line loads this module, so it imports neither Numba nor pandas.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from symperceptron.copies import MOST_COPIES, STRONGEST
from symperceptron.inputs import LARGEST_ALPHA, checked, typed_number, unknown, whole
from symperceptron.model import NAMED_POTENTIALS, RULES, Model, Potential
from symperceptron.simulation import limits

SIMULATIONS = ("exact", "metropolis", "amp")
SWEEPS = (*SIMULATIONS, "thresholds", "states", "glass")
REQUIRED = ...

# From a setting's name and its value, as text or from Python, to the checked value in one form.
Reader = Callable[[str, Any], Any]


def _number(name: str, value: Any) -> Any:
    """Its range is for ``Model`` or the solver to check."""
    return float(typed_number(name, value)) if isinstance(value, str) else value


def _real(low: float, high: float) -> Reader:
    return lambda name, value: checked(name, _number(name, value), low, high)


def _whole(low: int, high: int) -> Reader:
    def read(name: str, given: Any) -> int:
        exact = typed_number(name, given) if isinstance(given, str) else given
        return whole(name, exact, low, high)

    return read


def _one_of(*words: object) -> Reader:
    def read(name: str, value: Any) -> Any:
        if (word := value.strip().lower() if isinstance(value, str) else value) not in words:
            raise unknown(name, str(word), map(str, words))
        return words[words.index(word)]

    return read


def _rule(name: str, value: Any) -> Any:
    """A name, or intervals as they are typed or stand in a table.

    >>> _rule("rule", "-inf..-1,0..1"), _rule("rule", "[(-1.0, 2.0)]")
    ([(-inf, -1.0), (0.0, 1.0)], [(-1.0, 2.0)])
    """
    if not isinstance(value, str):
        return value
    if value.strip().isalpha():
        return _one_of(*RULES)(name, value)
    plain = re.sub(r"[\[(]([^\[\](),]*),([^\[\](),]*)[\])]", r"\1..\2", value).replace("−", "-")
    pairs = (part.split("..") for part in plain.strip("[] ").split(","))
    try:
        return [(float(low), float(high)) for low, high in pairs]
    except ValueError:
        raise ValueError(
            f"rule must be {', '.join(RULES)}, or intervals such as -1..2 or -inf..-1,0..1, "
            f"got {value.strip()!r}"
        ) from None


def _potential(name: str, value: Any) -> Any:
    """A name, or a potential as it stands in a table."""
    if not isinstance(value, str):
        return value
    parts = re.fullmatch(r"Potential\(distances=\((.*)\), costs=\((.*)\), slope=(.*)\)", value)
    if parts is None:
        return _one_of(*NAMED_POTENTIALS)(name, value)
    distances, costs, slope = ([*map(float, x.strip(",").split(","))] for x in parts.groups())
    return Potential(distances=distances, costs=costs, slope=slope[0])


@dataclass(frozen=True)
class Setting:
    """One row of the table. In a sweep, a setting that has a plural takes a list."""

    name: str
    plural: str | None
    reader: Reader
    default: Any
    methods: Collection[str]
    meaning: str

    @property
    def keyword(self) -> str:
        """Its name in a sweep."""
        return self.plural or self.name

    @property
    def help(self) -> str:
        if self.default is None or self.default is REQUIRED:
            return self.meaning + " (required)" * (self.default is REQUIRED)
        return f"{self.meaning} (default: {'yes' if self.default is True else self.default})"

    def read(self, value: Any) -> Any:
        absent = self.default is None and str(value).lower() == "none"
        return None if absent else self.reader(self.name, value)


def _of_model(name: str, meaning: str, reader: Reader = _number) -> Setting:
    return Setting(name, f"{name}s", reader, MODEL[name], (*SWEEPS, "iterate"), meaning)


MODEL = {field.name: field.default for field in fields(Model)}
_ALPHA = _real(0, LARGEST_ALPHA)
_WITH_COPIES = ("exact", "metropolis", "thresholds", "states", "glass")

# A grid runs through these in order, and the last changes fastest.
# fmt: off
SETTINGS = [
    _of_model("kappa", "the teacher's margin κ, which the symmetric rule requires"),
    _of_model("temperature", "the temperature T"),
    _of_model("potential", "constant or linear", _potential),
    _of_model("rule", "symmetric, sign, or intervals such as -1..2", _rule),
    _of_model("noise", "the probability that a label is flipped"),
    _of_model("student_kappa", "the student's margin; none is the teacher's"),
    Setting("effective_kappa", None, _one_of(False, True), True, SIMULATIONS,
            "put margins midway between two fields; a stored sweep keeps its own choice"),
    Setting("patterns", "patterns", _one_of(*limits.PATTERNS), "binary", SIMULATIONS,
            "binary (entries ±1) or gaussian"),
    Setting("n", "sizes", _whole(1, limits.MOST_WEIGHTS), REQUIRED, SIMULATIONS,
            "the number of weights N"),
    Setting("alpha", "alphas", _ALPHA, REQUIRED, SIMULATIONS, "examples per weight"),
    Setting("count", "counts", _whole(2, MOST_COPIES), None, _WITH_COPIES,
            "the number y of coupled copies, if there is more than one student"),
    Setting("coupling", "couplings", _real(0, STRONGEST), None, _WITH_COPIES,
            "the coupling J between two copies"),
    Setting("theory", "theories", _one_of("rs", "annealed"), "rs", ("thresholds", "states"),
            "rs (replica-symmetric) or annealed"),
    Setting("alpha", "alphas", _ALPHA, REQUIRED, ("states", "iterate"), "examples per weight"),
    Setting("R", None, _number, 0.01, ["iterate"], "the first overlap with the teacher"),
    Setting("q", None, _number, 0.01, ["iterate"], "the first overlap between students, from R²"),
    Setting("sweeps", None, _whole(1, limits.MOST_SWEEPS), 1000, ["metropolis"],
            "sweeps of N proposals"),
    Setting("anneal_from", None, _real(0, 100), None, ["metropolis"],
            "cool at a steady rate from this temperature to that of the task"),
    Setting("start", "starts", _one_of(*limits.METROPOLIS_STARTS), "random", ["metropolis"],
            "random or teacher"),
    Setting("iterations", None, _whole(1, limits.MOST_ITERATIONS), 500, ["amp"],
            "the most iterations"),
    Setting("damping", None, _real(0, limits.MOST_DAMPING), 0.0, ["amp"],
            "the share of the old messages that is kept"),
    Setting("start", "starts", _one_of(*limits.AMP_STARTS), "spectral", ["amp"],
            "spectral or random"),
    Setting("tolerance", None, _real(*limits.TOLERANCES), 1e-6, ["amp"],
            "the step, relative to the means, at which they have converged"),
    Setting("seed", "seeds", _whole(0, 2**63 - 1), 0, SIMULATIONS, "one instance for each seed"),
]
# fmt: on
# A field that a user adds to Model becomes a setting by itself.
SETTINGS += [_of_model(name, name) for name in MODEL if name not in {s.name for s in SETTINGS}]


def settings_of(method: str) -> list[Setting]:
    """The settings of a method of a sweep, or of a command."""
    return [setting for setting in SETTINGS if method in setting.methods]


@cache
def defaults(method: str) -> dict[str, Any]:
    return {setting.name: setting.default for setting in settings_of(method)}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
