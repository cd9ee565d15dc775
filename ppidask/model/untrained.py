"""One feature as the score, with no model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppidask.arrays import Floats, Ids
from ppidask.features import Feature
from ppidask.features.neighbours import Neighbours
from ppidask.features.products import one
from ppidask.model.scorer import Factor, Finding
from ppidask.storable import storable


@storable("untrained-scorer")
class Untrained:
    """Higher values of `feature` rank first, and a pair for which it is missing is not ranked."""

    method: str
    feature: Feature
    strip_shape: tuple[int, int] = (64, 4096)

    @property
    def prior_odds(self) -> None:
        return None

    @property
    def modules(self) -> tuple[str, ...]:
        return ()

    def over(self, neighbours: Neighbours) -> Untrained:
        over = getattr(self.feature, "over", None)
        return replace(self, feature=over(neighbours)) if over and neighbours.blocks else self

    def tile(self, rows: slice, cols: slice) -> Floats:
        return self.feature.tile(rows, cols)

    def at(self, a: Ids, b: Ids) -> Floats:
        return self.feature.at(a, b)

    def ratios(self, a: Ids, b: Ids, score: Floats) -> dict[str, Floats]:
        return {}

    def explain(self, a: int, b: int, names: Sequence[str]) -> list[Factor]:
        score = float(self.at(one(a), one(b))[0])
        value = None if np.isnan(score) else score
        finding = Finding(self.method, value, self.feature.why(a, b, names))
        return [Factor(self.method, score, (finding,))]
