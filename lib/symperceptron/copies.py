"""Several students that attract each other. See :doc:`/chapters/copies`."""

from dataclasses import KW_ONLY, dataclass

from symperceptron.inputs import checked, whole
from symperceptron.model import Model

__all__ = ["Copies"]

MOST_COPIES, STRONGEST = 32, 100


@dataclass(frozen=True)
class Copies:
    """y students of one model on the same examples, with a coupling J between each pair.

    Their measure is exp(−Σ_u H(w^u)/T + J Σ_{u<v} w^u·w^v). Results are for each copy. ``Copies``
    goes in place of a model in ``thresholds``, ``states``, ``equilibrium``, ``branch``,
    ``alpha_cut``, ``glass_transitions``, ``Instance.sample``, ``metropolis`` and ``exact``.

    The theory takes up to 7 copies, J from 1e-6 to 2, T from 0.1 to 2, and the sign rule or κ from
    0.5 to 2, with a named potential, no noise and no margin of the student's own.

    Args:
        model: The model of each copy.
        count: The number of copies y, from 2 to 32.
        coupling: J, from 0 to 100. It is not divided by the temperature.

    Example:
        >>> from symperceptron import thresholds
        >>> copies = Copies(Model(kappa=1.0, temperature=1.0), count=3, coupling=0.6)
        >>> round(thresholds(copies.model).onset, 3), round(thresholds(copies).onset, 3)
        (2.244, 0.941)
    """

    model: Model
    _: KW_ONLY
    count: int
    coupling: float

    def __post_init__(self) -> None:
        check_single(self.model)
        object.__setattr__(self, "count", whole("count", self.count, 2, MOST_COPIES))
        object.__setattr__(self, "coupling", checked("coupling", self.coupling, 0, STRONGEST))


def check_single(model: object) -> None:
    """Refuse anything but the model of one student."""
    if not isinstance(model, Model):
        hint = ": this takes one student, and no copies" if isinstance(model, Copies) else ""
        raise ValueError(f"model must be a Model, got {model!r}{hint}")


def unpacked(model: Model | Copies) -> tuple[Model, int, float]:
    """The model of one student, the number of students and their coupling."""
    if isinstance(model, Copies):
        return model.model, model.count, model.coupling
    check_single(model)
    return model, 1, 0.0


def coupled(model: Model, count: int | None, coupling: float | None) -> Model | Copies:
    """The model itself or its copies, from two settings that may both be left out."""
    if count is None and coupling is None:
        return model
    if count is None or coupling is None:
        raise ValueError(f"copies need both count and coupling, got {count=} and {coupling=}")
    return Copies(model, count=count, coupling=coupling)
