"""Run simulations or the theory over a grid, into a CSV."""

import argparse
import sys
from decimal import Decimal
from typing import Any

from symperceptron.inputs import typed_number
from symperceptron.sweep.settings import SETTINGS, SWEEPS, Setting, flag

_MOST_VALUES = 1_000_000

_EPILOG = """\
A list is values with spaces between them. FIRST:LAST:STEP is a range that includes both ends,
and STEP is 1 if left out. Run the same command again to resume, or with longer lists to extend.

examples:
  symperceptron sweep exact --kappas 1 --sizes 12 16 --alphas 0.5:2:0.5 --seeds 0:9 -o exact.csv
  symperceptron sweep amp --kappas 1.5 --sizes 501 --alphas 1:3:0.5 --seeds 0:3 -o amp.csv
  symperceptron sweep metropolis --kappas 1.5 --potentials linear --anneal-from 0.6 \\
      --sizes 201 --alphas 2 3 4 --seeds 0:3 -o annealing.csv
  symperceptron sweep exact --rules symmetric sign -1..2 --kappas 1 --temperatures 0.5 \\
      --noises 0 0.1 --sizes 13 --alphas 2 -o rules.csv
  symperceptron sweep thresholds --kappas 0.5:2:0.5 --theories rs annealed -o thresholds.csv
  symperceptron sweep thresholds --kappas 1 1.5 --temperatures 0 0.2 -o long.csv --wide wide.csv
  symperceptron sweep states --kappas 1.5 --alphas 0:3:0.1 -o states.csv
  symperceptron sweep glass --kappas 1 --temperatures 0.02:0.1:0.02 --potentials linear -o glass.csv
"""

# The rows of each flag. It has two if it means something else to another method.
_FLAGS = {
    setting.keyword: [row for row in SETTINGS if row.keyword == setting.keyword]
    for setting in SETTINGS
    if {*setting.methods} & {*SWEEPS}
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("method", type=str.lower, choices=SWEEPS)
    parser.add_argument("-o", "--output", required=True, metavar="CSV", help="the table to write")
    parser.add_argument("--wide", metavar="CSV", help="thresholds: also write a row for each model")
    grid, options = map(parser.add_argument_group, ("the grid, as lists", "for every task"))
    for keyword, rows in _FLAGS.items():
        flags, text = map(flag, dict.fromkeys([keyword, rows[0].name])), "; ".join(map(_help, rows))
        if rows[0].plural:
            grid.add_argument(*flags, nargs="+", action="extend", metavar="X", help=text)
        elif isinstance(rows[0].default, bool):
            options.add_argument(*flags, action=argparse.BooleanOptionalAction, help=text)
        else:
            options.add_argument(*flags, metavar="X", help=text)
    where = parser.add_argument_group("where it runs")
    where.add_argument("--workers", metavar="COUNT", help="processes (default: one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    where.add_argument("--quiet", action="store_true", help="draw no progress bar")


def run(arguments: argparse.Namespace) -> int:
    """Run the sweep. Return 0 if every task succeeded, and 1 if not."""
    settings: dict[str, Any] = {}
    for keyword, (setting, *_) in _FLAGS.items():
        if isinstance(typed := getattr(arguments, keyword), list):
            settings[keyword] = [value for word in typed for value in _expand(setting, word)]
        elif typed is not None:
            settings[keyword] = typed
    if arguments.workers is not None:
        settings["workers"] = typed_number("workers", arguments.workers)

    from symperceptron.sweep import sweep

    table = sweep(
        arguments.method,
        arguments.output,
        scheduler=arguments.scheduler,
        wide=arguments.wide,
        progress=not arguments.quiet,
        **settings,
    )
    print(f"Wrote {len(table)} row{'s' * (len(table) > 1)} to {arguments.output}")
    if arguments.wide:
        print(f"Wrote a row for each model to {arguments.wide}")
    for column, verb in {"converged": "converge", "settled": "settle"}.items():
        if column in table and (count := table[column].eq(False).sum()):
            print(f"{count} of them did not {verb}: see the column {column!r}")
    unfinished = table[table["status"] != "ok"]
    if len(unfinished):
        reasons = unfinished["error"].fillna("not run").value_counts()
        print(f"{len(unfinished)} did not finish; run again to retry them:", file=sys.stderr)
        for reason, times in reasons.head(5).items():
            print(f"  {times} × {reason}", file=sys.stderr)
    return int(len(unfinished) > 0)


def _help(setting: Setting) -> str:
    methods = [method for method in SWEEPS if method in setting.methods]
    return setting.help if len(methods) == len(SWEEPS) else f"{', '.join(methods)}: {setting.help}"


def _expand(setting: Setting, word: str) -> list[str]:
    """The words that a range stands for. Decimals keep 0.1:0.3:0.1 free of rounding errors."""
    if isinstance(setting.default, str):  # it takes words, and no numbers
        return [word]
    name = setting.keyword
    if "," in word:
        raise ValueError(
            f"{name}: {word!r} has a comma; write a decimal point, and put spaces between values"
        )
    if ":" not in word:
        return [word]
    numbers = [typed_number(name, part) for part in word.split(":")]
    first, last, step = (*numbers, Decimal(1))[:3]
    if len(numbers) > 3 or step <= 0 or last < first:
        raise ValueError(f"{name}: a range is FIRST:LAST:STEP, and must rise; got {word!r}")
    if last - first >= _MOST_VALUES * step:
        raise ValueError(f"{name}: {word!r} has more than {_MOST_VALUES} values")
    if (last - first) % step:
        raise ValueError(f"{name}: steps of {step} from {first} do not land on {last}")
    return [str(first + count * step) for count in range(int((last - first) / step) + 1)]
