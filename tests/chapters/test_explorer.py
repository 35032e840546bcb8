"""The explorer on other grids."""

import pytest


@pytest.fixture(scope="module")
def small(rerun):
    return rerun("explorer", kappas=[2.5, 0.5, 0.5], temperatures=[2, 1], alpha_steps=30)


def test_the_corners_of_the_ranges(small):
    names = [check["name"] for check in small.checks]
    assert names == ["equilibrium", "replica_states", "annealed_states"]
    assert small.data("view-diagram").temperature.agg(["min", "max"]).tolist() == [1, 2]
    assert 10 < small.data("view-states").alpha.nunique() <= 32


def test_the_page_of_a_rerun_explores_its_own_grid(small, page):
    page.goto((small.directory / "explorer.html").as_uri())
    margin = page.get_by_role("slider", name="margin")
    margin.press("End")
    assert margin.get_attribute("max") == "1"
    assert "--kappa 2.5 --temperature 1 " in page.locator("#explorer-app code").text_content()
    assert page.locator("#explorer-app tr.equilibrium").count() == 1
    # The suggested points are not on this grid.
    assert page.locator(".explorer-try").count() == 3
    assert page.locator(".explorer-try:visible").count() == 0


def test_one_temperature_makes_no_diagram(rerun):
    with pytest.raises(RuntimeError, match="two different values"):
        rerun("explorer", temperatures=[0.2, 0.2])
