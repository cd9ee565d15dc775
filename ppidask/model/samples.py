"""The default model's training pairs, each with the feature values of its own fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ppidask.arrays import Array, Flags, Floats, Ids
from ppidask.features.products import chosen_cells
from ppidask.inputs import Inputs
from ppidask.model.crossfit import CrossFit, Effort
from ppidask.model.gated import GatedModel
from ppidask.model.lookups import Lookup, product, product_tile
from ppidask.model.sampling import negative_pools, never_negative, sample_negatives
from ppidask.settings import ModelSettings

_RANDOM_NEGATIVES = 200_000
_HARD_NEGATIVES = 160_000
_HARD_PER_KNOWN = 12
_PATCH = (64, 1024)
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Sample:
    """`weight` is how many pairs each one stands for."""

    a: Ids
    b: Ids
    values: dict[str, Floats]
    weight: Floats

    @classmethod
    def of(cls, crossfit: CrossFit, a: Ids, b: Ids, fold: Ids, weight: Array | float) -> Sample:
        weights = np.broadcast_to(weight, a.shape).astype(np.float32)
        return cls(a, b, crossfit.values(a, b, fold, crossfit.signals), weights)

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, which: Array) -> Sample:
        values = {name: column[which] for name, column in self.values.items()}
        return Sample(self.a[which], self.b[which], values, self.weight[which])

    def __add__(self, other: Sample) -> Sample:
        values = {name: np.r_[column, other.values[name]] for name, column in self.values.items()}
        weight = np.r_[self.weight, other.weight]
        return Sample(np.r_[self.a, other.a], np.r_[self.b, other.b], values, weight)

    def with_values(self, values: dict[str, Floats]) -> Sample:
        return replace(self, values=self.values | values)

    def product(self, lookups: Sequence[Lookup]) -> Floats:
        return product(lookups, self.values.__getitem__, len(self))

    def score(self, model: GatedModel) -> Floats:
        return model.score(self.values.__getitem__, len(self))


def random_negatives(crossfit: CrossFit, inputs: Inputs, settings: ModelSettings) -> Sample:
    drawn = sample_negatives(inputs, settings, _RANDOM_NEGATIVES)
    first, second = negative_pools(inputs, settings)
    n = int(first.sum())
    population = n * (n - 1) // 2 if second is None else n * int(second.sum())
    barred = never_negative(inputs)
    population -= int(_joins((first, second), barred.a, barred.b).sum())
    fold = (np.arange(len(drawn)) % len(crossfit.folds)).astype(np.int32)
    return Sample.of(crossfit, drawn.a, drawn.b, fold, population / len(drawn))


def _joins(pools: tuple[Flags, Flags | None], a: Ids, b: Ids) -> Flags:
    first, second = pools[0], pools[0] if pools[1] is None else pools[1]
    joined: Flags = first[a] & second[b] | second[a] & first[b]
    return joined


@dataclass(frozen=True)
class HardNegatives:
    """Pairs that pass the gate, drawn the more often the higher they score.

    Random pairs hold too few of them, so a `share` of all pairs is searched, in patches spread
    evenly. Of those found, a pair is kept in proportion to its score, and always from `sure` up.
    """

    share: float
    sure: float

    @classmethod
    def plan(
        cls, model: GatedModel, random: Sample, inputs: Inputs, effort: Effort
    ) -> HardNegatives:
        wanted = max(_HARD_PER_KNOWN * len(inputs.known), effort.least_hard_negatives)
        wanted, n = min(wanted, _HARD_NEGATIVES), inputs.n_proteins
        share = min(1.0, effort.searched_pairs / (n * (n - 1) / 2))
        gate = random.product(model.gate)
        passed, sure = gate[gate > model.threshold], float(max(model.threshold, gate.min()))
        while share * random.weight[0] * np.minimum(passed / sure, 1).sum() > wanted:
            sure *= 1.1
        return cls(share, sure)

    def chance(self, gate: Floats) -> Floats:
        chance: Floats = self.share * np.minimum(gate / self.sure, 1)
        return chance

    def draw(
        self, model: GatedModel, crossfit: CrossFit, inputs: Inputs, settings: ModelSettings
    ) -> Sample:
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
            keep &= (a < b) & _joins(pools, a, b) & ~barred.holds(a, b)
            return [a[keep], b[keep], np.full(keep.sum(), fold, np.int32), 1 / chance[keep]]

        by_fold = crossfit.map(search, range(n_folds))
        a, b, fold, weight = map(np.concatenate, zip(*by_fold, strict=True))
        order = np.argsort(a, kind="stable")
        return Sample.of(crossfit, a[order], b[order], fold[order], weight[order])
