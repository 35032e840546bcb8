"""The chapter, rerun at both ends of its ranges."""

import pytest

from symperceptron import Model, thresholds

SHORT = {"n": 255, "runs": 12, "sweeps": 300}


def test_many_copies_and_a_narrow_margin(rerun):
    result = rerun("copies", kappa=0.5, count=7, counts=[7, 12], seed=2**32 - 1, **SHORT)
    onsets = result.data("thresholds-coupling").onset
    assert onsets[0] == pytest.approx(thresholds(Model(0.5, temperature=1)).onset)
    assert thresholds(Model(0.5)).onset < onsets[1] < onsets[0]
    assert onsets[2:].isna().all()  # stronger couplings turn glassy or lock
    # The thresholds of annealing here and below are from a separate solver.
    assert result.data("answer-count").alpha[1:].tolist() == pytest.approx([2.061] * 2, abs=2e-3)


def test_two_warm_copies_and_a_wide_margin(rerun):
    result = rerun("copies", kappa=2, temperature=2, count=2, counts=[2], starts=[0.6], **SHORT)
    assert result.data("thresholds-coupling").onset.is_monotonic_decreasing
    assert result.data("answer-count").alpha.tolist() == pytest.approx([2.686, 2.164], abs=2e-3)
