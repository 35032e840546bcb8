"""Run a chapter, or a reader's own notebook, with other parameters, once or over a grid."""

import argparse
import math
import sys
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symperceptron.cli import folder_flags
from symperceptron.inputs import unknown
from symperceptron.publishing.common import records
from symperceptron.publishing.common.points import Points
from symperceptron.publishing.common.rules import Like, Many, Rule
from symperceptron.publishing.common.sources import Source, book_root, read_chapter, read_notebook
from symperceptron.publishing.rerun.parameter_file import ParameterFile, read_parameter_file

if TYPE_CHECKING:
    from symperceptron.publishing.execution.jobs import Job

_MOST_RUNS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "chapter",
        help="a name from `symperceptron chapters`, or the path of a notebook (.ipynb or .md)",
    )
    parser.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help='set one parameter, over the file\'s value; write a list as "[0.5, 1]"',
    )
    parser.add_argument(
        "-f",
        "--file",
        type=Path,
        action="append",
        default=[],
        help="a YAML file of parameters, or the run.yaml of an earlier run",
    )
    parser.add_argument(
        "--each",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="run once for each value, on all cores; several --each make a grid",
    )
    parser.add_argument(
        "--no-solutions", action="store_true", help="leave the solutions of the exercises out"
    )
    folder_flags.add(parser)
    parser.set_defaults(advice="; write -p NAME VALUE, or --each NAME VALUE ... for several runs")


def run(arguments: argparse.Namespace) -> int:
    source, timeout = _read_source(arguments.chapter), folder_flags.timeout(arguments)
    if not source.defaults and (arguments.parameter or arguments.each):
        raise ValueError(
            f"{arguments.chapter} has no parameters: in a cell with the tag 'parameters', "
            "write each as `name = value`"
        )
    files = [read_parameter_file(path, source.name, source.chapter) for path in arguments.file]
    grid, varied = _grid(source, files, arguments)

    from symperceptron.publishing.rerun.batch import folder_name
    from symperceptron.publishing.rerun.run import Rerun

    output = arguments.output.expanduser()
    solutions = not arguments.no_solutions and all(file.solutions for file in files)
    jobs = [Rerun(source, x, output / folder_name(x, varied), solutions=solutions) for x in grid]
    for job in jobs:
        if source.path == (job.folder / f"{source.name}.ipynb").resolve():
            raise ValueError(f"the result would replace {arguments.chapter}: choose another folder")
    return _run_batch(jobs, varied, timeout) if varied else _run_once(jobs[0], timeout)


def _read_source(typed: str) -> Source:
    path = Path(typed).expanduser()
    if path.stem == "search":
        raise ValueError(f"{typed}: a run has a page search.html already, so rename the notebook")
    if path.suffix.lower() in (".ipynb", ".md"):
        return read_notebook(book_root(), path)
    if path.name != typed or path.is_file():
        raise ValueError(f"unknown chapter {typed!r}; a notebook's name ends in .ipynb or .md")
    return read_chapter(book_root(), typed)


def _grid(
    source: Source, files: list[ParameterFile], arguments: argparse.Namespace
) -> tuple[list[dict[str, Any]], list[str]]:
    """The values of each run, and the names of those that vary."""
    from symperceptron.publishing.execution.inputs import versions

    typed = dict(source.defaults)
    for file in files:
        typed |= file.values
    _check_names(source, [name for name, *_ in [*arguments.parameter, *arguments.each]])
    typed |= dict(arguments.parameter)
    axes = {name: _axis(name, source.rules.each[name], given) for name, *given in arguments.each}
    for name, rule in source.rules.each.items():
        if name not in axes:
            _refuse_list(name, rule, typed[name])
    if (count := math.prod(map(len, axes.values()))) > _MOST_RUNS:
        raise ValueError(f"--each makes {count} runs, and a batch takes up to {_MOST_RUNS}")
    points = (dict(zip(axes, point, strict=True)) for point in product(*axes.values()))
    grid = [source.rules.parse(typed | point) for point in points]
    for file in files:
        for package, now in versions().items():
            if (then := file.versions.get(package, now)) != now:
                print(f"note: the recorded run had {package} {then}, not {now}", file=sys.stderr)
    return grid, list(axes)


def _check_names(source: Source, names: list[str]) -> None:
    for name in names:
        if name not in source.defaults:
            raise unknown("parameter", name, source.defaults)
        if names.count(name) > 1:
            advice = f"for a run at each value, use one --each {name} A B"
            if isinstance(source.rules.each[name], Many):
                advice = f'write a list as "[1, 2]"; {advice}'
            raise ValueError(f"{name} is given twice: {advice}")


def _axis(name: str, rule: Rule, typed: list[str]) -> list[Any]:
    if not typed:
        raise ValueError(f"--each {name} needs values, as in --each {name} A B C")
    for text in typed:
        _refuse_list(name, rule, text)
    values = [rule.parse(name, text) for text in typed]
    for place, value in enumerate(values):
        if value in values[:place]:
            raise ValueError(f"--each {name} has {value} twice")
    return values


def _refuse_list(name: str, rule: Rule, value: object) -> None:
    """Several values for a parameter that takes one are a batch, and should be typed as one."""
    if isinstance(rule, Like | Many | Points):
        return
    try:
        values = Many(rule, least=2, most=_MOST_RUNS).parse(name, value)
    except ValueError:
        return  # the rule itself will say what is wrong, if anything is
    words = " ".join(map(str, values))
    raise ValueError(f"{name} takes one value: for a run at each, use --each {name} {words}")


def _run_once(job: "Job", timeout: int) -> int:
    from symperceptron.publishing.execution.jobs import run_jobs
    from symperceptron.publishing.rerun.run import notes

    if errors := run_jobs([job], timeout=timeout):
        raise errors[0]
    name = job.source.name
    notebook = records.read(job.folder / f"{name}.ipynb")
    for note in notes(notebook):
        print(f"note: {note}", file=sys.stderr)
    checks, figures = (len(records.of_kind(notebook, kind)) for kind in ("check", "figure"))
    seconds = notebook.metadata.papermill.duration
    print(f"{name} ran in {seconds:.0f} s; checks passed: {checks}; figures: {figures}")
    print(f"Open {job.folder / name}.html")
    return 0


def _run_batch(jobs: Sequence["Job"], varied: list[str], timeout: int) -> int:
    from symperceptron.publishing.rerun.batch import run_batch

    name, output = jobs[0].source.name, jobs[0].folder.parent
    runs = run_batch(jobs, varied, timeout=timeout, report=partial(print, file=sys.stderr))
    failed = sum(run.status == "failed" for run in runs)
    noted = sum(bool(run.notes) for run in runs)
    print(f"{name}: {len(runs) - failed} done, {failed} failed; runs with notes: {noted}")
    print(f"Open {output / 'index.html'}, or read {output / 'summary.csv'}")
    return int(failed > 0)
