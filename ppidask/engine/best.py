"""The best pairs, overall and for each protein. Ties go to the earlier names.

The diagonal tiles go first. What they find is a floor that the true best must reach, so the other
tiles discard nearly every pair with one comparison.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from ppidask.arrays import Floats, Ids
from ppidask.engine.scored import Scored
from ppidask.engine.session import Session, task, tasks
from ppidask.engine.sweep import Sweep
from ppidask.engine.tiles import Strip
from ppidask.kernels import best as kernels


class Heaps(NamedTuple):
    """Each protein's best partners so far. An id of -1 is an empty slot, which holds the floor."""

    scores: Floats
    ids: Ids

    @classmethod
    def above(cls, floors: Floats, size: int) -> Heaps:
        return cls(np.repeat(floors[:, None], size, 1), np.full((len(floors), size), -1, np.int32))


@dataclass(frozen=True)
class Wanted:
    """The best `top` pairs, each protein's best `partners`, and the count above `likely`."""

    top: int
    partners: int
    likely: float = np.inf


class TileBest(NamedTuple):
    top: Scored
    of_rows: Heaps | None
    of_cols: Heaps | None
    n_likely: int


class Floor(NamedTuple):
    """The worst pair that is still among the best: an equal score must start no later."""

    score: float = -np.inf
    a: int = -1

    @classmethod
    def of(cls, pairs: Scored, top: int) -> Floor:
        if top == 0 or len(pairs.a) < top:
            return cls(-np.inf if top else np.inf)
        worst = pairs.score.min()
        return cls(float(worst), int(pairs.a[pairs.score == worst].max()))

    def by_row(self, rows: slice, dtype: np.dtype[np.floating]) -> Floats:
        floors = np.full(rows.stop - rows.start, self.score, dtype)
        may_tie = floors[: max(self.a + 1 - rows.start, 0)]
        np.nextafter(may_tie, -np.inf, out=may_tie)
        return floors


def _heaps(span: slice, floors: Floats | None, wanted: Wanted, like: Floats) -> Heaps:
    if floors is None or not wanted.partners:
        floors = np.full(span.stop - span.start, -np.inf if wanted.partners else np.inf)
    return Heaps.above(floors.astype(like.dtype), max(wanted.partners, 1))


def best_of_tile(
    strips: Iterator[Strip],
    rows: slice,
    cols: slice,
    wanted: Wanted,
    also: Callable[[Iterator[Strip], slice, slice], Iterator[Strip]] | None,
    floor: Floor | None = None,
    row_floors: Floats | None = None,
    col_floors: Floats | None = None,
) -> TileBest:
    pieces: list[Scored] = []
    of_rows = of_cols = None
    n_likely, floor = 0, floor or Floor.of(Scored.joined([]), wanted.top)
    for some_rows, some_cols, scores in also(strips, rows, cols) if also else strips:
        if of_rows is None or of_cols is None:
            # A column's partners here are earlier than those on the diagonal, so they win ties.
            lowered = None if col_floors is None else np.nextafter(col_floors, -np.inf)
            of_rows = _heaps(rows, row_floors, wanted, scores)
            of_cols = of_rows if rows == cols else _heaps(cols, lowered, wanted, scores)
            row_roots = of_rows.scores[:, 0].copy()
            col_roots = row_roots if rows == cols else of_cols.scores[:, 0].copy()
        r = slice(some_rows.start - rows.start, some_rows.stop - rows.start)
        c = slice(some_cols.start - cols.start, some_cols.stop - cols.start)
        ends = np.empty((2, scores.size), np.int32)
        kept = ends[0], ends[1], np.empty(scores.size, scores.dtype)
        count = kernels.collect(
            scores,
            (some_rows.start, some_cols.start),
            floor.by_row(some_rows, scores.dtype),
            (of_rows.scores[r], of_rows.ids[r], row_roots[r]),
            (of_cols.scores[c], of_cols.ids[c], col_roots[c]),
            kept,
        )
        pieces.append(Scored.joined([Scored(*kept).take(slice(count))]))
        if wanted.likely < np.inf:
            n_likely += int(np.count_nonzero(scores > wanted.likely))
        if sum(len(piece.a) for piece in pieces) > 2 * wanted.top:
            pieces = [Scored.best_of(pieces, wanted.top)]
            floor = Floor.of(pieces[0], wanted.top)
    return TileBest(Scored.best_of(pieces, wanted.top), of_rows, of_cols, n_likely)


