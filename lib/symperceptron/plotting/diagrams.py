"""Phase diagrams."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from symperceptron.plotting.labels import label_axes, name_regions
from symperceptron.plotting.shading import shade_overlaps
from symperceptron.plotting.style import COLORS, SPECIAL_POINTS, plain_ticks, scaled
from symperceptron.plotting.tables import SETTINGS, in_panels, require, varying

_DOTS: dict[str, Any] = {"ls": (0, (1, 1.5)), "lw": 1.2, "c": COLORS["fold"]}
_DASHES: dict[str, Any] = {"ls": (0, (4, 1.5)), "lw": 2.4, "c": COLORS["spinodal"]}
_ONSET: dict[str, Any] = {"lw": 1.4, "c": COLORS["onset"]}
_POINT: dict[str, Any] = {"c": "k", "mfc": "w", "ms": 5.5, "zorder": 3}
_VALID = "the theory is valid up to here"
_LINES: dict[str, dict[str, Any]] = {
    "fold": _DOTS | {"label": "other spinodals"},
    "appears": _DOTS | {"label": "spinodal: a suboptimal state appears", "c": COLORS["spinodal"]},
    "ends": _DASHES | {"label": "spinodal: a suboptimal state ends", "lw": 1.0},
    "optimal": _DOTS | {"label": "spinodal of the optimal state", "c": COLORS["teacher"]},
    "spinodal": _DASHES | {"label": "spinodal of the suboptimal state"},
    "paramagnet": _DASHES | {"label": "spinodal of the paramagnet", "ls": (0, (4, 1, 1, 1))},
    "metastable_onset": _ONSET | {"label": "onset, metastable", "ls": (0, (5, 2))},
    "onset": _ONSET | {"label": "second-order (onset)"},
    "first_order": {"label": "first-order (jump)", "lw": 2.3, "c": COLORS["first_order"]},
    "valid_up_to": _ONSET | {"label": _VALID, "ls": "-.", "c": COLORS["glass"]},
}
_SHADES = {
    "paramagnet": "#EFEFEF",
    "correlated": "#D9F0E6",
    "melted": "none",  # a part of the correlated phase
    "metastable": "#FCEBC8",
    "teacher": "#DCEDF8",
}
_MAIN = ["onset", "first_order", "spinodal", "valid_up_to"]  # the lines that the view must hold
_PARTS = [*_MAIN, "metastable_onset", "fold", "special", "negative_entropy"]
_AXES = ["kappa", "temperature", "noise", "student_kappa"]
_COLUMNS = ["line", "kind", *_AXES[:2], "alpha", "before", "after", "in_equilibrium", "special"]
_COLUMNS += ["R_before", "R_after"]
_MELTED = 0.99  # an overlap from which the optimal state is called a melted teacher


def _path_and_panels(table: pd.DataFrame) -> tuple[str, list[str]]:
    """The setting that runs along the lines, and those that only change between diagrams."""
    settings = varying(table, SETTINGS)
    steps = table[[name for name in _AXES if name in settings]].nunique() - 1
    told = set(" ".join(table["varying"].dropna()).split()) if "varying" in table else ()
    # In a stored table without that column, the lines run along what has the most values.
    moving = [
        n for n in map(str, steps.index) if (n in told if told else 2 * steps[n] > max(steps))
    ]
    if not moving:
        raise ValueError("table must hold the lines of at least two different models")
    # On the Nishimori line the temperature only follows the noise.
    along = min(moving, key=lambda name: name == "temperature")
    return along, [name for name in settings if name not in moving]


def _bands(
    table: pd.DataFrame, along: str, floor: float, ceiling: float
) -> dict[str, pd.DataFrame]:
    """The ``low`` and the ``high`` α of each region against ``along``; NaN where it is absent."""
    table = table[table["special"] == ""]

    def edge(rows: "pd.Series[bool]", how: str = "min") -> Any:
        return table["alpha"].where(rows).groupby(table[along]).agg(how).clip(lower=floor)

    kind = table["kind"]
    learns, spinodal = edge(table["in_equilibrium"]), edge(kind == "spinodal")
    exact = edge(table["after"] == "teacher")
    melted = edge((kind == "first_order") & (table["R_after"] > _MELTED) & exact.hasnans)
    edges = {
        "paramagnet": (floor, learns.where(learns > floor)),
        # A teacher that melts is a phase only on the line T = 0.
        "correlated": (learns, ceiling if exact.hasnans else exact),
        "melted": (melted, ceiling),
        "metastable": (edge(kind == "first_order", "max"), spinodal),
        "teacher": (np.maximum(exact, spinodal), ceiling),
        "negative_entropy": (edge(kind == "zero_entropy"), edge(kind == "negative_entropy_end")),
    }
    return {name: pd.DataFrame({"low": low, "high": high}) for name, (low, high) in edges.items()}


def _roles(table: pd.DataFrame, along: str) -> "pd.Series[str]":
    """The key in ``_LINES`` of each row's line."""
    kind, line, plain = table["kind"], table["line"], table["special"] == ""
    met = table["in_equilibrium"].groupby(line).transform("any")
    roles = kind.mask((kind == "onset") & ~met, "metastable_onset")
    roles = roles.mask((kind == "spinodal") & (table["before"] == "paramagnet"), "paramagnet")
    if "stable_below" not in table:
        return roles
    # A state that appears at the last fold of the branch has none beyond it: it is the optimal one.
    R = table["R_before"].where(kind == "fold")
    last = (plain & (R == R.groupby(table[along]).transform("max"))).groupby(line)
    ends, appears = ((kind == "fold") & (table["stable_below"] == side) for side in (True, False))
    roles = roles.mask(ends, "ends").mask(appears, "appears")
    return roles.mask(appears & last.transform("any"), "optimal")


