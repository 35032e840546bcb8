import io
import re
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from symperceptron import Copies, Model, Potential, equilibrium, states, thresholds
from symperceptron.cli import main
from symperceptron.simulation import effective_kappa
from symperceptron.sweep import plot_sweep, sweep
from symperceptron.sweep.margins import moved_margins

SMALL = {"kappas": 1.2, "sizes": 11, "alphas": [0.5, 2], "seeds": range(3), "workers": 1}


@pytest.fixture
def axes():
    return Figure().add_subplot()


def jump_drawn(axes):
    (line,) = (line for line in axes.lines if line.get_label() == "jump")
    return np.asarray(line.get_xdata())[0]


def test_states_are_the_librarys_and_one_is_the_equilibrium(tmp_path):
    line = "sweep states --kappas 1.5 --temperatures 0.2 --alphas 0:2.5:0.5 --theories rs annealed"
    assert main([*line.split(), "--workers", "1", "-o", str(tmp_path / "states.csv")]) == 0
    table, model = pd.read_csv(tmp_path / "states.csv"), Model(1.5, temperature=0.2)
    assert table.groupby(["theory", "alpha"]).ngroups == 12
    assert set(table.valid) == {True, False}
    for (theory, alpha), rows in table.groupby(["theory", "alpha"]):
        assert rows.R.tolist() == pytest.approx([s.R for s in states(model, alpha, theory=theory)])
        assert rows.valid.tolist() == [s.valid for s in states(model, alpha, theory=theory)]
        winner = equilibrium(model, alpha, theory=theory)
        assert rows[rows.equilibrium].R.tolist() == pytest.approx([winner.R])


def test_the_wide_table_has_every_threshold_in_a_row_a_model(tmp_path):
    grid = {"kappas": 1, "temperatures": [0, 0.3], "potentials": ["constant", "linear"]}
    sweep("thresholds", tmp_path / "long.csv", workers=1, **grid)
    long = (tmp_path / "long.csv").read_bytes()
    sweep("thresholds", tmp_path / "long.csv", wide=tmp_path / "wide.csv", workers=1, **grid)
    assert (tmp_path / "long.csv").read_bytes() == long
    wide = pd.read_csv(tmp_path / "wide.csv").set_index(["temperature", "potential"])
    found = thresholds(Model(1, temperature=0.3))
    row = wide.loc[0.3, "constant"]
    assert len(wide) == 4
    assert row[["fold", "fold_2", "fold_3"]].tolist() == pytest.approx(found.folds)
    assert (row.onset, row.first_order) == pytest.approx((found.onset, *found.first_order))
    assert wide.loc[0.3, "linear"][["first_order", "spinodal", "fold"]].isna().all()


@pytest.mark.parametrize(
    ("method", "wide", "message"),
    [
        ("thresholds", "mine.csv", "mine.csv was not written by this sweep"),
        ("thresholds", "long.csv", "a file of its own"),
        ("thresholds", "long.csv.sqlite", "a file of its own"),
        ("thresholds", "lost/wide.csv", "no folder"),
        ("glass", "wide.csv", "not of glass"),
    ],
)
def test_the_wide_table_overwrites_nothing_of_anothers(tmp_path, method, wide, message):
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(ValueError, match=message):
        sweep(method, tmp_path / "long.csv", wide=tmp_path / wide, kappas=1, temperatures=1)
    assert (tmp_path / "mine.csv").read_text() == "mine"
    assert not (tmp_path / "long.csv").exists()


def test_a_moved_margin_is_told_with_a_size_that_fits(tmp_path, caplog):
    grid = {"kappas": 1.2, "alphas": 0.1, "iterations": 1, "effective_kappa": True, "workers": 1}
    sweep("amp", tmp_path / "a.csv", sizes=[501, 506], **grid)
    assert caplog.messages == [
        "note: at N = 501, kappa = 1.2 is simulated as 1.1616 (-3.20%); "
        "N = 506 gives 1.2003 (+0.02%)"
    ]


def test_the_size_that_is_named_is_near_and_fits_better():
    rng, named = np.random.default_rng(0), 0
    for kappa, n in zip(rng.uniform(0.3, 2.5, 300), rng.geometric(0.002, 300) + 7, strict=True):
        method = "exact" if n < 33 else "amp"
        task = {"method": method, "effective_kappa": True, "kappa": kappa, "student_kappa": None}
        task |= {"rule": "symmetric"}
        for size in map(int, re.findall(r"; N = (\d+)", "".join(moved_margins([task | {"n": n}])))):
            named += 1
            before, after = (abs(effective_kappa(kappa, n=x) / kappa - 1) for x in (n, size))
            assert after < min(before, 1 / size)
            assert abs(size**0.5 - n**0.5) < 1 / kappa + 0.5
            assert method == "amp" or size < n
    assert named > 200


