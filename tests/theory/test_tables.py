import numpy as np
import pytest
from matplotlib.path import Path

from symperceptron import Model, equilibrium, states, thresholds
from symperceptron.theory import (
    alpha_cut,
    branch,
    glass_branch,
    landscape,
    phase_diagram,
    sequence_map,
    special_points,
)

pytestmark = pytest.mark.filterwarnings("error")


def heated(kappa, potential, *temperatures):
    return [Model(kappa, temperature=T, potential=potential) for T in temperatures]


@pytest.mark.slow
def test_special_points_at_zero_temperature_need_only_the_ends_of_the_range():
    path = [Model(0.02), Model(5)]
    quenched = special_points(path)
    assert list(quenched.kind) == ["onset_end", "critical_end", "critical_end"]
    assert quenched.kappa[0] == pytest.approx(0.874005, abs=1e-6)
    assert quenched.kappa[1] < 1.06 < quenched.kappa[2]

    annealed = special_points([Model(0.02), Model(1.3), Model(5)], theory="annealed")
    expected = [0.75221, 0.92992, 0.982225, 1.598624, 2.11790]
    assert list(annealed.kappa) == pytest.approx(expected, abs=6e-6)
    assert list(annealed.in_equilibrium) == [False, False, True, True, False]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kappa", "theory", "expected"),
    [
        (1.5, "rs", [("critical_end", "0.19791", "3.0103")]),
        (1.5, "annealed", [("critical_end", "0.26572", "3.8758")]),
        (
            1.0,
            "rs",
            [
                ("triple", "0.135", "1.382"),
                ("critical_end", "0.20044", "1.6240"),
                ("critical_end", "0.2816", "1.6516"),
            ],
        ),
    ],
)
def test_special_points_of_the_linear_potential_to_the_digits_known(kappa, theory, expected):
    found = special_points(heated(kappa, "linear", 0.1, 0.4), theory=theory)
    for row, (kind, *digits) in zip(found.itertuples(), expected, strict=True):
        assert row.kind == kind
        for value, text in zip((row.temperature, row.alpha), digits, strict=True):
            assert f"{value:.{len(text) - 2}f}" == text


def warm(temperature):
    """Around T = 0.667 its three special points lie within 4e-4 of each other."""
    return Model(2.5, temperature=temperature, potential="linear")


def test_the_end_of_the_onset_line_is_not_lost_beside_a_critical_point():
    found = special_points([warm(0.6), warm(0.7)], theory="annealed")
    assert found.kind.tolist() == ["tricritical", "onset_end", "critical_end"]
    there = thresholds(warm(found.temperature[1]), theory="annealed")
    assert there.first_order[0] == pytest.approx(there.onset, rel=2e-8)


def test_a_fold_just_below_the_onset_does_not_attract_the_jump():
    below, here, above = (
        thresholds(warm(T), theory="annealed") for T in (0.66696, 0.66697, 0.66698)
    )
    assert 0 < 1 - here.folds[1] / here.onset < 1e-6
    between = (below.first_order[0] + above.first_order[0]) / 2
    assert here.first_order[0] == pytest.approx(between, rel=1e-8)


def test_a_critical_point_is_found_although_its_loop_is_too_shallow_to_see():
    path = heated(1.1238283491612304, "constant", 20, 40)
    (point,) = special_points(path, theory="annealed").itertuples()
    assert (point.kind, round(point.temperature, 2)) == ("critical_end", 28.14)


@pytest.mark.parametrize(
    ("kappa", "expected"), [(1.0, [1.1107253, 1.1866459]), (1.5, [1.8823198, 2.1017496])]
)
def test_zero_entropy(kappa, expected):
    lines = phase_diagram(heated(kappa, "constant", 0, 0.1, 0.2))
    zero = lines[lines.kind == "zero_entropy"].set_index("temperature").alpha
    assert list(zero[[0.1, 0.2]]) == pytest.approx(expected, rel=1e-6)
    assert zero[0] == pytest.approx(thresholds(Model(kappa)).first_order[0])


def test_at_zero_temperature_the_entropy_vanishes_at_the_jump_even_right_past_the_onset():
    alphas = phase_diagram([Model(0.8742)]).groupby("kind").alpha.min()
    assert alphas["zero_entropy"] == pytest.approx(alphas["first_order"], rel=1e-6)


@pytest.mark.slow
def test_a_first_order_line_and_its_folds_end_on_the_critical_point():
    lines = phase_diagram(heated(1.5, "linear", 0.15, 0.25))
    ends = lines[lines.special == "critical_end"]
    assert sorted(ends.kind) == ["first_order", "fold", "fold", "spinodal"]
    assert ends.temperature.nunique() == 1
    assert lines[lines.kind != "onset"].temperature.max() == ends.temperature.max()
    assert not lines.isna().any().any()


def test_the_branch_passes_through_every_fold_and_jump():
    model = Model(1.0, temperature=0.2, potential="linear")
    table, found = branch(model), thresholds(model)
    for alpha in (found.onset, *found.folds, *found.first_order):
        assert np.abs(table.alpha / alpha - 1).min() < 1e-9
    for _, piece in table[table.equilibrium].groupby("piece"):
        row = piece.iloc[1]
        assert equilibrium(model, row.alpha).R == pytest.approx(row.R, abs=1e-6)


@pytest.mark.parametrize("alpha_max", [1e-3, 1.0, 1e12])
@pytest.mark.parametrize("model", [Model(0.3), *heated(1.5, "linear", 0.05, 0.5)])
def test_the_equilibrium_covers_the_range_of_a_branch_once(model, alpha_max):
    table = branch(model, alpha_max=alpha_max, points=10)
    spans = table[table.equilibrium].groupby("piece").alpha.agg(np.ptp)
    assert spans.sum() == pytest.approx(alpha_max)


