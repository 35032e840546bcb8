"""Copies in the commands and in sweeps."""

import json
import math

import pandas as pd
import pytest

from symperceptron.cli import main
from symperceptron.sweep import sweep

MODEL = ["--kappa", "1", "--temperature", "1"]
COPIES = [*MODEL, "--count", "3", "--coupling", "0.4"]


def test_thresholds_and_states(capsys):
    main(["thresholds", *COPIES, "--json"])
    assert json.loads(capsys.readouterr().out)["onset"] == pytest.approx(0.9792429)
    main(["states", *COPIES, "--alpha", "1.3"])
    assert "0.738345" in capsys.readouterr().out
    main(["states", *MODEL, "--alpha", "1.3"])
    assert "q1" not in capsys.readouterr().out


def test_a_sweep_of_thresholds_records_why_there_is_no_onset(tmp_path):
    grid = ["--kappas", "1", "--temperatures", "0.5", "--counts", "3", "--couplings", "0.01", "0.8"]
    main(["sweep", "thresholds", *grid, "--workers", "1", "--quiet", "-o", f"{tmp_path}/t.csv"])
    table = pd.read_csv(tmp_path / "t.csv")
    assert table[table.coupling == 0.01].threshold.iloc[0] == "onset"
    assert (table.status == "ok").all()
    assert table.obstacle.isna().tolist() == (table.coupling == 0.01).tolist()
    locking = table[table.coupling == 0.8].iloc[0]
    assert (locking.threshold, locking.alpha, locking.obstacle) == ("onset", math.inf, "locking")
    assert locking.obstacle_alpha == pytest.approx(0.569, abs=1e-3)


def test_copies_that_turn_glassy_have_states_and_an_equilibrium_that_is_not_known(capsys):
    main(
        ["thresholds", "--kappa", "1", "--temperature", "0.2", "--count", "3", "--coupling", "0.2"]
    )
    assert capsys.readouterr().out.split()[-4:-1] == ["obstacle", "glass", "obstacle_alpha"]
    grid = {"kappas": 1, "temperatures": 0.2, "counts": 3, "couplings": 0.2, "workers": 1}
    table = sweep("states", alphas=[0.1, 2], **grid)
    assert (table.status == "ok").all()
    assert table.equilibrium.isna().tolist() == (table.alpha == 2).tolist()


def test_the_glass_of_copies(capsys):
    model = "--kappa 0.5 --temperature 0.8 --potential linear --count 5 --coupling 0.3"
    main(["glass", *model.split(), "--json"])
    assert json.loads(capsys.readouterr().out)[0]["alpha"] == pytest.approx(2.10292, abs=5e-5)
    grid = {"kappas": 0.5, "temperatures": 0.8, "potentials": "linear", "workers": 1}
    row = sweep("glass", counts=5, couplings=0.3, **grid).iloc[0]
    assert (row["count"], row.alpha) == (5, pytest.approx(2.10292, abs=5e-5))


def test_sweeps_of_simulations(tmp_path):
    grid = {"kappas": 1, "temperatures": 1, "sizes": 7, "alphas": 1, "counts": 2, "workers": 1}
    summed = sweep("exact", tmp_path / "e.csv", couplings=[0.5, 1], **grid)
    sampled = sweep("metropolis", tmp_path / "m.csv", couplings=[0.5, 1], sweeps=40_000, **grid)
    assert sampled.mean_q1.tolist() == pytest.approx(summed.q1.tolist(), abs=0.03)
    with pytest.raises(ValueError, match="both count and coupling"):
        sweep("exact", tmp_path / "half.csv", **grid)
