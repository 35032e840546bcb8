from symperceptron import Model, thresholds
from symperceptron.simulation import effective_kappa


def test_rerun_where_the_jump_comes_before_the_onset(rerun):
    result = rerun("message_passing", kappa=0.3, n=400, points=3, instances=3, damping=0, seed=1)
    assert {"state_evolution", "recovery", "hard_phase"} <= {c["name"] for c in result.checks}
    lines = thresholds(Model(effective_kappa(0.3, n=400)))
    runs = result.data("phases-runs")
    assert runs.alpha.nunique() == 3 + 1 + 5  # the scan, the onset, and those near the spinodal
    assert runs.alpha.min() < lines.first_order[0] < lines.onset < lines.spinodal < runs.alpha.max()
    assert not runs.recovered[runs.alpha < lines.first_order[0]].any()
    assert set(result.data("threshold").n) == {100, 400}
    replicon = result.data("convergence-replicon")
    assert replicon.replicon.min() > -1e-6
    assert replicon.replicon[(replicon.alpha - lines.onset).abs().idxmin()] < 1e-4
    assert "that state is the paramagnet up to the onset, and then the <" in (
        result.directory / "message_passing.html"
    ).read_text("utf-8")


def test_the_widest_margin_with_the_most_damping_and_the_fewest_iterations(rerun):
    settings = {"kappa": 2, "n": 2002, "iterations": 20, "damping": 0.9}  # past the plain code's N
    result = rerun("message_passing", **settings, points=3, instances=3, seed=4294967295)
    runs = result.data("phases-runs")
    assert not runs.converged[runs.alpha > runs.alpha.min()].any()
    assert "library" in {check["name"] for check in result.checks}
