CHEAP = {"sweeps": 100, "points": 3, "instances": 3}


def test_narrow_margins_when_cold_with_frozen_chains(rerun):
    settings = {"kappa": 0.4, "temperature": 0.05, "potential": "constant", "n": 200}
    result = rerun(
        "monte_carlo", **settings, **CHEAP, loop_kappa=0.4, loop_temperature=0.05, seed=1
    )
    assert {"frozen", "linear_learns"} <= {check["name"] for check in result.checks}
    last = result.data("settled").iloc[-1]
    assert (last.theory, last.teacher, last.settled) == (1, 1, False)
    assert last.random < 0.5
    assert len(result.data("hysteresis-loop")) == 12
    assert set(result.data("annealing").method) >= {"16 sweeps", "150 sweeps"}
    library = next(check for check in result.checks if check["name"] == "library")
    assert "$T = 0.05$" in library["text"]
    assert "constant potential" in library["text"]


def test_wide_margins_when_hot_with_no_first_order_transition(rerun):
    settings = {"kappa": 2, "temperature": 1, "n": 100, "loop_kappa": 2, "loop_temperature": 1}
    result = rerun("monte_carlo", **settings, **CHEAP, seed=4294967295)
    page = (result.directory / "monte_carlo.html").read_text("utf-8")
    assert "<p>At these parameters the theory has no first-order transition" in page
    assert set(result.data("hysteresis-theory").query("not stable").kind) == {"paramagnet"}
