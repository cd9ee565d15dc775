"""Ranking scores for the methods whose own value does not order pairs, best first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ppidask.arrays import Floats, Ids
from ppidask.features import Feature
from ppidask.kernels.shared_partners import add_outer

_TIE_STEP = 2.0**-50
"""Float64 holds one step of this beside a score of up to 2, and millions of steps are less than
the gap between two float32 scores."""


@dataclass(frozen=True, eq=False)
class Closeness:
    """1 − distance."""

    distance: Feature

    def tile(self, rows: slice, cols: slice) -> Floats:
        return 1 - self.distance.tile(rows, cols)

    def at(self, a: Ids, b: Ids) -> Floats:
        return 1 - self.distance.at(a, b)

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        return self.distance.why(a, b, names)


@dataclass(frozen=True, eq=False)
class TiesByDegree:
    """A score in float64, whose last digits send ties to the larger product of degrees."""

    score: Feature
    degrees: Floats

    def tile(self, rows: slice, cols: slice) -> Floats:
        tile = self.score.tile(rows, cols)
        out, degrees = np.empty(tile.shape), self.degrees.astype(np.float64)
        add_outer(tile, degrees[rows] * _TIE_STEP, degrees[cols], out)
        return out

    def broken(self, a: Ids, b: Ids, score: Floats) -> Floats:
        return score + self.degrees[a].astype(np.float64) * _TIE_STEP * self.degrees[b]

    def at(self, a: Ids, b: Ids) -> Floats:
        return self.broken(a, b, self.score.at(a, b))

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        return self.score.why(a, b, names)
