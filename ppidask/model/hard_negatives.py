"""Hard negatives: pairs that pass the gate and are not known, from which the trees learn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ppidask.arrays import Array, Floats
from ppidask.features.products import chosen_cells
from ppidask.inputs import Inputs
from ppidask.labels import DRAWN, Labels
from ppidask.model.crossfit import CrossFit, Sample
from ppidask.model.gated import GatedModel
from ppidask.model.lookups import product_tile
from ppidask.model.negatives import joins, negative_pools, never_negative
from ppidask.settings import ModelSettings

_PATCH = (64, 1024)
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class HardNegatives:
    """A plan for drawing pairs that pass the gate, the more often the higher they score.

    Random pairs hold too few of them, so a `share` of all pairs is searched, in patches spread
    evenly. A pair that is found is kept in proportion to its score, and always from `cutoff` up.
    """

    share: float
    cutoff: float

    @classmethod
    def plan(cls, model: GatedModel, random: Sample, share: float, wanted: int) -> HardNegatives:
        """Choose the cut-off that gives about `wanted` pairs, judging by the `random` ones."""
        gate = random.product(model.gate)
        passed, cutoff = gate[gate > model.threshold], float(max(model.threshold, gate.min()))
        while share * random.population[0] * np.minimum(passed / cutoff, 1).sum() > wanted:
            cutoff *= 1.1
        return cls(share, cutoff)

    def chance(self, gate: Floats) -> Floats:
        """The probability that a pair with this gate score is drawn."""
        chance: Floats = self.share * np.minimum(gate / self.cutoff, 1)
        return chance

    def draw(
        self, model: GatedModel, crossfit: CrossFit, inputs: Inputs, settings: ModelSettings
    ) -> Sample:
        """Search each patch with the features of one fold."""
        n, n_folds, (height, width) = inputs.n_proteins, len(crossfit.folds), _PATCH
        height = min(height, -(-n // (4 * n_folds)))  # a small proteome too must reach every fold
        patches = [(top, left) for top in range(0, n, height) for left in range(top, n, width)]
        spread = (np.arange(len(patches)) * _GOLDEN_RATIO + settings.seed / np.pi) % 1
        fold_of_patch = (spread / self.share * n_folds).astype(int)
        pools, barred = negative_pools(inputs, settings), never_negative(inputs)

        def search(fold: int) -> list[Array]:
            found = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
            for top, left in np.array(patches)[fold_of_patch == fold].tolist():
                rows, cols = slice(top, min(top + height, n)), slice(left, min(left + width, n))
                gate = product_tile(model.gate, crossfit.folds[fold], rows, cols)
                cells, a, b = chosen_cells(gate > model.threshold, rows, cols)
                found.append((a, b, gate.take(cells)))
            a, b, gate = map(np.concatenate, zip(*found, strict=True))
            chance = self.chance(gate)
            keep = np.random.default_rng([settings.seed, fold]).random(len(a)) < chance / self.share
            keep &= (a < b) & joins(pools, a, b) & ~barred.holds(a, b)
            return [a[keep], b[keep], np.full(keep.sum(), fold, np.int32), 1 / chance[keep]]

        by_fold = crossfit.map(search, range(n_folds))
        a, b, fold, population = map(np.concatenate, zip(*by_fold, strict=True))
        order = np.argsort(a, kind="stable")
        labels = Labels.of(a, b, positive=False, origin=DRAWN, fold=fold)
        return crossfit.sample(labels[order], population[order])