def _floors(diagonal: TileBest) -> Floats | None:
    return None if diagonal.of_rows is None else diagonal.of_rows.scores[:, 0].copy()


def merge_partners(span: slice, pieces: Sequence[Heaps | None]) -> Scored:
    """A block's proteins, in order, each with its partners, best first."""
    found = [piece for piece in pieces if piece is not None]
    if not found:
        return Scored.joined([])
    n_proteins, size = found[0].ids.shape
    heaps = Heaps.above(np.full(n_proteins, -np.inf, found[0].scores.dtype), size)
    for piece in found:
        kernels.merge_heaps(*heaps, *piece)
    kernels.sort_heaps(*heaps)
    proteins = np.repeat(np.arange(span.start, span.stop, dtype=np.int32), size)
    return Scored(proteins, heaps.ids.ravel(), heaps.scores.ravel()).take(heaps.ids.ravel() >= 0)


@dataclass(frozen=True)
class Best:
    """On the workers: a `Scored` in rank order, one of partners for each block, and a count."""

    ranking: Delayed
    partners: list[Delayed]
    n_likely: Delayed


def find_best(
    session: Session,
    sweep: Sweep,
    wanted: Wanted,
    stage: str = "score pairs",
    also: Delayed | None = None,
) -> Best:
    """`also` gives a function that a tile's strips pass through, say to be written."""
    blocks, name = sweep.blocks, stage.replace(" ", "-")
    on, off = (
        [tile for tile in blocks.tiles() if (tile[0] == tile[1]) == x] for x in (True, False)
    )

    def pick(part: str, results: Sequence[Delayed]) -> list[Delayed]:
        return tasks("split-tile", attrgetter(part), [(result,) for result in results])

    def merge(pieces: list[Delayed]) -> Delayed:
        # The candidates add up to `top` for each block, so no one task takes many blocks' worth.
        if (n_groups := len(blocks) // 8) > 1:
            groups = [(pieces[first::n_groups], wanted.top) for first in range(n_groups)]
            pieces = tasks("merge-best", Scored.best_of, groups)
        return task("merge-best", Scored.best_of, pieces, wanted.top)

    keep = session.keeping(name, TileBest)
    # The diagonal's first tiles, one for each thread, give its other tiles a floor too.
    lead, later = on[: session.n_threads], on[session.n_threads :]
    first = sweep.tasks(name, best_of_tile, lambda i, j: (wanted, also), lead, keep)
    top_on = merge(pick("top", first))
    early = task("find-floors", Floor.of, top_on, wanted.top)
    first += sweep.tasks(name, best_of_tile, lambda i, j: (wanted, also, early), later, keep)
    top_on = merge([top_on, *pick("top", first[len(lead) :])])
    floor = task("find-floors", Floor.of, top_on, wanted.top)
    floors = tasks("find-floors", _floors, [(result,) for result in first])
    rest = sweep.tasks(
        name, best_of_tile, lambda i, j: (wanted, also, floor, floors[i], floors[j]), off, keep
    )
    top_on, *results = session.persist(stage, [top_on, *first, *rest])

    heaps: list[list[Delayed]] = [[] for _ in range(len(blocks))]
    for (i, _), piece in zip(on + off, pick("of_rows", results), strict=True):
        heaps[i].append(piece)
    for (_, j), piece in zip(off, pick("of_cols", results[len(on) :]), strict=True):
        heaps[j].append(piece)
    top = merge([top_on, *pick("top", results[len(on) :])])
    return Best(
        task("sort-best", Scored.ranked, top),
        tasks("merge-partners", merge_partners, [(blocks.span(i), h) for i, h in enumerate(heaps)]),
        task("count-likely", sum, pick("n_likely", results)),
    )
