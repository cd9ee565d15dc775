"""Run a function over the scores of every tile, or over listed pairs, on the workers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import Delayed

from ppidask.arrays import Array, Floats, Ids
from ppidask.engine.checkpoints import Kept
from ppidask.engine.session import Session, tasks
from ppidask.engine.tiles import Blocks, Scope, strips
from ppidask.features.neighbours import NeighbourBlock, Neighbours
from ppidask.model.scorer import Scorer

Question = Callable[[Scorer, Ids, Ids], Any]

_LISTED = "score listed pairs"


@dataclass(frozen=True)
class Sweep:
    """A `Scorer`, a `Scope` and each block's `NeighbourBlock` (or none), all on the workers."""

    blocks: Blocks
    scorer: Delayed
    scope: Delayed | None = None
    neighbours: Sequence[Delayed] = ()

    def around(self, i: int, j: int) -> list[Delayed]:
        """The only neighbour lists that tile (i, j) needs."""
        return [self.neighbours[block] for block in sorted({i, j}) if self.neighbours]

    def tasks(
        self,
        name: str,
        reduce: Callable[..., Any],
        arguments: Callable[[int, int], Sequence[Any]] = lambda i, j: (),
        tiles: Sequence[tuple[int, int]] | None = None,
        keep: Callable[[int, int], Kept] | None = None,
    ) -> list[Delayed]:
        """For each tile, `reduce(its strips, its rows, its columns, *arguments(i, j))`."""
        scorer, scope, blocks = self.scorer, self.scope, self.blocks
        calls = [
            (
                keep(i, j) if keep else None,
                reduce,
                scorer,
                scope,
                self.around(i, j),
                blocks.span(i),
                blocks.span(j),
                *arguments(i, j),
            )
            for i, j in (blocks.tiles() if tiles is None else tiles)
        ]
        return tasks(name, _reduce_tile, calls)

    def ask(
        self, session: Session, question: Question, a: Ids, b: Ids, stage: str = _LISTED
    ) -> list[tuple[Array, Any]]:
        """Answers about listed pairs with a < b, each with the positions of its pairs.

        A task takes one block's pairs, or one tile's if they need its neighbour lists.
        """
        blocks, order = self.blocks, np.argsort(a, kind="stable")  # quick for a few sorted runs
        pairs, everyone = session.share((a.take(order), b.take(order))), slice(0, blocks.n_proteins)
        parts: list[tuple[list[Delayed], slice, slice]]
        parts = [([], blocks.span(i), everyone) for i in range(len(blocks))]
        if self.neighbours:
            parts = [(self.around(i, j), blocks.span(i), blocks.span(j)) for i, j in blocks.tiles()]
        calls = [(question, self.scorer, pairs, *part) for part in parts]
        answers = session.persist(stage, tasks(stage.replace(" ", "-"), _answer, calls))
        return [(order.take(own), found) for own, found in filter(None, session.gather(answers))]

    def scores(self, session: Session, a: Ids, b: Ids, stage: str = _LISTED) -> Floats:
        answers = self.ask(session, _scores, a, b, stage)
        scores = np.empty(len(a), answers[0][1].dtype if answers else np.float32)
        for positions, found in answers:
            scores[positions] = found
        return scores


def _scores(scorer: Scorer, a: Ids, b: Ids) -> Floats:
    return scorer.at(a, b)


def _answer(
    question: Question,
    scorer: Scorer,
    pairs: tuple[Ids, Ids],
    neighbours: list[NeighbourBlock],
    rows: slice,
    cols: slice,
) -> tuple[Array, Any] | None:
    a, b = pairs
    first, last = np.searchsorted(a, np.array([rows.start, rows.stop], a.dtype))
    inside = first + np.flatnonzero((b[first:last] >= cols.start) & (b[first:last] < cols.stop))
    if not len(inside):
        return None
    scorer = scorer.over(Neighbours(tuple(neighbours)))
    return inside, question(scorer, a.take(inside), b.take(inside))


def _reduce_tile(
    kept: Kept | None,
    reduce: Callable[..., Any],
    scorer: Scorer,
    scope: Scope | None,
    neighbours: list[NeighbourBlock],
    rows: slice,
    cols: slice,
    *arguments: Any,
) -> Any:
    scorer = scorer.over(Neighbours(tuple(neighbours)))
    work = partial(reduce, strips(scorer, scope or Scope(), rows, cols), rows, cols, *arguments)
    return kept.load_or(work) if kept else work()