def _draw_lines(
    axes: Axes, table: pd.DataFrame, along: str, x: str, y: str, omit: Collection[str]
) -> None:
    kind, special = table["kind"], table["special"]
    covered = table["alpha"].isin(table.loc[kind == "spinodal", "alpha"]) & (kind == "fold")
    no_transition = (kind == "onset") & (table["alpha"] == 0)  # the sign rule learns at once
    roles = _roles(table, along)
    unseen = (covered & (special == "")) | no_transition | kind.isin(omit) | roles.isin(omit)
    table = table.assign(alpha=table["alpha"].mask(unseen))
    for role, style in _LINES.items():
        # A line can change its role between two rows. The first role then reaches the second row.
        own = (roles == role) | (roles.groupby(table["line"]).shift() == role)
        for _, line in table[own].groupby("line"):
            line = line.reindex(range(line.index[0], line.index[-1] + 1))  # with its gaps
            seen = line["alpha"].notna()
            if (seen & seen.shift(fill_value=False)).any():
                axes.plot(line[x], line[y], **scaled(style))
    if "special" not in omit:
        for name, points in table[(special != "") & table["in_equilibrium"]].groupby("special"):
            label, marker, _ = SPECIAL_POINTS[str(name)]
            axes.plot(points[x], points[y], marker, label=label, **scaled(_POINT))


def _alpha_range(table: pd.DataFrame, overlaps: pd.DataFrame | None) -> tuple[float, float]:
    main = table.loc[table["kind"].isin(_MAIN), "alpha"]
    low, high = 0.7 * main.min(), 1.15 * main.max()
    return (low, high) if high > 0 else (0, 1 if overlaps is None else overlaps["alpha"].max())


