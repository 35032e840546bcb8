import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import symperceptron
from symperceptron import Model, states, thresholds
from symperceptron.cli import main
from symperceptron.theory import iterate


def program(line, **options):
    command = [sys.executable, "-m", "symperceptron", *line.split()]
    return subprocess.run(
        command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    )


def test_help_has_examples_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "symperceptron", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "symperceptron run annealed -p kappa 1.2" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not imported & {"numpy", "pandas", "matplotlib", "papermill", "sphinx", "nbformat"}


@pytest.mark.parametrize(
    ("line", "status", "text"), [("--help", 0, "values of α"), ("states --alpha α", 2, "got 'α'")]
)
def test_output_is_utf8_whatever_the_pipe(line, status, text):
    result = program(line, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert result.returncode == status
    assert text in (result.stdout + result.stderr).decode("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_fails_in_one_line(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Path("/dev/full").open("wb") as full:
        result = program("--version", stdout=full)
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"standard output" in result.stderr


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
        ("run squares --kappa 0.8 -o out", "--kappa 0.8; write -p NAME VALUE"),
        ("thresholds --kappa 1 --temprature 1", "see `symperceptron thresholds --help`"),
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
        ("states --kappa 1 --alpha -1e-3", "alpha must be a number from 0"),
        ("thresholds", "kappa"),
        ("iterate --kappa 1 --alpha 1 --R 0.9", "q"),
        ("thresholds --rule sign --kappa 1", "takes no kappa"),
        ("thresholds --kappa 1 --noise 0.1", "temperature must be positive"),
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


def test_the_ordinary_perceptron_jumps_where_it_is_known_to(capsys):
    found = strict_json(answer(capsys, "thresholds --rule Sign --json"))
    assert found["first_order"] == [pytest.approx(1.245, abs=5e-4)]


@pytest.mark.parametrize(
    ("typed", "rule"), [("-1..2", [(-1, 2)]), ("-inf..-2,0..2", [(-float("inf"), -2), (0, 2)])]
)
def test_a_rule_is_typed_as_its_intervals(capsys, typed, rule):
    found = strict_json(answer(capsys, f"thresholds --rule {typed} --json"))
    assert found["first_order"] == list(thresholds(Model(rule=rule)).first_order)
    assert answer(capsys, f"thresholds --rule={typed}").split()[-2:] == ["valid_up_to", "none"]


def test_iterate_takes_every_model_and_a_start(capsys):
    model = Model(1.5, temperature=0.5, potential="linear", noise=0.05, student_kappa=1.3)
    line = "iterate --kappa 1.5 --temperature 0.5 --potential linear --noise 0.05"
    line += " --student-kappa 1.3 --alpha 3"
    assert strict_json(answer(capsys, f"{line} --json"))["R"] == iterate(model, 3).R > 0
    rows = map(str.split, answer(capsys, f"{line} --R 0 --q 0").splitlines())
    assert ["kind", "paramagnet"] in rows


NEW_FIELD = """

@dataclass(frozen=True, kw_only=True)
class Model(Model):
    error_cost: float = 1.0

    @property
    def cost_function(self):
        return Potential(distances=[0], costs=[self.error_cost])
"""


@pytest.mark.slow
def test_a_new_field_of_model_reaches_commands_and_sweeps_by_itself(tmp_path, monkeypatch):
    """To double the cost of an error is to halve the temperature."""
    monkeypatch.chdir(tmp_path)
    model = "--kappa 1 --temperature 0.4 --theory annealed"
    assert main(f"sweep thresholds {model} -o a.csv".split()) == 0
    before = pd.read_csv("a.csv")
    library = shutil.copytree(Path(symperceptron.__file__).parent, tmp_path / "lib/symperceptron")
    with (library / "model.py").open("a", encoding="utf-8") as source:
        source.write(NEW_FIELD)
    monkeypatch.setenv("PYTHONPATH", str(library.parent))
    onset = pytest.approx(thresholds(Model(1, temperature=0.2), theory="annealed").onset)

    printed = program(f"thresholds {model} --error-cost 2 --json", check=True).stdout
    assert json.loads(printed)["onset"] == onset
    program(f"sweep thresholds {model} --error-costs 1 2 --workers 1 -o a.csv", check=True)
    after = pd.read_csv("a.csv")
    assert list(after) == [*before, "error_cost"]
    pd.testing.assert_frame_equal(after.query("error_cost == 1")[list(before)], before)
    assert after.query("error_cost == 2 and threshold == 'onset'").alpha.item() == onset
