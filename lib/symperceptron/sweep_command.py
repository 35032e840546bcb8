"""The arguments of ``symperceptron sweep``. The numerical libraries load only when it runs."""

import argparse
import math
import sys
from decimal import Decimal, InvalidOperation

_MOST_VALUES = 1_000_000

_EPILOG = """\
A list is values with spaces between them. FIRST:LAST:STEP is a range that includes both ends,
and STEP is 1 if left out. Run the same command again to resume, or with longer lists to extend.

examples:
  symperceptron sweep exact --kappas 1 --sizes 12 16 --alphas 0.5:2:0.5 --seeds 0:9 -o exact.csv
  symperceptron sweep amp --kappas 1.5 --sizes 501 --alphas 1:3:0.5 --seeds 0:3 -o amp.csv
  symperceptron sweep metropolis --kappas 1.5 --potentials linear --anneal-from 0.6 \\
      --sizes 201 --alphas 2 3 4 --seeds 0:3 -o annealing.csv
  symperceptron sweep thresholds --kappas 0.5:2:0.5 --theories rs annealed -o thresholds.csv
"""

# For each list: its flag in the singular, the type of a value, and its help.
_LISTS = {
    "kappas": ("kappa", float, "margins, from 0.02 to 5 (required)"),
    "temperatures": ("temperature", float, "0, or from 0.01 to 100 (default: 0)"),
    "potentials": ("potential", str, "constant (default), linear"),
    "theories": ("theory", str, "thresholds: rs (default), annealed"),
    "sizes": ("n", int, "numbers of weights N (required, except for thresholds)"),
    "alphas": ("alpha", float, "examples per weight (required, except for thresholds)"),
    "seeds": ("seed", int, "one instance for each seed: 0:9 gives ten (default: 0)"),
    "starts": (
        "start",
        str,
        "metropolis: random (default), teacher; amp: spectral (default), random",
    ),
}
_SINGLES = {
    "sweeps": (int, "metropolis: sweeps of N proposals (default: 1000)"),
    "anneal_from": (float, "metropolis: cool at a steady rate from this temperature"),
    "iterations": (int, "amp: the most iterations (default: 500)"),
    "damping": (float, "amp: from 0 (default) to 0.99"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command to ``parser``."""
    parser.epilog = _EPILOG
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument(
        "method", type=str.lower, choices=["exact", "metropolis", "amp", "thresholds"]
    )
    parser.add_argument("-o", "--output", required=True, metavar="CSV", help="the table to write")
    grid = parser.add_argument_group("the grid")
    for name, (singular, _, meaning) in _LISTS.items():
        flags = f"--{name}", f"--{singular}"
        grid.add_argument(*flags, nargs="+", action="extend", metavar="X", help=meaning)
    options = parser.add_argument_group("for every task")
    for name, (_, meaning) in _SINGLES.items():
        options.add_argument(f"--{name.replace('_', '-')}", metavar="X", help=meaning)
    options.add_argument(
        "--effective-kappa",
        action="store_true",
        help="move each margin midway between two possible fields, to compare with the theory",
    )
    where = parser.add_argument_group("where it runs")
    where.add_argument("--workers", metavar="COUNT", help="processes (default: one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    where.add_argument("--quiet", action="store_true", help="draw no progress bar")


def run(arguments: argparse.Namespace) -> int:
    """Run the sweep. Return 0 if every task succeeded, and 1 if not."""
    settings: dict[str, object] = {"effective_kappa": True} if arguments.effective_kappa else {}
    for name, (_, kind, _) in _LISTS.items():
        if (words := getattr(arguments, name)) is not None:
            settings[name] = [value for word in words for value in _expand(name, word, kind)]
    for name, (kind, _) in _SINGLES.items():
        if (word := getattr(arguments, name)) is not None:
            settings[name] = kind(_number(name, word, kind))
    workers = None if arguments.workers is None else int(_number("workers", arguments.workers, int))

    from symperceptron.sweep import sweep

    table = sweep(
        arguments.method,
        arguments.output,
        workers=workers,
        scheduler=arguments.scheduler,
        progress=not arguments.quiet,
        **settings,
    )
    print(f"Wrote {len(table)} row{'s' * (len(table) > 1)} to {arguments.output}")
    if "converged" in table and (count := table["converged"].eq(False).sum()):
        print(f"{count} of them did not converge: see the column 'converged'")
    unfinished = table[table["status"] != "ok"]
    if len(unfinished):
        reasons = unfinished["error"].fillna("not run").value_counts()
        print(f"{len(unfinished)} did not finish; run again to retry them:", file=sys.stderr)
        for reason, times in reasons.head(5).items():
            print(f"  {times} × {reason}", file=sys.stderr)
    return int(len(unfinished) > 0)


def _number(name: str, word: str, kind: type) -> Decimal:
    if "," in word:
        raise ValueError(
            f"{name}: {word!r} has a comma; write a decimal point, and put spaces between values"
        )
    try:
        number = Decimal(word)
    except InvalidOperation:
        raise ValueError(f"{name} must be a number, got {word!r}") from None
    if not (number.is_finite() and math.isfinite(number)):
        raise ValueError(f"{name} must be a finite number, got {word!r}")
    if kind is int and number != int(number):
        raise ValueError(f"{name} must be a whole number, got {word!r}")
    return number


def _expand(name: str, word: str, kind: type) -> list[object]:
    """The values that one word stands for. Decimals keep 0.1:0.3:0.1 free of rounding errors."""
    if kind is str:
        return [word.lower()]
    numbers = [_number(name, part, kind) for part in word.split(":")]
    if len(numbers) == 1:
        return [kind(numbers[0])]
    first, last, step = (*numbers, Decimal(1))[:3]
    if len(numbers) > 3 or step <= 0 or last < first:
        raise ValueError(f"{name}: a range is FIRST:LAST:STEP, and must rise; got {word!r}")
    if last - first >= _MOST_VALUES * step:
        raise ValueError(f"{name}: {word!r} has more than {_MOST_VALUES} values")
    if (last - first) % step:
        raise ValueError(f"{name}: steps of {step} from {first} do not land on {last}")
    return [kind(first + count * step) for count in range(int((last - first) / step) + 1)]
