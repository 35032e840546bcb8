"""A finite-size study: the columns, the thresholds and the figures."""

import io
import math
import re
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from symperceptron import Model, thresholds
from symperceptron.cli import main
from symperceptron.sweep import plot_sweep, success, success_threshold, sweep

SIZES = [100, 484, 1444]  # at which κ = 1.5 is its own effective margin


def synthetic(rng, seeds=40, sizes=SIZES, alphas=None):
    """Each seed has its own threshold, at 2 + 3/√N in the median, and succeeds above it."""
    alphas = np.arange(1.5, 3.01, 0.05) if alphas is None else alphas
    grid = pd.MultiIndex.from_product([sizes, range(seeds), alphas], names=["n", "seed", "alpha"])
    table = grid.to_frame(index=False).assign(method="amp", status="ok", kappa=1.5)
    own = np.repeat(rng.standard_normal(len(sizes) * seeds), len(alphas))
    table["m"] = (table.alpha * table.n).round()
    return table.assign(success=table.m / table.n > 2 + (3 + 2 * own) / np.sqrt(table.n))


@pytest.mark.long
def test_the_errors_cover_the_truth_as_often_as_they_claim(monkeypatch):
    monkeypatch.setattr(success, "_RESAMPLES", 60)
    rng, trials = np.random.default_rng(0), 100
    found = pd.concat(success_threshold(synthetic(rng)) for _ in range(trials))
    z = ((found.alpha - 2 - 3 / np.sqrt(found.n)) / found.error).abs()
    for rows in (found.n < math.inf, found.n == math.inf):
        for width in (1, 2):
            claimed = math.erf(width / math.sqrt(2))
            test = stats.binomtest((z[rows] < width).sum(), rows.sum(), claimed)
            assert test.pvalue > 1e-3, (width, test)


@pytest.mark.long
def test_the_manuals_study_finds_the_spinodal(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "book/sweeps.md").read_text(encoding="utf-8")
    study = page.partition("## A finite-size study")[2].replace("\\\n", "")
    command, script, printed = re.findall(r"```\w+\n(.*?)```", study, re.S)[:3]
    monkeypatch.chdir(tmp_path)
    assert main([*command.split()[1:], "--workers", "1"]) == 0
    with matplotlib.rc_context():
        exec(script, names := {})
    found, theory = names["found"], thresholds(Model(1.5))
    # A run that does not converge may end otherwise on another processor.
    shown = pd.read_csv(io.StringIO(printed), sep=r"\s+")
    assert found.to_numpy() == pytest.approx(shown.to_numpy(), abs=0.02)
    limit = found.iloc[-1]
    assert abs(limit.alpha - theory.spinodal) < 3 * limit.error
    assert 3 * limit.error < abs(limit.alpha - theory.first_order[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seeds": 9}, "add seeds"),
        ({"sizes": SIZES[:2]}, "add sizes"),
        ({"alphas": [2.4, 2.5, 3]}, "at n = 100, .* add smaller alphas"),
        ({"alphas": [1, 2, 2.2]}, "add larger alphas"),
        ({"alphas": [1, 4]}, "add alphas near 2.5"),
        ({"sizes": [100, 484, 1001]}, "effective margins of these sizes differ"),
    ],
)
def test_what_is_missing_is_named(change, message, monkeypatch):
    monkeypatch.setattr(success, "_RESAMPLES", 20)
    with pytest.raises(ValueError, match=message):
        success_threshold(synthetic(np.random.default_rng(0), **change))


def test_two_algorithms_or_models_are_not_mixed():
    table = synthetic(np.random.default_rng(0))
    for name, value in {"damping": 0.5, "kappa": 1}.items():
        with pytest.raises(ValueError, match=f"several values of {name}"):
            success_threshold(pd.concat([table, table.assign(**{name: value})]))


def test_rows_with_no_outcome_and_repeated_rows_change_nothing(tmp_path):
    table = synthetic(np.random.default_rng(0), sizes=[100])
    more = pd.concat([table.assign(seed=table.seed + 100, success=None), table[::-1], table])
    more.to_csv(tmp_path / "a.csv")
    found = success_threshold(pd.read_csv(tmp_path / "a.csv"), exponent=None)
    pd.testing.assert_frame_equal(found, success_threshold(table, exponent=None))


