"""Measure a scorer against all pairs without keeping them: each tile only counts its scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.engine.best import Scored, Wanted, best_of_tile, find_best
from ppidask.engine.pipeline import Fitted
from ppidask.engine.session import Session, task, tasks
from ppidask.engine.sweep import Sweep
from ppidask.engine.tiles import Scope, Strip
from ppidask.features.neighbours import NeighbourBlock, Neighbours
from ppidask.inputs import Pairs
from ppidask.kernels.counting import count_scores, index_edges
from ppidask.model.scorer import Scorer

N_GROUPS = 3


class Census(NamedTuple):
    """`counts` is by a pair's number of marked proteins, then by slot (see `kernels.counting`)."""

    counts: Array
    best: Scored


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
        scores = np.full(len(pairs), np.nan)
        for positions, found in self._ask(_scores, pairs):
            scores[positions] = found
        return scores

    def ratios(self, pairs: Pairs) -> dict[str, Floats]:
        ratios: dict[str, Floats] = {}
        for positions, found in self._ask(_ratios, pairs):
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

    def partners(self, count: int) -> Scored:
        """Each protein in order, with its best partners, best first."""
        best = find_best(self.session, self.sweep, Wanted(0, count), "rank partners")
        return Scored.joined(self.session.gather(best.partners))

    def _ask(self, question: Callable[..., Any], pairs: Pairs) -> list[tuple[Array, Any]]:
        """A task takes one block's pairs, or one tile's if they need its neighbour lists."""
        sweep, blocks = self.sweep, self.sweep.blocks
        shared, everyone = self.session.share((pairs.a, pairs.b)), slice(0, blocks.n_proteins)
        if sweep.neighbours:
            parts = [
                (sweep.around(i, j), blocks.span(i), blocks.span(j)) for i, j in blocks.tiles()
            ]
        else:
            parts = [([], blocks.span(i), everyone) for i in range(len(blocks))]
        calls = [(question, sweep.scorer, shared, *part) for part in parts]
        answers = self.session.persist("score listed pairs", tasks("score-listed", _answer, calls))
        return [answer for answer in self.session.gather(answers) if answer is not None]


def _scores(scorer: Scorer, a: Ids, b: Ids) -> Floats:
    return scorer.at(a, b)


def _ratios(scorer: Scorer, a: Ids, b: Ids) -> dict[str, Floats]:
    return scorer.ratios(a, b, scorer.at(a, b))


def _answer(
    question: Callable[..., Any],
    scorer: Scorer,
    pairs: tuple[Ids, Ids],
    around: list[NeighbourBlock],
    rows: slice,
    cols: slice,
) -> tuple[Array, Any] | None:
    a, b = pairs
    first, last = np.searchsorted(a, [rows.start, rows.stop])
    inside = first + np.flatnonzero((b[first:last] >= cols.start) & (b[first:last] < cols.stop))
    if not len(inside):
        return None
    return inside, question(scorer.over(Neighbours(tuple(around))), a[inside], b[inside])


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
    best = Scored.joined([part.best for part in parts]).best(top)
    return Census(np.sum([part.counts for part in parts], axis=0), best)
