"""What a reader takes away from the explorer: pictures, numbers, and a command."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from symperceptron import Model, equilibrium, thresholds
from symperceptron.plotting import COLORS, plot_branch

VIEW = "?kappa=1&temperature=0.15&alpha=1.55&potential=linear&theory=annealed"
MODEL = Model(kappa=1, temperature=0.15, potential="linear")


def test_a_picture_stands_alone_and_is_light_in_the_dark_theme(
    open_explorer, address, page, tmp_path
):
    explorer = open_explorer(address + VIEW)
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    keys = {
        "overlap": ["overlap R", "equilibrium", "metastable", "unstable", "jump"],
        "free_entropy": ["free entropy φ", "equilibrium", "jump"],
        "temperature": ["first-order", "your point", "critical point: T = 0.22602, α = 1.8726"],
        "kappa": ["margin κ", "spinodal", "onset", "overlap R, 0 to 1"],
    }
    pictures = {}
    for plot, expected in keys.items():
        vector, raster = (explorer.save(plot, kind, tmp_path) for kind in ("SVG", "PNG"))
        assert vector.name == f"explorer-{plot}.svg"
        texts = [text.text for text in ElementTree.parse(vector).iterfind(".//{*}text")]
        assert set(expected) <= set(texts)
        for setting in ("κ = 1,", "T = 0.15", "α = 1.55", "linear potential", "annealed theory"):
            assert setting in texts[1]
        image = np.asarray(Image.open(raster).convert("RGBA"))
        assert image.shape[1] > 1900 and (image[..., 3] == 255).all()
        edges = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
        assert (edges == 255).all()  # white, and nothing is cut off
        pictures[plot] = image[..., :3]
        for colour in ("#000", COLORS["correlated"], COLORS["first_order"]):
            assert (pictures[plot] == np.round(255 * np.array(to_rgb(colour)))).all(2).sum() > 200
    assert (np.abs(pictures["kappa"] - [0xA9, 0xCB, 0xE8]) < 8).all(2).mean() > 0.1


def test_the_saved_numbers_are_the_librarys(open_explorer, address, tmp_path, unplain_tables):
    explorer = open_explorer(f"{address}{VIEW}&zoom=yes")
    for plot, y in (("overlap", "R"), ("free_entropy", "free_entropy")):
        table = pd.read_csv(explorer.save(plot, "CSV", tmp_path))
        plot_branch(Figure().subplots(), table, y=y)
        winners = table[table.equilibrium]
        drawn = np.concatenate(explorer.drawn(plot, ".line.equilibrium"))
        assert winners[["alpha", y]].to_numpy() == pytest.approx(drawn, abs=1e-9)
        for row in winners[~winners.alpha.duplicated(keep=False)].itertuples():
            expected = getattr(equilibrium(MODEL, row.alpha, theory="annealed"), y)
            assert getattr(row, y) == pytest.approx(expected, abs=1e-6)

    for plot in ("temperature", "kappa"):
        table = pd.read_csv(explorer.save(plot, "CSV", tmp_path))
        assert {"first_order", "spinodal", "onset", "equilibrium"} < set(table.kind)
        assert set(table.kind) & {"critical_end", "triple"}
        for row in table.query("kind == 'first_order'")[::9].itertuples():
            model = Model(row.kappa, temperature=row.temperature, potential=row.potential)
            jumps = thresholds(model, theory=row.theory).first_order
            assert np.abs(np.subtract(jumps, row.alpha)).min() < 1e-4
    assert unplain_tables(tmp_path) == []


@pytest.mark.long
@pytest.mark.parametrize("view", [f"{VIEW}&zoom=yes", "?rule=sign&temperature=0&alpha=0.5"])
def test_the_command_draws_the_same_plots(open_explorer, address, tmp_path, monkeypatch, view):
    explorer = open_explorer(address + view)
    program, *arguments = explorer.figures_command
    monkeypatch.chdir(tmp_path)
    # The command runs an event loop of its own, which may not share a thread with Playwright's.
    subprocess.run([sys.executable, "-m", program, *arguments], check=True)

    for plot in ["temperature"] if "sign" in view else ["temperature", "kappa"]:
        ours = pd.read_csv(explorer.save(plot, "CSV", tmp_path)).query("kind == 'first_order'")
        theirs = pd.read_csv(f"view/data/diagrams-{plot}.csv").query("kind == 'first_order'")
        for column in (plot, "alpha"):
            ends = [table[column].agg(["min", "max"]).tolist() for table in (ours, theirs)]
            assert ends[0] == pytest.approx(ends[1], rel=1e-3)
    ours = pd.read_csv(explorer.save("overlap", "CSV", tmp_path)).query("equilibrium")
    theirs = pd.read_csv("view/data/view-states.csv").query("equilibrium")
    for column in ("alpha", "R", "free_entropy"):
        ends = [table[column].iloc[[0, -1]].tolist() for table in (ours, theirs)]
        assert ends[0] == pytest.approx(ends[1], abs=1e-5)

    # The page of that run holds the explorer too, at the same view.
    point, rows = explorer.point, explorer.rows
    again = open_explorer((tmp_path / "view" / "explorer.html").as_uri())
    assert (again.point, again.rows) == (point, rows)
    assert again.picture("temperature").locator(".line.first_order").count() == 1
