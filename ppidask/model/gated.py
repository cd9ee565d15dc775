"""The default model's scorer: a cheap product for every pair, and trees for those that pass it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import ClassVar

import numpy as np

from ppidask.arrays import Array, Floats, Ids, States
from ppidask.features import Feature
from ppidask.features.neighbours import Neighbours
from ppidask.features.products import chosen_cells, one
from ppidask.model.forest import Forest
from ppidask.model.lookups import Bins, Lookup, Values, by_module, product, product_tile, values_at
from ppidask.model.product import factors, with_neighbours
from ppidask.model.scorer import Factor, Finding
from ppidask.pairs import Pairs

ADJUSTMENT = "adjustment"
GATE = "gate"
"""The gate's own score, as one more feature of the trees."""


@dataclass(frozen=True, eq=False)
class GatedModel:
    """A pair scores the product of `gate`, which the forest corrects if it exceeds `threshold`.

    `own` holds each module's ratios when it stands alone, and `limits` the most that the training
    pairs bear out for each. `portable` uses no known pair's edge: it predicts the network for the
    transitive score, and it is what carries over to another organism. `new_pair_factor` makes up
    for the network being fuller when pairs are scored than in any fold.
    """

    preset: ClassVar[str] = "default"
    gate: tuple[Lookup, ...]
    own: tuple[Lookup, ...]
    portable: tuple[Lookup, ...]
    network_partners: int
    threshold: float = np.inf
    forest_bins: tuple[Bins, ...] = ()
    forest: Forest | None = None
    new_pair_factor: float = 1.0
    limits: dict[str, float] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    learned: dict[str, dict[str, Array]] = field(default_factory=dict)

    def own_ratio(self, module: str, values: Values, size: int) -> Floats:
        """One module's likelihood ratio for `size` pairs, as if it were the only evidence."""
        ratio = product((lookup for lookup in self.own if lookup.module == module), values, size)
        return np.minimum(ratio, np.float32(self.limits.get(module, np.inf)), out=ratio)

    def forest_states(self, gate: Floats, values: Values) -> States:
        """The trees' input, features × pairs, given the pairs' `gate` scores."""
        states = np.zeros((len(self.forest_bins), len(gate)), np.uint8)
        for line, bins in zip(states, self.forest_bins, strict=True):
            line[:] = bins.states(gate if bins.feature == GATE else values(bins.feature))
        return states

    def refined(self, gate: Floats, values: Values) -> Floats:
        """The final score of pairs that passed the gate."""
        if not self.forest:
            return gate
        return self.forest.correct(gate, self.forest_states(gate, values))

    def score(self, values: Values, size: int) -> Floats:
        """For pairs whose every value is at hand."""
        score = product(self.gate, values, size)
        passed = np.flatnonzero(score > self.threshold)
        score[passed] = self.refined(score[passed], lambda name: values(name)[passed])
        return score


@dataclass(frozen=True, eq=False)
class GatedScorer:
    """The default model with one proteome's `features`, by id: a `Scorer`.

    A feature that reads known pairs has seen their labels. So `held_out` has, by the same id, a
    value for each `known` pair that was worked out without that pair's fold, and is used instead.
    """

    model: GatedModel
    features: dict[str, Feature]
    known: Pairs
    held_out: dict[str, Floats]
    prior_odds: float

    @property
    def modules(self) -> tuple[str, ...]:
        return tuple(by_module(self.model.own))

    @property
    def strip_shape(self) -> tuple[int, int]:
        return 1024, 4096

    def over(self, neighbours: Neighbours) -> GatedScorer:
        return replace(self, features=with_neighbours(self.features, neighbours))

    def _values(self, a: Ids, b: Ids) -> Values:
        position = self.known.find(a, b)
        known = np.flatnonzero(position >= 0)

        def values(name: str) -> Floats:
            found = self.features[name].at(a, b)
            if name in self.held_out:
                found[known] = self.held_out[name][position[known]]
            return found

        return values

    def at(self, a: Ids, b: Ids) -> Floats:
        score = product(self.model.gate, self._values(a, b), len(a))
        passed = np.flatnonzero(score > self.model.threshold)
        score[passed] = self.model.refined(score[passed], self._values(a[passed], b[passed]))
        # Known pairs take it too: spared it, any pair would gain by being labelled.
        score *= np.float32(self.model.new_pair_factor)
        return score

    def tile(self, rows: slice, cols: slice) -> Floats:
        # Keeping the gate's tiles for the pairs that pass would cost more cache than it saves work.
        score = product_tile(self.model.gate, self.features, rows, cols)
        cells, a, b = chosen_cells(score > self.model.threshold, rows, cols)
        cells, a, b = cells[a < b], a[a < b], b[a < b]
        score.put(cells, self.model.refined(score.take(cells), values_at(self.features, a, b)))
        score *= np.float32(self.model.new_pair_factor)
        known = self.known[slice(*np.searchsorted(self.known.a, [rows.start, rows.stop]))]
        known = known[(known.b >= cols.start) & (known.b < cols.stop)]
        score[known.a - rows.start, known.b - cols.start] = self.at(known.a, known.b)
        return score

    def ratios(self, a: Ids, b: Ids, score: Floats) -> dict[str, Floats]:
        return self._ratios(self._values(a, b), score)

    def _ratios(self, values: Values, score: Floats) -> dict[str, Floats]:
        ratios = {name: self.model.own_ratio(name, values, len(score)) for name in self.modules}
        adjustment = score.astype(np.float64)
        for ratio in ratios.values():
            adjustment /= ratio
        return ratios | {ADJUSTMENT: adjustment}

    def explain(self, a: int, b: int, names: Sequence[str]) -> list[Factor]:
        pair = one(a), one(b)
        values = cache(self._values(*pair))
        score = self.model.score(values, 1) * np.float32(self.model.new_pair_factor)
        ratios = {name: float(of[0]) for name, of in self._ratios(values, score).items()}
        found = factors(self.model.own, self.features, values, (a, b), names)
        found = [replace(factor, ratio=ratios[factor.module]) for factor in found]
        adjustment = ratios[ADJUSTMENT]
        reason = "corrects for evidence that overlaps, or that counts for more together"
        if self.held_out and self.known.holds(*pair)[0]:
            reason += (
                "; this known pair is scored without itself and its fold of the other known pairs"
            )
        return [*found, Factor(ADJUSTMENT, adjustment, (Finding(ADJUSTMENT, adjustment, reason),))]
