"""Solve one model, and print the result: ``thresholds``, ``states``, ``iterate`` and ``glass``."""

import argparse
import json
from dataclasses import asdict, fields
from typing import Any

from symperceptron import theory
from symperceptron.copies import coupled
from symperceptron.model import Model
from symperceptron.sweep.settings import MODEL, REQUIRED, defaults, flag, settings_of

# One student has no rows for these.
_OF_COPIES = ("q1", "vote_overlap", "vote_error", "obstacle", "obstacle_alpha")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for setting in settings_of(parser.get_default("command")):
        required = setting.default is REQUIRED
        parser.add_argument(flag(setting.name), required=required, metavar="X", help=setting.help)
    parser.set_defaults(**defaults(parser.get_default("command")))
    parser.add_argument("--json", action="store_true", help="print JSON, with every digit")


def run(arguments: argparse.Namespace) -> None:
    given = {s.name: s.read(getattr(arguments, s.name)) for s in settings_of(arguments.command)}
    model = Model(**{name: given.pop(name) for name in MODEL})
    students = coupled(model, given.pop("count", None), given.pop("coupling", None))
    function = "glass_transitions" if arguments.command == "glass" else arguments.command
    found = getattr(theory, function)(students, **given)
    if arguments.json:
        # JSON has no infinity, and most readers refuse Python's bare word for it.
        plain = json.loads(json.dumps(found, default=asdict), parse_constant=str)
        print(json.dumps(plain, indent=2))
    elif found:
        _print_table(found if isinstance(found, tuple) else (found,))
    else:
        print("transitions  none")


def _print_table(results: tuple[Any, ...]) -> None:
    """A column for each result, and a row for each field."""
    first = {f.name: getattr(results[0], f.name) for f in fields(results[0]) if f.repr}
    names = [name for name, value in first.items() if value is not None or name not in _OF_COPIES]
    rows = [[name, *(_text(getattr(result, name)) for result in results)] for name in names]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, float):
        return f"{value + 0.0:.7g}"
    return "none" if value is None else str(value)
