"""Each theory chapter, rerun away from its defaults, also where a transition does not exist."""

import pytest

from symperceptron import Model, thresholds


def test_model(rerun):
    result = rerun("model", kappa=5, kappas=[0.02], seed=3)
    assert result.data("potentials").field.max() == pytest.approx(12.5)
    assert list(result.data("generalization").columns) == ["R", "kappa_0.02"]


def test_annealed_with_no_jump(rerun):
    result = rerun(
        "annealed", kappa=1.6, temperature=2, potential="linear", kappa_min=1.5, points=4
    )
    assert set(result.data("diagram-lines").query("kappa < 1.8").kind) == {"onset"}
    assert "teacher" not in set(result.data("overlap").kind)


def test_annealed_in_a_corner(rerun):
    result = rerun("annealed", kappa=5, temperature=100, kappa_min=0.02, kappa_max=5, points=5)
    assert result.data("diagram-lines").kappa.agg(["min", "max"]).tolist() == [0.02, 5]


@pytest.mark.parametrize(("kappa", "temperature"), [(0.3, 0), (2.5, 1.5)])
def test_replica(rerun, kappa, temperature):
    result = rerun("replica", kappa=kappa, temperature=temperature, potential="linear", points=4)
    model = Model(kappa, temperature=temperature, potential="linear")
    correlated = result.data("branch-branch").query("kind == 'correlated'")
    assert correlated.alpha.iloc[0] == pytest.approx(thresholds(model).onset)


def test_bayes_optimal_where_the_jump_comes_first(rerun):
    result = rerun("bayes_optimal", kappa=0.05, kappa_min=0.02, kappa_max=0.5, points=5)
    assert set(result.data("learning").query("equilibrium").kind) == {"paramagnet", "teacher"}


def test_constant_potential_when_hot(rerun):
    result = rerun(
        "constant_potential",
        kappas=[3],
        temperature_min=2,
        temperature_max=100,
        points=3,
        kappa=0.1,
        temperatures=[0, 50],
    )
    assert result.data("diagrams").temperature.max() == 100
    assert set(result.data("cuts").temperature) == {0, 50}


def test_linear_potential_with_no_first_order_line(rerun):
    result = rerun(
        "linear_potential",
        kappas=[3],
        temperature_min=1,
        temperature_max=2,
        points=3,
        kappa=3,
        temperatures=[1.5],
    )
    assert set(result.data("diagrams").kind) == {"onset"}


def test_stability(rerun):
    result = rerun(
        "stability",
        kappa=2.5,
        temperature_max=0.1,
        points=3,
        temperatures=[5],
        scan_kappas=2,
        scan_temperatures=2,
    )
    assert len(result.data("scan")) == 8
    assert set(result.data("glass").temperature) == {5}


def test_atlas_on_a_patch_with_no_border(rerun):
    result = rerun(
        "atlas",
        kappas=[0.1],
        temperatures=[3],
        heated_kappas=[0.1],
        kappa_min=0.1,
        kappa_max=0.2,
        temperature_min=2,
        temperature_max=3,
        depth=0,
    )
    assert set(result.data("maps-linear_regions").sequence) == {"jump"}
    assert result.data("rs_constant").onset[0] == pytest.approx(
        thresholds(Model(0.1, temperature=3)).onset
    )


def test_your_potential(rerun):
    result = rerun(
        "your_potential", width=1e-3, widths=[5], kappa=0.4, temperature=2, points=3, seed=7
    )
    assert set(result.data("diagram-lines").kappa) == {0.4}
