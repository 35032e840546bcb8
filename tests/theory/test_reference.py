"""Values from two independent solvers, which agree with each other to about seven digits."""

import json
from pathlib import Path

import pytest

from symperceptron import Model, states, thresholds


def cases(name):
    rows = json.loads((Path(__file__).parent / "reference" / name).read_text())
    keys = ("theory", "potential", "kappa", "temperature", "alpha")
    return [pytest.param(row, id="-".join(str(row[k]) for k in keys if k in row)) for row in rows]


def model_of(row):
    return Model(kappa=row["kappa"], temperature=row["temperature"], potential=row["potential"])


@pytest.mark.parametrize("row", cases("thresholds.json"))
def test_thresholds(row):
    found = thresholds(model_of(row), theory=row["theory"])
    for key in ("onset", "continuous", "first_order", "folds", "spinodal"):
        expected = None if row[key] is None else pytest.approx(row[key], rel=1e-6)
        assert getattr(found, key) == expected, key


@pytest.mark.parametrize("row", cases("states.json"))
def test_states(row):
    *found, teacher = states(model_of(row), row["alpha"], theory=row["theory"])
    assert teacher.kind == "teacher"
    for state, expected in zip(found, row["states"], strict=True):
        assert {key: getattr(state, key) for key in expected} == pytest.approx(expected, abs=1e-6)