def _draw(
    axes: Axes,
    table: pd.DataFrame,
    along: str,
    alpha_range: tuple[float, float],
    names: Mapping[str, str],
    overlaps: pd.DataFrame | None,
    omit: Collection[str],
) -> None:
    x, y = ("alpha", along) if along == "temperature" else (along, "alpha")
    limits = {along: (table[along].min(), table[along].max()), "alpha": alpha_range}
    if 0 < 12 * alpha_range[0] < alpha_range[1]:
        (axes.set_yscale if y == "alpha" else axes.set_xscale)("log")
    axes.set(xlim=limits[x], ylim=limits[y])
    label_axes(axes, x, y)
    plain_ticks(axes.yaxis if y == "alpha" else axes.xaxis)

    fill: Any = axes.fill_between if y == "alpha" else axes.fill_betweenx
    # Far outside the view, so that the regions are still there if it is widened.
    alphas = [alpha for alpha in (*alpha_range, *table["alpha"]) if alpha > 0]
    bands, shades = _bands(table, along, min(alphas) / 1e4, 30 * max(alphas)), _SHADES
    if overlaps is not None:
        top = shade_overlaps(axes, fill, table, overlaps, along)
        if (table["after"] == "teacher").groupby(table[along]).any().all():
            top["low"] = np.nan
        bands["melted"] = top
        shades = dict.fromkeys(["correlated", "melted", "teacher"], "none")
        shades["paramagnet"] = _SHADES["paramagnet"]

    def band(key: str, **style: Any) -> Any:
        edges = bands[key]
        return fill(edges.index, edges["low"], edges["high"], linewidth=0, gid=key, **style)

    regions, hatched = [band(key, facecolor=shade) for key, shade in shades.items()], []
    if "negative_entropy" not in omit and bands["negative_entropy"]["low"].count() > 1:
        hatching = {"hatch": "////", "facecolor": "none", "edgecolor": COLORS["entropy"]}
        hatched = [band("negative_entropy", label="negative entropy", **hatching)]
    _draw_lines(axes, table, along, x, y, omit)
    name_regions(axes, [names.get(key, key) for key in shades], regions, hatched)


def plot_diagram(
    axes: Axes,
    table: pd.DataFrame,
    *,
    alpha_range: tuple[float, float] | None = None,
    names: Mapping[str, str] | None = None,
    overlaps: pd.DataFrame | None = None,
    omit: Collection[str] = (),
) -> None:
    """Draw a :func:`~symperceptron.theory.phase_diagram`, with its regions shaded and named.

    Args:
        axes: Where to draw. α runs rightwards against T, and upwards against κ or the noise.
        table: The lines. Several diagrams, told apart by ``theory`` or by a column named after a
            field of the model, divide ``axes`` into a panel each.
        alpha_range: By default, all first-order lines, onsets and spinodals. A range wider than a
            factor of 12 that does not start at 0 gets a logarithmic axis.
        names: Other names for ``"paramagnet"``, ``"correlated"``, ``"teacher"``, ``"metastable"``
            (the strip between the last jump and the spinodal), and ``"melted"`` (the part of the
            correlated phase past a jump to R > 0.99 or, with ``overlaps``, where R > 0.999). These
            keys are also the ``gid`` of each region in ``axes.collections``.
        overlaps: Shade by the overlap of the equilibrium, with one colour bar for the figure. The
            table has ``alpha``, ``R``, and the column that runs along the lines: join a
            :func:`~symperceptron.theory.branch` or an :func:`~symperceptron.theory.alpha_cut` of
            each of the diagram's models. The shading ends where the table does.
        omit: What to leave out, of ``"negative_entropy"`` (the hatching), ``"fold"`` (all
            spinodals but the last), ``"metastable_onset"``, ``"special"`` (the marked points),
            ``"onset"``, ``"first_order"``, ``"spinodal"`` and ``"valid_up_to"``.
    """
    require("table", table, _COLUMNS, "phase_diagram")
    omit = [omit] if isinstance(omit, str) else list(omit)
    if not set(omit) <= set(_PARTS):
        raise ValueError(f"omit may hold {', '.join(map(repr, _PARTS))}, got {omit}")
    names = {"metastable": "metastable\nregime", "melted": "melted\nteacher", **(names or {})}
    # read_csv takes an empty text for a missing number.
    table = table.assign(special=[text if pd.notna(text) else "" for text in table["special"]])
    along, keys = _path_and_panels(table)
    if overlaps is not None:
        require("overlaps", overlaps, [along, "alpha", "R"], f"branch or alpha_cut, with {along!r}")
    # Each model has one onset.
    onsets = table[(table["kind"] == "onset") & (table["special"] == "")]
    if onsets.drop_duplicates([*keys, along, "alpha"]).duplicated([*keys, along]).any():
        raise ValueError(
            f"table holds several diagrams over the same values of {along}: select the rows of "
            f"one, or tell them apart by one of the columns {', '.join(SETTINGS)}"
        )
    for panel, lines in in_panels(axes, table, keys):
        lines = lines.sort_values(["line", along, "special"], ignore_index=True)
        view = alpha_range or _alpha_range(lines, overlaps)
        _draw(panel, lines, along, view, names, overlaps, omit)
