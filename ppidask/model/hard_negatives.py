"""Hard negatives: pairs that pass the gate and are not known. Random pairs hold too few of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ppidask.arrays import Array, Floats
from ppidask.features.products import chosen_cells
from ppidask.model.crossfit import CrossFit, Sample
from ppidask.model.lookups import Lookup, product_tile
from ppidask.model.negatives import joins, negative_pools, never_negative
from ppidask.model.study_bias import Weighting
from ppidask.settings import ModelSettings

_STRIP_ROWS = 4
"""Few, since the members of a family have neighbouring names and must not all go or stay."""
_STRIP_CELLS = 2**17
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_N_SEARCHES = 8


@dataclass(frozen=True)
class HardNegatives:
    """A plan for drawing pairs whose `gate` score exceeds `threshold`.

    A `share` of all pairs is searched, in strips spread evenly. A pair that is found is kept in
    proportion to its importance, which is its score times its weight, and always from `cutoff` up.
    """

    gate: Sequence[Lookup]
    threshold: float
    share: float
    cutoff: float

    @classmethod
    def plan(
        cls, gate: Sequence[Lookup], threshold: float, random: Sample, share: float, wanted: int
    ) -> HardNegatives:
        """Choose the cut-off that gives about `wanted` pairs, judging by the `random` ones."""
        score = random.product(gate)
        importance = (score * random.labels.weight)[score > threshold]
        cutoff = float(importance.min(initial=score.max()))
        while share * random.population[0] * np.minimum(importance / cutoff, 1).sum() > wanted:
            cutoff *= 1.1
        return cls(gate, threshold, share, cutoff)

    def chance(self, importance: Floats) -> Floats:
        """The probability that a pair of this importance is drawn."""
        chance: Floats = self.share * np.minimum(importance / self.cutoff, 1)
        return chance

    def draw(self, crossfit: CrossFit, weighting: Weighting, settings: ModelSettings) -> Sample:
        """Search with the features that a ranking uses. The sample has each fold's values."""
        inputs, n = weighting.inputs, weighting.inputs.n_proteins
        pools, barred = negative_pools(inputs, settings), never_negative(inputs)
        height = _STRIP_ROWS if self.share < 1 else 128
        width = _STRIP_CELLS // height
        corners = np.array([(i, j) for i in range(0, n, height) for j in range(i, n, width)])
        spread = (np.arange(len(corners)) * _GOLDEN_RATIO + settings.seed / np.pi) % 1
        searches = [corners[spread < self.share][i::_N_SEARCHES] for i in range(_N_SEARCHES)]

        def search(index: int) -> list[Array]:
            found = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
            for top, left in searches[index].tolist():
                rows, cols = slice(top, min(top + height, n)), slice(left, min(left + width, n))
                score = product_tile(self.gate, crossfit.whole, rows, cols)
                cells, a, b = chosen_cells(score > self.threshold, rows, cols)
                found.append((a, b, score.take(cells)))
            a, b, score = map(np.concatenate, zip(*found, strict=True))
            chance = self.chance(score * weighting.study(a, b))
            keep = (
                np.random.default_rng([settings.seed, index]).random(len(a)) * self.share < chance
            )
            keep &= (a < b) & joins(pools, a, b) & ~barred.holds(a, b)
            return [a[keep], b[keep], 1 / chance[keep]]

        each = crossfit.map(search, range(_N_SEARCHES))
        a, b, population = map(np.concatenate, zip(*each, strict=True))
        order = np.argsort(a, kind="stable")
        return crossfit.sample(weighting.drawn(a[order], b[order]), population[order])
