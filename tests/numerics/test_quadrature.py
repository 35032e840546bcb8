import numpy as np
import pytest
from scipy.special import ndtr

from symperceptron.numerics import gaussian
from symperceptron.numerics.quadrature import Step, graded_rule, midpoint_rule

WIDTHS = np.geomspace(1e-12, 3, 14)


@pytest.mark.parametrize("options", [{}, {"confined": True}, {"spacing": 0.3 * WIDTHS.clip(0, 1)}])
@pytest.mark.parametrize("centre", [0, 0.3, 5])
def test_a_bump_of_any_width(centre, options):
    steps = [Step(0 * WIDTHS, WIDTHS)]
    row, node, _ = rule = graded_rule(np.full(14, centre), steps, between=(0, 9), **options)
    bumps = (gaussian.density((node + shift) / WIDTHS[row]) for shift in (0, 2 * centre))
    spread = np.hypot(1, WIDTHS)
    exact = WIDTHS * gaussian.density(centre / spread) / spread
    assert rule.mean(sum(bumps)) == pytest.approx(exact, rel=1e-9, abs=0)


def test_a_probe_finds_a_step_at_an_unknown_place():
    widths = np.geomspace(1e-3, 1, 4)

    def step(rule):
        return ndtr((rule.node - 0.77) / widths[rule.row])[None]

    rule = graded_rule(0 * widths, [], probe=step)
    assert rule.mean(step(rule)[0]) == pytest.approx(ndtr(-0.77 / np.hypot(1, widths)), rel=1e-9)


def test_the_midpoint_rule_reaches_the_rare_fields():
    mean, variance = np.array([1e-6, 1, 30, 200, 3e9]), np.array([1e-6, 0.5, 5, 40, 1e18])
    rule, x = midpoint_rule(mean, variance)
    exact = np.exp(-4 * mean[:4] + 8 * variance[:4])
    tame = mean[:4] > 4 * variance[:4]
    assert rule.mean(np.exp(-4 * x.clip(-50)))[:4][tame] == pytest.approx(exact[tame], 1e-12, 0)
    assert rule.mean(ndtr(x)) == pytest.approx(ndtr(mean / np.sqrt(1 + variance)), rel=1e-10)
    assert x.size < 2000
