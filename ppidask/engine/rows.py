"""The best pairs of a score that comes in whole rows, as a walk from one protein does.

Square tiles would repeat each walk for every block of columns. Here the tasks take turns at the
strips of the whole triangle, which also gives them equal work.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import attrgetter

import numpy as np
from dask.delayed import Delayed

from ppidask.arrays import Array
from ppidask.engine import best
from ppidask.engine.best import Best, Floor, Heaps, Scored, TileBest, Wanted
from ppidask.engine.session import Session, task, tasks
from ppidask.engine.sweep import Sweep
from ppidask.engine.tiles import Scope, Strip, strips
from ppidask.model.scorer import Scorer

_PROTEINS_PER_TURN = 50_000
"""A task per thread is fastest; larger networks get more, so that a lost worker loses less."""
_SAMPLED_PROTEINS = 192
_MARGIN = 1.6


def _best_of_turns(
    scorer: Scorer,
    scope: Scope,
    turn: range,
    wanted: Wanted,
    also: Callable[[Iterator[Strip], slice, slice], Iterator[Strip]] | None = None,
    floor: Floor | None = None,
) -> TileBest:
    """`turn` has this task's strips as if each were one row high."""
    height, n = scorer.strip_shape[0], turn.stop
    everyone, name = slice(0, n), slice(turn.start, n)
    own: Iterator[Strip] = (
        strip
        for top in range(turn.start * height, n, turn.step * height)
        for strip in strips(scorer, scope, slice(top, min(top + height, n)), everyone)
    )
    own = also(own, name, name) if also else own
    return best.best_of_tile(own, everyone, everyone, wanted, None, floor)


def _of_block(span: slice, results: list[TileBest]) -> Scored:
    found = [result.of_rows for result in results if result.of_rows]
    return best.merge_partners(span, [Heaps(scores[span], ids[span]) for scores, ids in found])


def _ranked(results: list[TileBest], top: int) -> Scored:
    return Scored.joined([result.top for result in results]).best(top).ranked()


def find_best_by_rows(
    session: Session, sweep: Sweep, wanted: Wanted, also: Delayed | None = None
) -> Best:
    """Like `find_best`, for a scorer that reads no neighbour blocks."""
    blocks, n = sweep.blocks, sweep.blocks.n_proteins
    n_turns = session.n_threads * (1 + n // _PROTEINS_PER_TURN)
    calls = [
        (sweep.scorer, sweep.scope, range(i, n, n_turns), wanted, also) for i in range(n_turns)
    ]
    results = session.persist("score pairs", tasks("score-pairs", _best_of_turns, calls))
    spans = [(blocks.span(i), results) for i in range(len(blocks))]
    return Best(
        task("sort-best", _ranked, results, wanted.top),
        tasks("merge-partners", _of_block, spans),
        task("count-likely", sum, tasks("split-tile", attrgetter("n_likely"), zip(results))),
    )


def _likely_floor(scorer: Scorer, scope: Scope, degrees: Array, top: int) -> Floor | None:
    """A score that somewhat more than `top` pairs probably reach, from a sample of all degrees."""
    n, size = len(degrees), _SAMPLED_PROTEINS
    expected = int(_MARGIN * top * 2 * (size / n) ** 2) + 10
    if not top or n < 10 * size or expected > size**2 // 2 or scope.between:
        return None
    picks = ((np.arange(2 * size) + 0.5) * n / (2 * size)).astype(int)
    sample = np.argsort(degrees, kind="stable")[picks].astype(np.int32)
    a, b = np.repeat(sample[::2], size), np.tile(sample[1::2], size)
    scores = scorer.at(a, b)
    if scope.left_out:
        scores += scope.left_out.at(a, b)
    return Floor(float(np.sort(np.nan_to_num(scores, nan=-np.inf))[-expected]), n)


def rank_in_threads(scorer: Scorer, scope: Scope, degrees: Array, top: int) -> Scored:
    """The best pairs in order, with no cluster. A guessed floor saves time, and never a pair."""
    session, wanted = Session(), Wanted(top, partners=0)
    n_turns = session.n_threads

    def rank(floor: Floor | None) -> Scored:
        def take_turn(turn: int) -> TileBest:
            return _best_of_turns(
                scorer, scope, range(turn, len(degrees), n_turns), wanted, None, floor
            )

        return _ranked(session.map(take_turn, range(n_turns)), top)

    guess = _likely_floor(scorer, scope, degrees, top)
    ranking = rank(guess)
    return rank(None) if guess and len(ranking.a) < top else ranking
