"""The κ-T plane, divided by the sequence of transitions met as α grows.

This is marching squares on a tree of cells. Each border point is a root on a cell's side. Cells
are split along borders, and further where borders meet, which follows a wedge down to its tip.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from symperceptron.inputs import checked, whole
from symperceptron.model import MARGINS, TEMPERATURES, Model, Potential
from symperceptron.theory.diagrams.special import distance, explained, halfway, identify, sequence
from symperceptron.theory.phases.solution import Solution, solve

_Place = tuple[Any, ...]  # κ and T
_Shape = tuple[str, list[_Place]]  # its name and its corners
_Cell = tuple[Solution, ...]  # its four corners, anticlockwise


class SequenceMap(NamedTuple):
    """The result of :func:`sequence_map`: two tables with ``kappa`` and ``temperature``.

    Attributes:
        borders: Two rows for each ``segment``, with the ``kind`` of special point that lies there.
        regions: Each ``corner`` of each ``polygon``, with its ``sequence`` of transitions. Where a
            wedge crosses another polygon, the longer sequence holds.
    """

    borders: pd.DataFrame
    regions: pd.DataFrame


class _Crossing(NamedTuple):
    kind: str
    place: _Place
    before: str
    after: str


class _Plane:
    """Cells with a solution at each corner. Sides that were halved are so for both their cells."""

    def __init__(self) -> None:
        self.middles: dict[frozenset[Solution], Solution] = {}

    def middle(self, *ends: Solution) -> Solution:
        if frozenset(ends) not in self.middles:
            self.middles[frozenset(ends)] = halfway(*ends)
        return self.middles[frozenset(ends)]

    def quarters(self, cell: _Cell) -> list[_Cell]:
        a, b, c, d = cell
        ab, bc, cd, da = (self.middle(*side) for side in pairwise([*cell, a]))
        centre = self.middle(ab, cd)
        return [(a, ab, centre, da), (da, centre, cd, d), (ab, b, bc, centre), (centre, bc, c, cd)]

    def crossings(self, start: Solution, end: Solution, bracket: float) -> list[_Crossing]:
        """The borders met from ``start`` to ``end``."""
        if frozenset([start, end]) in self.middles or not explained(start, end, sequence, bracket):
            middle = self.middle(start, end)
            return [*self.crossings(start, middle, bracket), *self.crossings(middle, end, bracket)]
        before, after = str(sequence(start).same), str(sequence(end).same)
        if before == after or not (point := identify(start, end)):
            return []
        return [_Crossing(point.kind, (point.kappa, point.temperature), before, after)]

    def outline(self, cell: _Cell) -> list[list[_Crossing]]:
        """Those on each side of a cell, each bracketed by half of that side or less."""
        return [self.crossings(*side, 0.6 * distance(*side)) for side in pairwise([*cell, cell[0]])]

    def refined(self, cell: _Cell, depth: int) -> list[_Cell]:
        """A cell's parts: it is halved ``depth`` times on a border, and more where borders meet."""
        outline = self.outline(cell)
        kinds = [crossing.kind for side in outline for crossing in side]
        one_border = len(kinds) == 2 and kinds[0] == kinds[1] and max(map(len, outline)) == 1
        if not kinds or depth <= (0 if one_border else -3):
            return [cell]
        return [
            part for quarter in self.quarters(cell) for part in self.refined(quarter, depth - 1)
        ]


def _shapes(cell: _Cell, outline: list[list[_Crossing]]) -> tuple[list[_Shape], list[_Shape]]:
    """A cell's border segments and its polygons."""
    crossings = [crossing for side in outline for crossing in side]
    pairs = Counter(frozenset([crossing.before, crossing.after]) for crossing in crossings)
    # Borders meet in the cell if one of them ends there, or if two of one kind cross.
    meet = any(count % 2 for count in pairs.values())
    meet |= len(pairs) > 1 and len({crossing.kind for crossing in crossings}) == 1
    junction = [tuple(np.mean([c.place for c in crossings], axis=0).tolist())] if meet else []

    rims = defaultdict(list)
    for corner, side in zip(cell, outline, strict=True):
        rims[str(sequence(corner).same)].append((corner.model.kappa, corner.model.temperature))
        for crossing in side:
            rims[crossing.before] += [crossing.place, *junction]
            rims[crossing.after].append(crossing.place)
    segments = []
    for crossing, following in pairwise([*crossings, *crossings[:1]]):
        # Of two regions, the one with more transitions is the narrow one, and stays in one piece.
        cuts_off = len(pairs) > 1 or len(crossing.before) > len(crossing.after)
        if meet or (cuts_off and following.after == crossing.before):
            segments.append((crossing.kind, [crossing.place, *(junction or [following.place])]))
    return segments, list(rims.items())


def _table(shapes: Iterable[list[_Shape]], number: str, name: str) -> pd.DataFrame:
    numbered = enumerate(chain(*shapes))
    rows = [(i, label, *place) for i, (label, places) in numbered for place in places]
    return pd.DataFrame(rows, columns=[number, name, "kappa", "temperature"])


def sequence_map(
    *,
    kappas: Sequence[float],
    temperatures: Sequence[float],
    potential: str | Potential = "constant",
    theory: str = "rs",
    depth: int = 1,
    **other_fields: Any,
) -> SequenceMap:
    """Divide the κ-T plane by the transitions that the equilibrium goes through as α grows.

    A region is found if it touches the starting grid or another region's border.

    Args:
        kappas: The lines of the starting grid, at least two.
        temperatures: The same, from 1e-4 up.
        potential: As for :class:`~symperceptron.Model`.
        theory: ``"rs"`` or ``"annealed"``.
        depth: How often cells on a border are halved, from 0 to 8. Where borders meet, they are
            halved three times more.
        **other_fields: Of :class:`~symperceptron.Model`, such as ``noise``.
    """
    kappas = sorted({checked("kappa", kappa, *MARGINS) for kappa in kappas})
    temperatures = sorted({checked("temperature", T, *TEMPERATURES) for T in temperatures})
    if min(len(kappas), len(temperatures)) < 2:
        raise ValueError("kappas and temperatures must each have at least two different values")
    depth, plane = whole("depth", depth, 0, 8), _Plane()

    @cache
    def at(kappa: float, T: float) -> Solution:
        return solve(Model(kappa, temperature=T, potential=potential, **other_fields), theory)

    grid = [
        (at(left, cold), at(right, cold), at(right, warm), at(left, warm))
        for left, right in pairwise(kappas)
        for cold, warm in pairwise(temperatures)
    ]
    halved = None
    while halved != len(plane.middles):  # a side that was halved can show a border to a neighbour
        halved = len(plane.middles)
        cells = [part for cell in grid for part in plane.refined(cell, depth)]
    segments, polygons = zip(*(_shapes(cell, plane.outline(cell)) for cell in cells), strict=True)
    regions = _table(polygons, "polygon", "sequence")
    regions["corner"] = regions.groupby("polygon").cumcount()
    return SequenceMap(_table(segments, "segment", "kind"), regions)
