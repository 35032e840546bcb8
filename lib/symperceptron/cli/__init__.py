"""The ``symperceptron`` command: a thin shell around the library, with a module for each job.

Each has ``add_arguments(parser)`` and ``run(arguments)``, which may return an exit status. Only the
module of the command that was typed is loaded, so that help is instant.
"""

import argparse
import io
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import symperceptron

# What each command does, and the arguments of an example.
_COMMANDS = {
    "chapters": ("list the chapters and their parameters", "annealed"),
    "run": ("rerun one chapter, once or over a grid", "annealed -p kappa 1.2 -o results"),
    "build": ("build the whole book", "-o site"),
    "thresholds": (
        "the values of α at which learning changes",
        "--kappa 1.5 --temperature 0.2 --potential linear",
    ),
    "states": ("the states at one value of α", "--kappa 1 --alpha 1.3 --json"),
    "iterate": (
        "the state that iteration reaches from a start, for any model",
        "--kappa 1.5 --student-kappa 1.3 --temperature 0.5 --alpha 3",
    ),
    "glass": (
        "the dynamical and Kauzmann transitions",
        "--kappa 1.5 --temperature 0.03 --potential linear",
    ),
    "sweep": (
        "simulations or thresholds over a grid, into a CSV",
        "thresholds --kappas 0.5:2:0.5 -o thresholds.csv",
    ),
}
_SOLVERS = ("thresholds", "states", "iterate", "glass")  # which share the module `solve`

# argparse knows -1 and -0.5 for values, but would take -1e-3, -1..2 and -inf for unknown flags.
_OTHER_NEGATIVE = re.compile(r"(?!-\d*\.?\d+$)-(\.?\d|inf|nan)([\d.,:_eE+-]|inf)*")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        options |= {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0 on success, 1 if the work failed, 2 for bad input and 130 if interrupted."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up, as for Ctrl-C
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except ValueError as error:
        return _fail(2, " ".join(str(error).splitlines()))
    except BrokenPipeError:  # as in `symperceptron chapters | head`
        return 0
    except (RuntimeError, OSError) as error:
        return _fail(1, error)
    except MemoryError:
        return _fail(1, "out of memory")
    except KeyboardInterrupt:
        return _fail(130, "interrupted")
    finally:
        signal.signal(signal.SIGTERM, handler)


def _run(argv: Sequence[str]) -> int:
    words = [f" {word}" if _OTHER_NEGATIVE.fullmatch(word) else word for word in argv]
    parser = _parser(next((word for word in words if word in _COMMANDS), None))
    try:
        arguments, extra = parser.parse_known_args(words)
        if extra:
            arguments.error(f"unrecognized arguments: {' '.join(extra)}{arguments.advice}")
        return int(arguments.action(arguments) or 0)
    finally:
        _flush()


def _parser(command: str | None) -> argparse.ArgumentParser:
    examples = {name: f"\n  symperceptron {name} {line}" for name, (_, line) in _COMMANDS.items()}
    parser = _Parser(
        prog="symperceptron",
        description="Solve the symmetric perceptron, and rerun the chapters of its book.",
        epilog="examples:" + "".join(examples.values()),
    )
    version = f"symperceptron {symperceptron.__version__}"
    parser.add_argument("--version", action="version", version=version)
    parser.set_defaults(action=lambda arguments: parser.print_help(), advice="", error=parser.error)
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, (summary, _) in _COMMANDS.items():
        epilog = f"example:{examples[name]}"
        subparser = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        if name == command:
            module = import_module(f"{__name__}.{'solve' if name in _SOLVERS else name}")
            subparser.set_defaults(action=module.run, command=name, error=subparser.error)
            module.add_arguments(subparser)
    return parser


def _flush() -> None:
    """Meet a full disk or a closed pipe now. At exit, Python would report it in its own way."""
    try:
        print(end="", flush=True)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()
        raise OSError(error.errno, error.strerror, "standard output") from None


def _fail(status: int, reason: object) -> int:
    print("symperceptron:", reason, file=sys.stderr)
    return status