@pytest.mark.parametrize("theory", ["rs", "annealed"])
def test_the_landscape_peaks_at_the_stable_states(theory):
    model = Model(1.0)
    table = landscape(model, 1.25, theory=theory, points=1000)
    inner = table[(table.free_entropy.diff() > 0) & (table.free_entropy.diff(-1) > 0)]
    (state,) = [s for s in states(model, 1.25, theory=theory) if s.stable and 0 < s.R < 1]
    assert list(inner.R) == pytest.approx([state.R], abs=2e-3)


def test_the_cold_glass_resists_the_teacher_for_a_while():
    glass = glass_branch(Model(1.0, temperature=0.03), points=150)
    assert glass[glass.signal_margin > 0].alpha.min() == pytest.approx(2.9, abs=0.1)
    assert not glass.stable.any()
    with pytest.raises(ValueError, match="temperature must be positive"):
        glass_branch(Model(1.0))


@pytest.mark.slow
def test_the_map_finds_a_wedge_that_its_grid_misses():
    found = sequence_map(kappas=[0.97, 1.1], temperatures=[0.1, 0.35], potential="linear", depth=1)
    wedge = found.regions[found.regions.sequence == "onset, jump, jump"]
    polygons = [Path(p[["kappa", "temperature"]]) for _, p in wedge.groupby("polygon")]
    inside = [
        any(p.contains_point((1.001, T)) for p in polygons) for T in (0.13, 0.14, 0.198, 0.203)
    ]
    assert inside == [False, True, True, False]


@pytest.mark.parametrize(
    "call",
    [
        lambda: phase_diagram([]),
        lambda: phase_diagram(Model(1)),
        lambda: special_points([*heated(1, "linear", 1), *heated(1, "constant", 2)]),
        lambda: branch(Model(1), alpha_max=0),
        lambda: landscape(Model(1), 1.0, points=1),
        lambda: sequence_map(kappas=[1], temperatures=[0.1, 1]),
        lambda: sequence_map(kappas=[1, 2], temperatures=[0, 1]),
    ],
)
def test_bad_requests_are_refused(call):
    with pytest.raises(ValueError, match="must"):
        call()


@pytest.mark.parametrize("temperatures", [(0, 0.05, 0.1), (0.1, 0.05, 0)])
def test_the_lines_of_a_melting_teacher_reach_zero_temperature(temperatures):
    lines = phase_diagram(heated(1.2, "linear", *temperatures))
    cold, zero = (lines[lines.temperature == T].groupby("kind").alpha.max() for T in (1e-4, 0))
    assert cold.to_dict() == pytest.approx(zero.to_dict(), rel=5e-3)
    lines = lines[~lines.kind.str.contains("entropy") & (lines.temperature > 0)]
    assert (lines.groupby("line").temperature.agg(["min", "max"]) == [1e-4, 0.1]).all(axis=None)
    assert lines[~lines.stable_below].alpha.min() < 0.01  # where the melted teacher is born


@pytest.mark.slow
def test_a_special_point_between_zero_and_the_next_temperature_is_found():
    (point,) = special_points(heated(1.5, "linear", 0, 0.3)).itertuples()
    assert (point.kind, round(point.temperature, 5)) == ("critical_end", 0.19791)


def test_a_special_point_just_above_zero_temperature_is_found():
    path = heated(0.02, "linear", 0, 0.01)
    assert [thresholds(model).continuous for model in path] == [True, False]
    (point,) = special_points(path).itertuples()
    beside = heated(0.02, "linear", 0.98 * point.temperature, 1.02 * point.temperature)
    assert (point.kind, [thresholds(m).continuous for m in beside]) == (
        "tricritical",
        [True, False],
    )


def test_a_count_must_be_whole():
    assert branch(Model(1), points=8.0).equals(branch(Model(1), points=8))
    with pytest.raises(
        ValueError, match=r"points must be a whole number from 5 to 100000, got 5\.7"
    ):
        branch(Model(1), points=5.7)


def test_negative_entropy_that_ends_below_the_first_temperature_is_found():
    lines = phase_diagram(heated(1.2, "linear", 0, 0.1))
    zero = lines[lines.kind == "zero_entropy"]
    assert zero[zero.temperature > 0].line.nunique() == 1
    assert zero.temperature.min() == 0 and 0.02 < zero.temperature.max() < 0.1


def test_a_stable_state_of_negative_entropy_is_not_valid():
    poor, teacher = (state for state in states(Model(0.5, temperature=0.1), 2) if state.stable)
    assert poor.entropy == pytest.approx(-0.64, abs=0.01)
    assert (poor.valid, teacher.valid) == (False, True)
    assert "valid=False" in repr(poor)
    assert equilibrium(Model(1, temperature=0.7, noise=0.13), 1e12).valid  # an entropy of 0


def test_every_table_of_states_ends_with_their_validity():
    model = Model(1, temperature=0.1)
    alphas = np.linspace(0, 12, 50)
    for table in (branch(model), alpha_cut(model, alphas), glass_branch(model, points=10)):
        assert (table.columns[-1], table.valid.dtype) == ("valid", bool)
        assert table.valid.equals((table.entropy > -1e-6) & ~(table.replicon < -1e-6))
        assert not table.valid.all()


def test_lines_and_special_points_are_as_valid_as_their_states():
    lines = phase_diagram([Model(0.5), Model(0.55)]).groupby("kind").valid
    assert lines.all()["first_order"] and not lines.any()["onset"]  # past the zero of the entropy
    assert special_points([Model(0.8), Model(1.06)]).valid.tolist() == [True, False]
