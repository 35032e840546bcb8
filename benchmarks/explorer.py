"""Time the explorer, from the move of a slider to the frame that shows the new numbers.

    python benchmarks/explorer.py

It needs Chromium, and no built book. The diagrams are filling in meanwhile, as for a reader. The
baseline is the library's `thresholds` and `states` at the same points, with empty caches. The exit
status is 1 if the median move takes over 50 ms, or more than one move in twenty over 100 ms. Run
it on an idle machine: on a busy one more redraws of the diagrams fall within each move, so even the
processor time of the page's main thread is too high.
"""

import os
import shutil
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import CDPSession, Page, sync_playwright

from symperceptron import Model, states

STATIC = Path(__file__).resolve().parents[1] / "book" / "_static"
MOVES = 40
LIMITS = {"median, ms": 50, "95%, ms": 100}
MOVE = """async ([name, share]) => {
    const [slider, start] = [document.getElementById(`explorer-${name}`), performance.now()];
    slider.value = share * slider.max;
    slider.dispatchEvent(new Event("input"));
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const fields = [...document.querySelectorAll("#explorer-app [type=text]")];
    return [performance.now() - start, ...fields.map(field => +field.value)];
}"""


def open_explorer(page: Page, folder: Path) -> None:
    scripts = [f'<script src="{path.as_uri()}"></script>' for path in STATIC.glob("explorer*.js")]
    style = f'<link rel="stylesheet" href="{(STATIC / "explorer.css").as_uri()}">'
    text = f'<meta charset="utf-8">{style}{"".join(scripts)}<div id="explorer-app"></div>'
    (folder / "explorer.html").write_text(text, encoding="utf-8")
    page.goto((folder / "explorer.html").as_uri())


def processor_time(session: CDPSession) -> float:
    """Of the page's main thread so far, in ms."""
    metrics = session.send("Performance.getMetrics")["metrics"]
    return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def moves(page: Page, theory: str, potential: str) -> dict[str, object]:
    for value in (theory, potential):
        page.check(f"input[value={value}]")
    shares = np.random.default_rng(0).random(MOVES)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    timed, spent = [], [processor_time(session)]
    for n, share in enumerate(shares):
        timed.append(page.evaluate(MOVE, [["kappa", "temperature"][n % 2], share]))
        spent.append(processor_time(session))
    session.detach()
    page.wait_for_function("!document.querySelector('[aria-busy=true]')", timeout=300_000)
    start = time.process_time()
    for _, kappa, temperature, alpha in timed:
        states(Model(kappa, temperature=temperature, potential=potential), alpha, theory=theory)
    library = 1000 * (time.process_time() - start) / MOVES
    taken = np.array(timed)[:, 0]
    return {
        "theory": theory,
        "potential": potential,
        "median, ms": np.median(taken),
        "95%, ms": np.percentile(taken, 95),
        "most, ms": taken.max(),
        "median processor, ms": np.median(np.diff(spent)),
        "page / library": taken.mean() / library,
    }


def main() -> int:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 800, "height": 900})
        open_explorer(page, Path(folder))
        variants = product(["rs", "annealed"], ["constant", "linear"])
        table = pd.DataFrame([moves(page, *variant) for variant in variants])
    print(table.to_string(index=False, float_format="{:.3g}".format))
    return int(any(table[name].max() > limit for name, limit in LIMITS.items()))


if __name__ == "__main__":
    sys.exit(main())
