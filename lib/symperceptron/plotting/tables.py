"""Take a table as the theory returns it, or as ``read_csv`` gives a figure's data back."""

from collections.abc import Iterable
from dataclasses import fields
from numbers import Real

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from symperceptron.model import Model
from symperceptron.plotting.style import COLUMN, current_size

# The columns that can tell the panels of a figure apart.
SETTINGS = ["theory", *(field.name for field in fields(Model))]
_SYMBOLS = {"alpha": "α", "kappa": "κ", "temperature": "$T$", "student_kappa": "student's κ"}
_SYMBOLS |= {"effective_kappa": "the effective κ", "n": "$N$"}


def require(name: str, table: object, columns: Iterable[str], source: str) -> None:
    """Refuse what is not a table from ``source``."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"{name} must be a DataFrame from {source}, got {type(table).__name__}")
    if missing := [column for column in columns if column not in table]:
        raise ValueError(
            f"{name} has no column {', '.join(map(repr, missing))}, only "
            f"{', '.join(map(str, table.columns))}: it must be a table from {source}"
        )


def varying(table: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    """Those of ``columns`` that hold more than one value."""
    return [name for name in columns if name in table and table[name].nunique(dropna=False) > 1]


def matching(table: pd.DataFrame, part: pd.DataFrame, keys: Iterable[str]) -> pd.DataFrame:
    """The rows of ``table`` that agree with ``part`` in those ``keys`` that both have."""
    shared = [key for key in keys if key in table and key in part]
    return table.merge(part[shared].head(1)) if shared else table


def _phrase(name: str, value: object) -> str:
    symbol = _SYMBOLS.get(name, name)
    if isinstance(value, bool | np.bool_):
        return f"{'with' if value else 'without'} {symbol}"
    if isinstance(value, Real):  # a whole number keeps its digits, or two sizes might read alike
        return f"{symbol} = {value:{'.4g' if value % 1 else '.10g'}}"
    return str(value)


def parts(table: pd.DataFrame, keys: list[str]) -> list[tuple[str, pd.DataFrame]]:
    """The rows for each value of ``keys``, by growing value, with a title."""
    if table.empty:
        raise ValueError("table has no rows")
    if "rule" in keys:  # names and lists of intervals cannot be sorted together
        table = table.assign(rule=table["rule"].map(str))
    groups = table.groupby(keys, dropna=False) if keys else [((), table)]
    return [
        (", ".join(_phrase(key, part[key].iloc[0]) for key in keys if part[key].count()), part)
        for _, part in groups
    ]


def in_panels(axes: Axes, table: pd.DataFrame, keys: list[str]) -> list[tuple[Axes, pd.DataFrame]]:
    """The :func:`parts` of a table, with a panel each. Several panels divide ``axes``."""
    titles, tables = zip(*parts(table, keys), strict=True)
    if not keys:
        return [(axes, table)]
    if (place := axes.get_subplotspec()) is None:
        raise ValueError(
            f"table holds {len(tables)} panels, by {' and '.join(keys)}: select the rows of one, "
            "or draw on a subplot, which can be divided"
        )
    size, figure = current_size(), axes.get_figure(root=True)
    rows, columns = size.grid(len(tables))
    if size is COLUMN and figure and figure.axes == [axes]:
        figure.set_figheight(max(figure.get_figheight(), 0.5 + size.row * rows))
    grid = place.subgridspec(rows, columns)
    axes.set_subplotspec(grid[0])
    panels = [axes, *(axes.figure.add_subplot(grid[number]) for number in range(1, len(tables)))]
    for panel, title in zip(panels, titles, strict=True):
        panel.set_title(title)
    return list(zip(panels, tables, strict=True))
