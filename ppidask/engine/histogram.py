"""Measure a scorer against all pairs without keeping them: each batch only counts its scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ppidask.arrays import Array, Flags, Floats, Ids
from ppidask.engine.pipeline import Fitted
from ppidask.engine.selection import Count, Limits, Selection, find_best
from ppidask.engine.session import Session, task
from ppidask.engine.sweep import Sweep
from ppidask.engine.tiles import Batch, Strip
from ppidask.kernels.selection import count_scores, index_edges
from ppidask.model.scorer import Scorer
from ppidask.pairs import Pairs, PairScope, ScoredPairs

N_GROUPS = 3


@dataclass(frozen=True)
class SharedScorer:
    """A fitted scorer on the workers, to be asked about listed pairs or about all in a scope."""

    session: Session
    sweep: Sweep

    @classmethod
    def start(cls, session: Session, fitted: Fitted, scope: PairScope) -> SharedScorer:
        """Hand the scorer and the scope to the workers."""
        shared = session.share(fitted.trained.scorer), session.share(scope)
        return cls(session, fitted.sweep(*shared))

    def scores(self, pairs: Pairs) -> Array:
        """Float64, and NaN for a pair that has no score."""
        return self.sweep.scores(self.session, pairs.a, pairs.b).astype(np.float64)

    def ratios(self, pairs: Pairs) -> dict[str, Floats]:
        """Each module's likelihood ratio for each pair."""
        ratios: dict[str, Floats] = {}
        for positions, found in self.sweep.map_pairs(self.session, _ratios, pairs.a, pairs.b):
            for module, values in found.items():
                ratios.setdefault(module, np.empty(len(pairs), np.float32))[positions] = values
        return ratios

    def histogram(self, edges: Array, marked: Flags, top: int) -> Selection:
        """Count every pair by where it falls among the sorted `edges`, and rank the best `top`.

        `counts` is by a pair's number of `marked` proteins, then by slot: see `count_scores`.
        """
        count = task("load-model", _counter, self.session.share((edges, marked.astype(np.uint8))))
        best = find_best(self.session, self.sweep, Limits(top), "rank all pairs", count)
        total: Selection = self.session.gather([best.total])[0]
        return total

    def partners(self, count: int) -> ScoredPairs:
        """Each protein in order, with its best partners, best first."""
        best = find_best(self.session, self.sweep, Limits(0, count), "rank partners")
        return ScoredPairs.joined(self.session.gather(best.partners))


def _ratios(scorer: Scorer, a: Ids, b: Ids) -> dict[str, Floats]:
    return scorer.ratios(a, b, scorer.at(a, b))


def _counter(grid: tuple[Array, Array]) -> Count:
    return partial(_histogram, *grid)


def _histogram(edges: Array, marked: Array, strips: Iterator[Strip], _: Batch) -> Array:
    ended, index = np.r_[edges, np.nan], index_edges(edges)
    counts = np.zeros((N_GROUPS, 2 * len(edges) + 1), np.int64)
    for strip in strips:
        if isinstance(strip, ScoredPairs):  # counted as one row
            groups = np.zeros(1, np.uint8), marked[strip.a] + marked[strip.b]
        else:
            groups = marked[strip.rows], marked[strip.cols]
        count_scores(np.atleast_2d(strip.score), *groups, ended, index, counts)
    return counts