@pytest.mark.parametrize("moved", [False, True])
def test_the_theory_is_drawn_at_the_margin_that_gave_the_labels(tmp_path, axes, moved):
    table = sweep("exact", tmp_path / "a.csv", effective_kappa=moved, **SMALL)
    points = plot_sweep(axes, pd.read_csv(tmp_path / "a.csv"))
    kappa = effective_kappa(1.2, n=11)
    assert jump_drawn(axes) == pytest.approx(thresholds(Model(kappa)).first_order[0])
    warning = "" if moved else "\nbut simulated at κ = 1.2"
    assert axes.get_title(mpl.rcParams["axes.titlelocation"]) == f"κ = {kappa:.4g}" + warning
    assert set(points.simulated_kappa) == {kappa if moved else 1.2}
    expected = table.groupby("m").overlap.agg(["mean", "sem"])
    marks, _, (bars,) = axes.containers[0]
    assert marks.get_xydata() == pytest.approx(np.c_[expected.index / 11, expected["mean"]])
    heights = [np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()]
    assert heights == pytest.approx(expected["sem"].tolist())
    assert points.runs.tolist() == [3, 3]


def test_the_energy_of_a_sweep_is_that_of_the_theory_that_is_drawn(tmp_path, axes):
    grid = {"kappas": 1, "temperatures": 0.5, "potentials": "linear", "sizes": 100, "alphas": 1}
    table = sweep("metropolis", tmp_path / "a.csv", seeds=range(100), workers=1, **grid)
    (point,) = plot_sweep(axes, table, y="mean_energy").itertuples()
    assert point.kappa == point.simulated_kappa == pytest.approx(1.1)
    right, wrong = (
        equilibrium(Model(kappa, temperature=0.5, potential="linear"), 1).energy
        for kappa in (1.1, 1)
    )
    assert abs(point.mean - right) < 3 * point.sem < abs(point.mean - wrong)


def test_each_simulated_model_has_a_panel_and_each_start_a_marker(tmp_path, axes):
    grid = SMALL | {"sizes": [11, 15], "temperatures": 0.5, "starts": ["random", "teacher"]}
    plot_sweep(axes, sweep("metropolis", tmp_path / "a.csv", sweeps=4, **grid), y="mean_overlap")
    for panel, n in zip(axes.figure.axes, (15, 11), strict=True):  # by growing margin
        model = Model(effective_kappa(1.2, n=n), temperature=0.5)
        assert jump_drawn(panel) == pytest.approx(thresholds(model).first_order[0])
        assert [series.get_label().split()[-1] for series in panel.containers] == grid["starts"]


def test_a_potential_of_ones_own_and_copies_come_back_from_the_csv(tmp_path, axes):
    stairs = Potential(distances=[0, 1], costs=[1, 2])
    grid = SMALL | {"sizes": 7, "alphas": 4, "temperatures": 0.5, "seeds": 0}
    sweep("exact", tmp_path / "a.csv", potentials=stairs, **grid)
    sweep("exact", tmp_path / "b.csv", counts=2, couplings=0.2, **grid)
    kappa = effective_kappa(1.2, n=7)
    copies = Copies(Model(kappa, temperature=0.5), count=2, coupling=0.2)
    for name, model in {"a": Model(kappa, temperature=0.5, potential=stairs), "b": copies}.items():
        axes.clear()
        plot_sweep(axes, pd.read_csv(tmp_path / f"{name}.csv"))
        assert jump_drawn(axes) == pytest.approx(thresholds(model).first_order[0])


def test_intervals_come_back_from_the_csv_at_their_effective_ends(tmp_path, axes):
    grid = SMALL | {"kappas": None, "rules": [[(-1, 2)]], "sizes": 16, "effective_kappa": False}
    sweep("exact", tmp_path / "a.csv", **grid | {"alphas": 4})
    plot_sweep(axes, pd.read_csv(tmp_path / "a.csv"))
    assert jump_drawn(axes) == pytest.approx(thresholds(Model(rule=[(-1.25, 2.25)])).first_order[0])
    title = axes.get_title(mpl.rcParams["axes.titlelocation"])
    assert title == "[(-1.25, 2.25)]\nbut simulated at [(-1.0, 2.0)]"


