"""The chapter, rerun at both ends of its ranges."""

import pytest


@pytest.mark.parametrize(
    ("kappa", "temperature", "planted", "condenses"),
    [(0.3, 0.5, 0.25, False), (2, 0.01, 0.18, True)],
)
def test_glass(rerun, kappa, temperature, planted, condenses):
    result = rerun(
        "glass",
        kappas=[kappa],
        points=3,
        kappa=kappa,
        temperature=temperature,
        planted_temperature=planted,
        annealing_kappa=kappa,
        n=500,
        sweeps=1000,
        instances=4,
    )
    m = result.data("complexity").m
    assert m.min() < 1 if condenses else m.isna().all()
    annealing = result.data("annealing")
    assert set(annealing.method) == {"message passing", "62 sweeps", "250 sweeps", "1000 sweeps"}
    shares = annealing.groupby("method").success.mean()
    assert shares["1000 sweeps"] > shares["62 sweeps"]
    assert set(result.data("relaxation").n) == {17, 65, 324}
    assert list(result.data("plateau").n) == [257, 324, 484]
    assert result.data("cooling").one_minus_q1.between(0, 0.01).all()
