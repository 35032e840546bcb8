"""The explorer's numbers are the library's."""

import json
from itertools import product
from urllib.parse import urlencode

import numpy as np
import pytest

from symperceptron import Model, cli, equilibrium, states, thresholds
from symperceptron.theory import phase_diagram

ROUNDING = 1e-4  # four decimals, and as much again for the two solvers
VARIANTS = [(theory, name) for theory in ("rs", "annealed") for name in ("constant", "linear")]
numbers_only = pytest.mark.usefixtures("no_diagrams")


def assert_rows_are(rows, expected):
    expected = [state for state in expected if state["kind"] != "glass"]
    assert [row["kind"] for row in rows] == [state["kind"] for state in expected]
    for row, state in zip(rows, expected, strict=True):
        assert (row["status"] != "unstable") == state["stable"]
        names = ["R", "q", "free_entropy", "energy", "entropy", "generalization_error"]
        shown = {name: float(row[name].replace("−", "-")) for name in names if name in row}
        defined = {name: state[name] for name in names if state[name] is not None}
        assert shown == pytest.approx(defined, abs=ROUNDING)


def assert_shows_the_library(explorer, theory, alpha, **model):
    explorer.visit(urlencode({**model, "alpha": alpha, "theory": theory}))
    model = Model(**model)
    assert explorer.alert == ""
    assert (explorer.model, float(explorer.point["alpha"])) == (model, alpha)
    found = states(model, alpha, theory=theory)
    assert_rows_are(explorer.rows, map(vars, found))
    best = equilibrium(model, alpha, theory=theory)
    assert explorer.winner["kind"] == best.kind
    assert float(explorer.winner["R"]) == pytest.approx(best.R, abs=ROUNDING)
    negative = [s for s in found if s.stable and s.entropy < -1e-6 and s.kind != "glass"]
    assert explorer.app.locator("mark").count() == len(negative)
    for name in ("onset", "first_order", "spinodal"):
        expected = getattr(thresholds(model, theory=theory), name)
        expected = [] if expected is None else list(np.ravel(expected))
        assert explorer.threshold(name) == pytest.approx(expected, abs=ROUNDING)


@pytest.mark.parametrize(("theory", "potential"), VARIANTS)
@numbers_only
def test_its_numbers_are_the_librarys_over_the_whole_range(explorer, theory, potential):
    rng = np.random.default_rng(0)
    corners = list(product([0.5, 2.5, None], [0, 0.05, 2]))
    inside = zip(rng.uniform(0.5, 2.5, 12), 0.05 * 40 ** rng.random(12), strict=True)
    for kappa, temperature in [*corners, *inside]:
        model = {"temperature": temperature, "potential": potential}
        model |= {"kappa": kappa} if kappa else {"rule": "sign"}
        found = thresholds(Model(**model), theory=theory)
        alpha = rng.choice([found.onset or 1, *found.first_order]) * rng.lognormal(0, 0.3)
        assert_shows_the_library(explorer, theory, alpha, **model)
    for alpha in (0.01, 1e4):
        assert_shows_the_library(explorer, theory, alpha, **model)


@pytest.mark.parametrize(
    ("potential", "theory", "along", "ends", "held", "kinds"),
    [
        ("linear", "rs", "temperature", (0.1, 0.3), {"kappa": 1}, {"triple", "critical_end"}),
        ("linear", "annealed", "temperature", (0.05, 1), {"kappa": 1}, {"critical_end"}),
        ("constant", "rs", "kappa", (0.5, 1.5), {"temperature": 0.2}, {"onset_end"}),
        ("constant", "annealed", "kappa", (0.5, 2.5), {"temperature": 0.5}, {"tricritical"}),
    ],
)
@numbers_only
def test_its_numbers_are_the_librarys_beside_the_special_points(
    explorer, potential, theory, along, ends, held, kinds
):
    held = held | {"potential": potential}
    path = [Model(**held, **{along: value}) for value in np.linspace(*ends, 5)]
    special = phase_diagram(path, theory=theory).query("special != ''")
    assert kinds <= set(special.special)
    for point in special.drop_duplicates(["special", along]).to_dict("records"):
        for side in (0.998, 1.002):
            alpha, model = side * point["alpha"], held | {along: side * point[along]}
            assert_shows_the_library(explorer, theory, alpha, **model)


@pytest.mark.parametrize("words", ["two stages", "two jumps", "annealed theory", "ordinary"])
@numbers_only
def test_the_command_runs_and_agrees(explorer, words, capsys):
    explorer.suggest(words)
    program, *arguments = explorer.command
    assert program == "symperceptron"
    assert cli.main([*arguments, "--json"]) == 0
    assert_rows_are(explorer.rows, json.loads(capsys.readouterr().out))


@pytest.mark.long
def test_where_it_cannot_solve_it_shows_no_number(site_url, page, open_explorer):
    def never_met(route):  # no point of the range is known to fail, so the equations are spoilt
        script = route.fetch().text()
        assert "const residual = " in script
        spoilt = script.replace("const residual = ", "const residual = model.kappa > 2 ? NaN : ")
        route.fulfill(body=spoilt, content_type="text/javascript")

    page.route("**/explorer.solver.js*", never_met)
    explorer = open_explorer(f"{site_url}/chapters/explorer.html")
    assert explorer.picture("kappa").locator(".unsolved").count() == 10
    explorer.type("margin", 2.2)
    explorer.slider("alpha").click()
    assert explorer.alert.count("cannot solve this point") == 1
    assert (
        explorer.app.locator("td, dd, :is(.explorer-overlap, .explorer-free_entropy) path").count()
        == 0
    )
    explorer.type("margin", 2)
    assert explorer.alert == "" and explorer.rows


@numbers_only
def test_the_things_to_try_show_what_the_text_says(explorer):
    explorer.suggest("two stages")
    assert explorer.winner["kind"] == "correlated"
    (negative,) = explorer.drawn("overlap", ".line.negative")
    ends = explorer.threshold("first_order") + explorer.threshold("spinodal")
    assert negative[[0, -1], 0] == pytest.approx(ends, rel=1e-3)  # between two drawn points
    explorer.slider("kappa").press("Home")
    assert explorer.model.kappa == 0.5
    assert explorer.threshold("first_order") < explorer.threshold("onset")

    explorer.suggest("the crossing")
    assert explorer.winner["kind"] == "paramagnet"
    falling, level = explorer.drawn("free_entropy", ".line.equilibrium")
    assert falling[-1] == pytest.approx([*explorer.threshold("first_order"), 0], abs=ROUNDING)
    assert level[:, 1] == pytest.approx(0, abs=1e-9)

    explorer.suggest("two jumps")
    first, second = explorer.threshold("first_order")
    assert first < float(explorer.point["alpha"]) < second
    counts = []
    while explorer.model.temperature < 0.3:
        explorer.slider("temperature").press("ArrowRight")
        counts.append(len(explorer.threshold("first_order")))
    assert list(dict.fromkeys(counts)) == [2, 1, 0]

    explorer.suggest("annealed theory")
    assert explorer.winner["kind"] == "paramagnet"
    explorer.switch("rs")
    assert explorer.winner["kind"] == "correlated"

    explorer.suggest("ordinary")
    assert explorer.winner["kind"] == "correlated"
    assert explorer.slider("kappa").is_disabled()
    explorer.switch("symmetric")
    assert explorer.winner["kind"] == "paramagnet"
