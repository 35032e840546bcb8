"""The one table of settings, and rules that are intervals."""

import inspect
import math
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from symperceptron import Model
from symperceptron.cli import main
from symperceptron.simulation import Instance, amp, effective_model, exact
from symperceptron.sweep import settings, sweep
from symperceptron.sweep.methods import COLUMNS
from symperceptron.sweep.runs import task_of
from symperceptron.sweep.settings import REQUIRED, SETTINGS, SIMULATIONS, SWEEPS, flag


def test_the_manual_has_the_table_of_settings():
    rows = []
    for setting in SETTINGS:
        if methods := tuple(method for method in SWEEPS if method in setting.methods):
            listed = ", ".join(f"`{method}`" for method in methods)
            where = {SWEEPS: "all", SIMULATIONS: "simulations"}.get(methods, listed)
            words = {REQUIRED: "required", None: "none"}
            default = "yes" if setting.default is True else words.get(setting.default)
            cells = f"`{flag(setting.keyword)}`", where, setting.meaning, default or setting.default
            rows.append(f"| {' | '.join(map(str, cells))} |")
    table = "\n".join(rows)
    page = (Path(__file__).parents[2] / "book/sweeps.md").read_text(encoding="utf-8")
    assert f"|---|\n{table}\n\n" in page, f"put this into book/sweeps.md:\n{table}"


def test_the_manual_names_every_flag_of_the_solvers():
    page = (Path(__file__).parents[2] / "book/cli.md").read_text(encoding="utf-8")
    for command in ("thresholds", "states", "iterate", "glass"):
        assert [
            s.name for s in settings.settings_of(command) if f"`{flag(s.name)}`" not in page
        ] == []


def test_the_defaults_are_those_of_the_functions():
    parameters = inspect.signature(amp).parameters
    own = {name: value for name, value in settings.defaults("amp").items() if name in parameters}
    assert own == {name: parameters[name].default for name in own} != {}


def test_one_row_gives_a_setting_its_flag_its_check_its_use_and_its_column(tmp_path, capsys):
    assert "tolerance" not in COLUMNS["amp"]
    line = f"sweep amp --kappas 1.5 --sizes 196 --alphas 1 --workers 1 -o {tmp_path / 'a.csv'}"
    assert main([*line.split(), "--tolerance", "1"]) == 2
    assert "tolerance must be a number from 1e-14 to 0.1" in capsys.readouterr().err
    assert main([*line.split(), "--tolerance", "1e-2"]) == 0
    row, model = pd.read_csv(tmp_path / "a.csv").iloc[0], Model(1.5)
    instance = Instance.sample(model, n=196, alpha=1, rng=0)
    loose, tight = (amp(instance, model, tolerance=t, rng=0).iterations for t in (1e-2, 1e-6))
    assert (row.index[-1], row.tolerance, row.iterations_run) == ("tolerance", 1e-2, loose)
    assert loose < tight


@pytest.mark.parametrize("command", ["sweep", "states"])
def test_a_commands_help_loads_no_compiler(command):
    line = [sys.executable, "-X", "importtime", "-m", "symperceptron", command, "--help"]
    result = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "--student-kappa" in result.stdout
    assert not imported & {"numba", "pandas"}


def test_intervals_are_typed_stored_resumed_and_read_back(tmp_path):
    output, wedge = tmp_path / "a.csv", [(-math.inf, -1), (0, 1)]
    line = "sweep exact --kappas 1 --sizes 9 --alphas 2 --workers 1 --rules symmetric -1..2"
    assert main([*line.split(), "0..1,-inf..-1", "[(-1, 2)]", "-o", str(output)]) == 0
    stored, rules = output.read_bytes(), ["symmetric", [(-1, 2)], wedge]
    sweep("exact", output, kappas=1, sizes=9, alphas=2, rules=rules, workers=1)
    assert output.read_bytes() == stored

    table = pd.read_csv(output)
    assert table.rule.tolist() == ["symmetric", "[(-1.0, 2.0)]", "[(-inf, -1.0), (0.0, 1.0)]"]
    assert [task_of(row)["rule"] for _, row in table.iterrows()] == rules
    model = effective_model(Model(rule=wedge), n=9)
    assert table.simulated_rule[2] == repr(list(model.rule)) != table.rule[2]
    instance = Instance.sample(model, n=9, alpha=2, rng=0)
    assert table.free_entropy[2] == pytest.approx(exact(instance, model).free_entropy)
    with pytest.raises(ValueError, match=r"rule = \[\(-inf, -1.0\), \(0.0, 1.0\)\]"):
        sweep("exact", output, kappas=1, sizes=9, alphas=2, rules=rules[:2], workers=1)
