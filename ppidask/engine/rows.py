"""The best pairs of a score that comes in whole rows, as a walk from one protein does.

Square tiles would repeat each walk for every block of columns. Here the tasks take turns at the
strips of the whole triangle, which also gives them equal work.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import cast

from dask.delayed import Delayed

from ppidask.engine import selection as best
from ppidask.engine.checkpoints import Kept
from ppidask.engine.pipeline import scope_of
from ppidask.engine.selection import Best, Heaps, TileBest, Wanted
from ppidask.engine.session import Session, task, tasks
from ppidask.engine.sweep import Sweep
from ppidask.engine.tiles import Scope, Strip, strips
from ppidask.model.scorer import Scorer, Untrained
from ppidask.pairs import ScoredPairs
from ppidask.store.state import State
from ppidask.topology.strongest import Search

_PROTEINS_PER_TURN = 50_000
"""A task per thread is fastest; larger networks get more, so that a lost worker loses less."""


def _best_of_turns(
    scorer: Scorer,
    scope: Scope,
    turn: range,
    wanted: Wanted,
    also: Callable[[Iterator[Strip], slice, slice], Iterator[Strip]] | None = None,
    kept: Kept | None = None,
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
    work = partial(best.best_of_tile, own, everyone, everyone, wanted, None)
    return kept.load_or(work) if kept else work()


def _of_block(span: slice, results: list[TileBest]) -> ScoredPairs:
    found = [result.of_rows for result in results if result.of_rows]
    heaps = best.merge_heaps([Heaps(scores[span], ids[span]) for scores, ids in found])
    return best.list_partners(span, heaps)


def _ranked(results: list[TileBest], top: int) -> ScoredPairs:
    return ScoredPairs.best_of([result.top for result in results], top).ranked()


def find_best_by_rows(
    session: Session, sweep: Sweep, wanted: Wanted, also: Delayed | None = None
) -> Best:
    """Like `find_best`, for a scorer that reads no neighbour blocks."""
    blocks, n = sweep.blocks, sweep.blocks.n_proteins
    n_turns = session.n_threads * (1 + n // _PROTEINS_PER_TURN)
    if session.checkpoints:
        n_turns = session.checkpoints.same_as_before("turns", n_turns)
    keep = session.keeping("score-rows", TileBest)
    calls = [
        (sweep.scorer, sweep.scope, range(i, n, n_turns), wanted, also, keep and keep(i, i))
        for i in range(n_turns)
    ]
    results = session.persist("score pairs", tasks("score-pairs", _best_of_turns, calls))
    spans = [(blocks.span(i), results) for i in range(len(blocks))]
    return Best(
        task("sort-best", _ranked, results, wanted.top),
        tasks("merge-partners", _of_block, spans),
        task("count-likely", sum, tasks("split-tile", attrgetter("n_likely"), zip(results))),
    )


def rank_in_threads(state: State, top: int) -> ScoredPairs:
    """An untrained score's best missing edges, in order, with no cluster."""
    session, scorer, n = Session(), cast(Untrained, state.scorer), len(state.names)
    n_turns = session.n_threads
    search = Search(n, state.known, scorer.strip_shape, n_turns, session.map)
    if state.between is None and (found := search.best(scorer.feature, top)):
        return ScoredPairs.best_of([ScoredPairs(*found)], top).ranked()
    scope, wanted = scope_of(state, missing_edges_only=True), Wanted(top, partners=0)
    turns = [range(turn, n, n_turns) for turn in range(n_turns)]
    return _ranked(
        session.map(lambda turn: _best_of_turns(scorer, scope, turn, wanted), turns), top
    )
