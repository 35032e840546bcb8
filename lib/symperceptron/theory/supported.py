"""The range on which each theory was tested. Every entry point refuses the rest here."""

from symperceptron.channel import Channels
from symperceptron.copies import Copies, unpacked
from symperceptron.inputs import checked, whole
from symperceptron.model import Model

GLASS_TEMPERATURES = (0.01, 100)
STEEPEST_FOR_THE_GLASS = 100


def _check_glass(model: Model) -> None:
    purpose, cost = "for the glass", model.cost_function
    if Channels.of(model).far_errors:
        raise ValueError(
            "the theory of the glass takes no student_kappa, and noise only with the constant "
            f"potential from the Nishimori temperature up, got {model}"
        )
    _check_rule(model, purpose, 0.3, 3)
    checked(f"temperature {purpose}", model.temperature, *GLASS_TEMPERATURES)
    if not cost.costs[0]:
        name = f"the steepest slope of a cost with no step, {purpose},"
        checked(name, max(cost.slopes), 0, STEEPEST_FOR_THE_GLASS)


def _check_copies(copies: Copies) -> None:
    model, purpose = copies.model, "in the theory of copies"
    if model.noise or model.mismatched or not isinstance(model.potential, str):
        raise ValueError(
            "the theory of copies needs a named potential, no noise and no student_kappa, "
            f"got {model}"
        )
    _check_rule(model, purpose, 0.5, 2)
    whole(f"count {purpose}", copies.count, 2, 7)
    checked(f"coupling {purpose}", copies.coupling, 1e-6, 2)
    checked(f"temperature {purpose}", model.temperature, 0.1, 2)


def _check_rule(model: Model, purpose: str, narrowest: float, widest: float) -> None:
    if not isinstance(model.rule, str):
        raise ValueError(f"rule {purpose} must be 'symmetric' or 'sign', got {model.rule}")
    if model.kappa is not None:
        checked(f"kappa {purpose}", model.kappa, narrowest, widest)


def check_supported(students: Model | Copies, theory: str) -> None:
    """Refuse what ``theory`` does not take: ``"rs"``, ``"annealed"``, or ``"glass"`` (one step)."""
    model = unpacked(students)[0]
    if isinstance(students, Copies):
        if theory == "annealed":
            raise ValueError(f"theory must be 'rs' for copies, got {theory!r}")
        _check_copies(students)
        if theory == "glass" and model.potential != "linear":
            raise ValueError(
                f"potential must be 'linear' for the glass of copies, got {model.potential!r}: a "
                "cost with a step is frozen at every temperature, and has no dynamical transition"
            )
    elif theory == "glass":
        _check_glass(model)