@pytest.mark.parametrize("units", ["n,seed,alpha,method,status,kappa,m,success", ",,,,,,,yes/no"])
def test_a_second_header_or_a_row_of_units_is_named(units):
    header, rows = synthetic(np.random.default_rng(0)).to_csv(index=False).split("\n", 1)
    table = pd.read_csv(io.StringIO(f"{header}\n{units}\n{rows}"))
    with pytest.raises(ValueError, match=r"text in .*success: remove any row of units"):
        success_threshold(table)
    with pytest.raises(ValueError, match="row of units"):
        plot_sweep(Figure().add_subplot(), table, y="success")


@pytest.mark.parametrize("y", ["success", "found_at", "overlap"])
def test_runs_are_drawn_where_the_theory_is_not_solved(y, caplog):
    model = {"method": "metropolis", "temperature": 0.01, "count": 3, "coupling": 0.5}
    table = synthetic(np.random.default_rng(0), sizes=[100], alphas=[1, 4])
    table = table.assign(**model, overlap=table.success * 1.0, found_at=5.0)
    points = plot_sweep(axes := Figure().add_subplot(), table, y=y)
    assert points["mean"].tolist() == ([5, 5] if y == "found_at" else [0, 1])
    assert list(axes.lines[0].get_ydata()) == points["mean"].tolist()
    assert axes.get_xlabel() and axes.get_ylabel()
    assert re.search("no theory is drawn: .*temperature", caplog.text)


def test_a_stored_row_without_success_is_no_failure(tmp_path):
    for path in Path(__file__).parents[1].glob("promises/0.2.0/sweeps/amp_lattice-finished.*"):
        shutil.copy(path, tmp_path)
    grid = {"kappas": 1, "sizes": 100, "alphas": 2, "seeds": range(7), "workers": 1}
    table = sweep("amp", tmp_path / "amp_lattice-finished.csv", **grid)
    assert table.success.isna().tolist() == [True] * 4 + [False] * 3
    (point,) = plot_sweep(Figure().add_subplot(), table, y="success").itertuples()
    assert (point.runs, point.mean) == (3, table.success[4:].mean())


@pytest.fixture(scope="module")
def annealed():
    grid = {"kappas": 1.5, "potentials": "linear", "sizes": 36, "alphas": [1, 3, 8], "workers": 1}
    return sweep("metropolis", anneal_from=0.6, sweeps=60, seeds=range(9), **grid)


def test_success_is_drawn_with_wilson_intervals_and_thresholds(annealed):
    axes = Figure().add_subplot()
    points = plot_sweep(axes, annealed, y="success")
    share = annealed.groupby("alpha").success.mean().to_numpy()
    centre, half = (9 * share + 0.5) / 10, np.sqrt(9 * share * (1 - share) + 0.25) / 10
    (bars,) = axes.containers[0][2]
    ends = np.array(bars.get_segments())[:, :, 1]
    assert ends == pytest.approx(np.c_[centre - half, centre + half])
    assert points["mean"].tolist() == share.tolist()
    (line,) = (line for line in axes.lines if line.get_label() == "spinodal")
    assert line.get_xdata()[0] == pytest.approx(thresholds(Model(1.5)).spinodal)


def test_runs_that_never_found_the_teacher_are_shown_and_count_in_the_median(annealed):
    axes = Figure().add_subplot()
    points = plot_sweep(axes, annealed, y="found_at")
    lost = annealed[~annealed.success]
    assert 0 < len(lost) == points.unfinished.sum() < len(annealed)
    times = np.sort(annealed.found_at.fillna(math.inf).to_numpy().reshape(3, 9))
    assert points["median"].tolist() == times[:, 4].tolist()
    (marks,) = (line for line in axes.lines if line.get_label() == "not found by then")
    assert marks.get_xydata().tolist() == [[alpha, 60] for alpha in lost.alpha]
    assert all(float(label.get_text()) >= 0 for label in axes.get_yticklabels())  # not 2 × 10¹
