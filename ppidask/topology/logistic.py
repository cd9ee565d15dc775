"""Chen's logistic regression on the triangle rate and the pair-based score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppidask.arrays import Floats, Ids, Sparse
from ppidask.errors import InputError
from ppidask.features.neighbours import Neighbours
from ppidask.features.products import ListedPairs
from ppidask.kernels.grouping import as_ids
from ppidask.kernels.logistic import fit_logistic
from ppidask.storable import storable
from ppidask.topology.graph import degrees, fill_cells
from ppidask.topology.triangles import PairRate, TriangleRate

MAX_TRAINING_PATHS = 4_000_000
"""Beyond this many paths of two edges, the regression learns from a random share of proteins."""
_RIDGE = 1e-3
"""Keeps the weights finite when the rates separate the edges perfectly."""


@storable("logistic-rate")
class LogisticRate:
    """The fitted chance that an eligible pair is an edge. `weights`: intercept, triangle, pair."""

    triangle: TriangleRate
    pair: PairRate
    weights: tuple[float, ...]

    def over(self, neighbours: Neighbours) -> LogisticRate:
        return replace(self, triangle=self.triangle.over(neighbours))

    def _chance(self, triangle: Floats, a: Ids, b: Ids) -> Floats:
        from scipy.special import expit

        rates = np.array([triangle, self.pair.at(a, b)], np.float64)
        intercept, first, second = self.weights
        chance: Floats = expit(intercept + first * rates[0] + second * rates[1]).astype(np.float32)
        return chance

    def tile(self, rows: slice, cols: slice) -> Floats:
        out = self.triangle.tile(rows, cols)

        def chance(a: Ids, b: Ids) -> Floats:
            return self._chance(out[a - rows.start, b - cols.start], a, b)

        return fill_cells(out, rows, cols, ~np.isnan(out), chance)

    def at(self, a: Ids, b: Ids) -> Floats:
        return self._chance(self.triangle.at(a, b), a, b)

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        return "; ".join(
            dict.fromkeys(part.why(a, b, names) for part in (self.triangle, self.pair))
        )


def fit_logistic_rate(
    adjacency: Sparse, triangle: TriangleRate, pair: PairRate, seed: int
) -> LogisticRate:
    """Regress "is an edge" on both rates, over the eligible pairs."""
    proteins = np.random.default_rng(seed).permutation(adjacency.shape[0])
    paths = np.cumsum((adjacency @ degrees(adjacency).astype(np.float64))[proteins])
    proteins = np.sort(proteins[: np.searchsorted(paths, MAX_TRAINING_PATHS) + 1])
    a, b = (adjacency[proteins] @ adjacency).nonzero()
    a, b = as_ids(proteins[a][proteins[a] < b]), as_ids(b[proteins[a] < b])
    terms = np.column_stack([np.ones(len(a)), triangle.at(a, b), pair.at(a, b)])
    eligible = ~np.isnan(terms).any(axis=1)
    terms, is_edge = terms[eligible], ListedPairs(adjacency).at(a, b)[eligible]
    if is_edge.all() or not is_edge.any():
        raise InputError(
            f"logistic-rate cannot be fitted: {int(is_edge.sum())} of the {len(is_edge)} pairs "
            "with both rates are edges, and it needs both kinds. Use triangle-rate or pair-rate."
        )

    weights = fit_logistic(np.ascontiguousarray(terms.T), is_edge, _RIDGE)
    return LogisticRate(triangle, pair, tuple(weights.tolist()))
