"""Measure a scorer against all pairs without keeping them: each tile only counts its scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.engine.pipeline import Fitted
from ppidask.engine.selection import Wanted, best_of_tile, find_best
from ppidask.engine.session import Session, task, tasks
from ppidask.engine.sweep import Sweep
from ppidask.engine.tiles import Scope, Strip
from ppidask.kernels.selection import count_scores, index_edges
from ppidask.model.scorer import Scorer
from ppidask.pairs import Pairs, ScoredPairs

N_GROUPS = 3


class Census(NamedTuple):
    """`counts` is by a pair's number of marked proteins, then by slot (see `kernels.selection`)."""

    counts: Array
    best: ScoredPairs


@dataclass(frozen=True)
class Ranker:
    """A fitted scorer on the workers, to be asked about listed pairs or about all in a scope."""

    session: Session
    sweep: Sweep

    @classmethod
    def start(cls, session: Session, fitted: Fitted, scope: Scope) -> Ranker:
        shared = session.share(fitted.trained.scorer), session.share(scope)
        return cls(session, fitted.sweep(*shared))

    def scores(self, pairs: Pairs) -> Array:
        """Float64, and NaN for a pair that has no score."""
        return self.sweep.scores(self.session, pairs.a, pairs.b).astype(np.float64)

    def ratios(self, pairs: Pairs) -> dict[str, Floats]:
        ratios: dict[str, Floats] = {}
        for positions, found in self.sweep.ask(self.session, _ratios, pairs.a, pairs.b):
            for module, values in found.items():
                ratios.setdefault(module, np.empty(len(pairs), np.float32))[positions] = values
        return ratios

    def census(self, edges: Array, marked: Array, top: int) -> Census:
        """Count every pair by where it falls among `edges`, and keep the best `top`, ranked."""
        grid = self.session.share((edges, marked.astype(np.uint8)))
        tiles = self.sweep.tasks("count-scores", _count_tile, lambda i, j: (grid, top))
        size = (len(self.sweep.blocks) + 1) // 2
        groups = [(tiles[start : start + size], top) for start in range(0, len(tiles), size)]
        sums = self.session.persist("rank all pairs", tasks("add-counts", _added, groups))
        counts, best = self.session.gather([task("add-counts", _added, sums, top)])[0]
        return Census(counts, best.ranked())

    def partners(self, count: int) -> ScoredPairs:
        """Each protein in order, with its best partners, best first."""
        best = find_best(self.session, self.sweep, Wanted(0, count), "rank partners")
        return ScoredPairs.joined(self.session.gather(best.partners))


def _ratios(scorer: Scorer, a: Ids, b: Ids) -> dict[str, Floats]:
    return scorer.ratios(a, b, scorer.at(a, b))


def _count_tile(
    strips: Iterator[Strip], rows: slice, cols: slice, grid: tuple[Array, Array], top: int
) -> Census:
    edges, marked = grid
    ended, index = np.r_[edges, np.nan], index_edges(edges)
    counts = np.zeros((N_GROUPS, 2 * len(edges) + 1), np.int64)

    def counted() -> Iterator[Strip]:
        for some_rows, some_cols, scores in strips:
            count_scores(scores, marked[some_rows], marked[some_cols], ended, index, counts)
            if top:
                yield some_rows, some_cols, scores

    return Census(counts, best_of_tile(counted(), rows, cols, Wanted(top, 0), None).top)


def _added(parts: Sequence[Census], top: int) -> Census:
    best = ScoredPairs.best_of([part.best for part in parts], top)
    return Census(np.sum([part.counts for part in parts], axis=0), best)
