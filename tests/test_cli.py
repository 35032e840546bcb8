import json
import shlex
import subprocess
import sys

import pytest

import symperceptron
from symperceptron import Model, states, thresholds
from symperceptron.cli import main


def test_help_has_examples_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "symperceptron", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "symperceptron run annealed -p kappa 1.2" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not imported & {"numpy", "pandas", "matplotlib", "papermill", "sphinx", "nbformat"}


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"symperceptron {symperceptron.__version__}\n"


def test_chapters_lists_defaults_meanings_and_ranges(tiny_book, capsys):
    assert main(["chapters"]) == 0
    listing = "squares: Sums of odd numbers\n  kappa = 1.0\n      a scale κ (0.02 to 5)\n"
    assert capsys.readouterr().out.startswith(listing)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run sqares -o out", "did you mean 'squares'"),
        ("run ../book/index -o out", "unknown chapter"),
        ("run squares -p kapa 1 -o out", "did you mean 'kappa'"),
        ("run squares -p kappa 9 -o out", "kappa = 9 is out of range: it takes 0.02 to 5"),
        ("run squares -p kappa -1e-3 -o out", "out of range"),
        ("run squares -p kappa nan -o out", "finite"),
        ("run squares -p kappa -inf -o out", "finite"),
        ("run squares -p kappa 0,8 -o out", "decimal comma"),
        ('run squares -p kappa \'open("out", "w")\' -o out', "must be a number"),
        ("run squares -p kappa 1 -p kappa 2 -o out", "given twice"),
        ("run squares -p sizes [1,2,3,4,5] -o out", "1 to 4 values"),
        ("run squares -p kappa -o out", "expected 2 arguments"),
        ("run squares -f lost.yaml -o out", "cannot read lost.yaml"),
        ("run squares --timeout 0 -o out", "--timeout"),
        ("run squares -o _toc.yml", "cannot write to the folder"),
        ("run squares", "-o/--output"),
        ("build -o book/out", "inside the book's sources"),
        ("rnu", "invalid choice"),
        ("thresholds --kappa 0,8", "decimal comma"),
        ("thresholds --kappa 9", "kappa"),
        ("thresholds --kappa 1 --potential liner", "did you mean 'linear'"),
        ("states --kappa 1 --alpha -1", "alpha"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tiny_book, monkeypatch, capsys, command, message):
    monkeypatch.chdir(tiny_book.root)
    assert main(shlex.split(command)) == 2
    captured = capsys.readouterr()
    assert (captured.out, captured.err.count("\n")) == ("", 1)
    assert message in captured.err
    assert not list(tiny_book.root.rglob("out"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  # a scale κ", "", "# meaning"),
        ("Real(0.02, 5)", "Real(0.02, top)", "`top` must be written as a literal"),
        ("    seed=Integer(0, 1000),\n", "", "unknown parameter 'seed'"),
        ("seed: int = 0  # of the noise\n", "", "seed has a rule, but no value"),
        ('"squares",', '"cubes",', "the file's name"),
    ],
)
def test_a_chapter_that_declares_badly_is_named(tiny_book, capsys, old, new, message):
    tiny_book.edit("notebooks/squares.md", old, new)
    assert main(["chapters"]) == 2
    error = capsys.readouterr().err
    assert "notebooks/squares.md" in error
    assert message in error


def answer(capsys, command):
    assert main(command.split()) == 0
    return capsys.readouterr().out


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_thresholds_are_the_librarys(capsys):
    expected = thresholds(Model(kappa=1.5, temperature=0.2, potential="linear"), theory="annealed")
    command = "thresholds --kappa 1.5 --temperature 2e-1 --potential Linear --theory annealed"
    found = strict_json(answer(capsys, command + " --json"))
    assert (found["onset"], found["folds"]) == (expected.onset, list(expected.folds))
    table = dict(line.split(maxsplit=1) for line in answer(capsys, command).splitlines())
    assert float(table["onset"]) == pytest.approx(expected.onset, rel=1e-6)


def test_states_are_the_librarys(capsys):
    expected = states(Model(kappa=1), alpha=1.3)
    found = strict_json(answer(capsys, "states --kappa 1 --alpha 1.3 --json"))
    assert [(s["kind"], s["R"]) for s in found] == [(s.kind, s.R) for s in expected]
    rows = map(str.split, answer(capsys, "states --kappa 1 --alpha 1.3").splitlines())
    assert ["kind", *(state.kind for state in expected)] in rows
