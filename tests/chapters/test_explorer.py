"""The explorer with other parameters."""

import pytest


@pytest.fixture(scope="module")
def small(rerun):
    return rerun(
        "explorer",
        kappas=[2.5, 0.5, 0.5],
        temperatures=[2, 1],
        alpha_steps=30,
        kappa=0.5,
        temperature=2,
        alpha=1e4,
        rows=2,
    )


def test_the_corners_of_the_ranges(small):
    names = [check["name"] for check in small.checks]
    assert names == ["equilibrium", "replica_states", "annealed_states"]
    assert small.data("diagrams-temperature").temperature.agg(["min", "max"]).tolist() == [1, 2]
    assert 10 < small.data("view-states").alpha.nunique() <= 32
    assert small.data("thresholds").kappa.tolist() == 4 * [0.5, 2.5]


def test_the_page_of_a_rerun_opens_the_explorer_at_its_own_values(small, page):
    page.set_default_timeout(180_000)  # in ms: a diagram takes long on a busy machine
    page.goto((small.directory / "explorer.html").as_uri())
    onset = small.data("thresholds").query("theory == 'rs' and potential == 'constant'").onset
    assert page.locator("[data-threshold=onset] dd").text_content() == f"α = {onset.iloc[0]:.4f}"
    page.wait_for_selector(".explorer-kappa[aria-busy=false]")
    assert page.locator(".explorer-try:visible").count() == 5


def test_one_temperature_makes_no_diagram(rerun):
    with pytest.raises(RuntimeError, match="two different values"):
        rerun("explorer", temperatures=[0.2, 0.2])


def test_a_range_of_alpha_needs_two_ends(rerun):
    with pytest.raises(
        RuntimeError, match="branch_alphas must be empty, or a smaller and a larger"
    ):
        rerun("explorer", branch_alphas=[2])
