"""How well a trained run's scores single out known pairs, from its model card."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ppidask.arrays import Array, Floats, order_by
from ppidask.model.scorer import ModelCard
from ppidask.report import Axis, Line, LineChart

LEAST_PAIRS_PER_POINT = 10


@dataclass(frozen=True)
class Recovery:
    """`best_others` holds the scores of the best pairs that are not known, exactly, best first.

    Further down, the card's weighted sample stands in for all `n_others` of them.
    """

    card: ModelCard
    best_others: Floats
    n_others: int

    @cached_property
    def _sample(self) -> tuple[Floats, Array]:
        """The sampled scores, best first, and how many pairs score as well as each."""
        order = order_by(~self.card.random_scores.view(np.int32))  # positive floats order as bits
        reach = np.cumsum(self.card.random_weights[order], dtype=np.float64)
        return self.card.random_scores[order], reach * self.n_others / reach[-1]

    def share(self, depth: Array) -> Array:
        """The share of known pairs that score above the `depth`-th best other pair."""
        scores, reach = self._sample
        if len(self.best_others):  # go on from where the exact count ends
            sampled = np.searchsorted(-scores, -self.best_others[-1], "right")
            reach = reach + len(self.best_others) - (reach[sampled - 1] if sampled else 0)
        cutoff = scores[np.minimum(np.searchsorted(reach, depth), len(scores) - 1)]
        exact = depth <= len(self.best_others)
        cutoff[exact] = self.best_others[depth[exact] - 1]
        known = np.sort(self.card.known_scores)
        shares: Array = 1 - np.searchsorted(known, cutoff, "right") / len(known)
        return shares

    def chart(self) -> LineChart:
        depth = np.geomspace(1, self.n_others, 120).astype(np.int64)
        who = "held-out known pairs" if self.card.cross_fitted else "training pairs"
        return LineChart(
            f"Recovery of {who}",
            [
                Line("this run", depth, self.share(depth)),
                Line("chance", depth, depth / self.n_others, reference=True),
            ],
            Axis("Best other pairs taken (log scale)", True, (1, max(self.n_others, 10))),
            Axis("Known pairs that score as well", limits=(0, 1), percent=True),
            "The earlier the line rises, the shorter the list that holds a given share of real "
            "interactions. Known pairs favour well-studied proteins, so expect less for others.",
        )


def calibration(card: ModelCard) -> LineChart:
    """In bins of half a decade, the mean score against the likelihood ratio observed there."""

    def binned(scores: Floats, weights: Array | None = None) -> Array:
        bins = np.clip(2 * np.log10(np.maximum(scores, 1e-30)) + 20, 0, 59).astype(np.intp)
        return np.bincount(bins, weights, 60)

    random, weights = card.random_scores, card.random_weights
    n_known = binned(card.known_scores)
    enough = np.minimum(n_known, binned(random)) >= LEAST_PAIRS_PER_POINT
    mass = binned(random, weights)[enough]
    claimed = binned(random, weights * random)[enough] / mass
    observed = n_known[enough] / len(card.known_scores) / (mass / weights.sum(dtype=np.float64))
    return LineChart(
        "Calibration",
        [
            Line("this run", claimed, observed, points=True),
            Line("score = observed", claimed, claimed, reference=True),
        ],
        Axis("Score (log scale)", log=True),
        Axis("Observed: how much commoner among known pairs than among others", log=True),
        "A score of 100 claims to be 100 times commoner among interacting pairs. Points below the "
        f"dashed line overstate it. Each has at least {LEAST_PAIRS_PER_POINT} pairs of each kind.",
    )