def test_both_tables_say_up_to_where_the_theory_is_valid(tmp_path):
    grid = {"kappas": 1.5, "temperatures": 0.5, "student_kappas": [None, 1.3], "workers": 1}
    long = sweep("thresholds", tmp_path / "long.csv", wide=tmp_path / "wide.csv", **grid)
    expected = [np.inf, thresholds(Model(1.5, temperature=0.5, student_kappa=1.3)).valid_up_to]
    assert long.valid_up_to.unique().tolist() == expected
    assert pd.read_csv(tmp_path / "wide.csv").valid_up_to.tolist() == pytest.approx(expected)


def test_a_sweep_of_the_first_release_is_drawn(axes):
    table = pd.read_csv(Path(__file__).parents[1] / "promises/0.1.0/sweeps/amp-interrupted.csv")
    assert plot_sweep(axes, table).runs.sum() == (table.status == "ok").sum() < len(table)


def drawn(table, **options):
    """The points, and the pixels of the figure."""
    figure = Figure(figsize=(5, 3), dpi=50)
    points, pixels = plot_sweep(figure.add_subplot(), table, **options), io.BytesIO()
    figure.savefig(pixels, format="raw")
    return points, figure, pixels.getvalue()


@pytest.fixture(scope="module")
def cut_short(tmp_path_factory):
    grid = {"kappas": 1.5, "sizes": [36, 49], "alphas": [2, 6], "seeds": range(4), "iterations": 12}
    output = tmp_path_factory.mktemp("amp") / "a.csv"
    return sweep("amp", output, starts=["spectral", "random"], workers=1, **grid)


def test_runs_that_did_not_converge_are_marked_and_counted(cut_short):
    points, figure, _ = drawn(cut_short)
    failed = cut_short[~cut_short.converged]
    assert 0 < len(failed) < len(cut_short) == points.runs.sum()
    counts = points.query("unconverged > 0").set_index(["n", "alpha", "start"]).unconverged
    assert counts.to_dict() == failed.groupby(["n", "alpha", "start"]).size().to_dict()
    for panel, (_, runs) in zip(figure.axes, failed.groupby("simulated_kappa"), strict=True):
        (marks,) = (line for line in panel.lines if line.get_label() == "not converged")
        assert sorted(marks.get_xydata().tolist()) == sorted(
            runs[["alpha", "overlap"]].to_numpy().tolist()
        )


def test_the_figure_is_the_same_in_any_order_of_rows_and_with_any_types(cut_short):
    points, _, pixels = drawn(cut_short)
    shuffled = cut_short.sample(frac=1, random_state=0)
    for table in (cut_short[::-1], shuffled.convert_dtypes(), pd.concat([shuffled, cut_short])):
        again, _, same = drawn(table)
        assert again["sem"].tolist() == points["sem"].tolist()
        assert same == pixels


def test_runs_of_other_code_or_other_costs_are_not_averaged_together(tmp_path, axes):
    table = sweep("exact", tmp_path / "a.csv", **SMALL)
    later = table.assign(seed=table.seed + 3)
    for change, runs in [
        ({"library": "0.2.0+r1"}, [6] * 2),
        ({"library": table.library[0] + "0"}, [3] * 4),
        ({"effective_kappa": False}, [3] * 4),
    ]:
        assert plot_sweep(axes, pd.concat([table, later.assign(**change)])).runs.tolist() == runs


def test_the_legend_has_words_for_a_switch_and_every_digit_of_a_count(cut_short, axes):
    runs = cut_short.query("n == 36 and start == 'random'")
    changes = [{"effective_kappa": False, "iterations": 10001}, {"iterations": 10002}]
    plot_sweep(axes, pd.concat(runs.assign(**change) for change in changes))
    assert [series.get_label() for series in axes.containers] == [
        "without the effective κ, iterations = 10001",
        "with the effective κ, iterations = 10002",
    ]


def test_what_cannot_be_drawn_is_named(tmp_path, axes):
    table = sweep("exact", tmp_path / "a.csv", **SMALL)
    with pytest.raises(ValueError, match=r"y must be one of overlap, .* got 'R'"):
        plot_sweep(axes, table, y="R")
    with pytest.raises(ValueError, match="unknown method 'Exact'"):
        plot_sweep(axes, table.assign(method="Exact"))
    with pytest.raises(ValueError, match="no finished task"):
        plot_sweep(axes, table.assign(status="failed"))
    with pytest.raises(ValueError, match="a sweep of a simulation"):
        plot_sweep(axes, sweep("thresholds", tmp_path / "b.csv", kappas=1, workers=1))
