"""The best pairs, overall and for each protein. Ties go to the earlier names.

Tiles go in waves, from the diagonal outwards. What the earlier waves found is a floor that the true
best must reach, so a tile discards nearly every pair with one comparison.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple, cast

import numpy as np
from dask.delayed import Delayed

from ppidask.arrays import Floats, Ids
from ppidask.engine.session import Session, task, tasks
from ppidask.engine.sweep import Sweep
from ppidask.engine.tiles import TILES_PER_THREAD, Strip
from ppidask.kernels import selection as kernels
from ppidask.pairs import ScoredPairs

_MERGED_AT_ONCE = 32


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
    top: ScoredPairs
    of_rows: Heaps | None
    of_cols: Heaps | None
    n_likely: int


class Floor(NamedTuple):
    """The worst pair that is still among the best: an equal score must start no later."""

    score: float = -np.inf
    a: int = -1

    @classmethod
    def of(cls, pairs: ScoredPairs, top: int) -> Floor:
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
    pieces: list[ScoredPairs] = []
    of_rows = of_cols = None
    n_likely, floor = 0, floor or Floor.of(ScoredPairs.joined([]), wanted.top)
    for some_rows, some_cols, scores in also(strips, rows, cols) if also else strips:
        if of_rows is None or of_cols is None:
            # A column's partners here are earlier than those of past waves, so they win ties.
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
        pieces.append(ScoredPairs.joined([ScoredPairs(*kept).take(slice(count))]))
        if wanted.likely < np.inf:
            n_likely += int(np.count_nonzero(scores > wanted.likely))
        if sum(len(piece.a) for piece in pieces) > 2 * wanted.top:
            pieces = [ScoredPairs.best_of(pieces, wanted.top)]
            floor = Floor.of(pieces[0], wanted.top)
    return TileBest(ScoredPairs.best_of(pieces, wanted.top), of_rows, of_cols, n_likely)


def _floors(heaps: Heaps | None) -> Floats | None:
    return None if heaps is None else heaps.scores[:, 0].copy()


def merge_heaps(pieces: Sequence[Heaps | None]) -> Heaps | None:
    if not (found := [piece for piece in pieces if piece is not None]):
        return None
    n_proteins, size = found[0].ids.shape
    heaps = Heaps.above(np.full(n_proteins, -np.inf, found[0].scores.dtype), size)
    for piece in found:
        kernels.merge_heaps(*heaps, *piece)
    return heaps


def list_partners(span: slice, heaps: Heaps | None) -> ScoredPairs:
    """A block's proteins, in order, each with its partners, best first."""
    if heaps is None:
        return ScoredPairs.joined([])
    scores, ids = heaps.scores.copy(), heaps.ids.copy()
    kernels.sort_heaps(scores, ids)
    proteins = np.repeat(np.arange(span.start, span.stop, dtype=np.int32), ids.shape[1])
    return ScoredPairs(proteins, ids.ravel(), scores.ravel()).take(ids.ravel() >= 0)


@dataclass(frozen=True)
class Best:
    """On the workers: the ranking, the partners of each block, and a count."""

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
    keep, counts = session.keeping(name, TileBest), list[Delayed]()
    top = task("merge-best", ScoredPairs.joined, ())
    heaps: list[Delayed | None] = [None] * len(blocks)

    def pick(part: str, results: Sequence[Delayed]) -> list[Delayed]:
        return tasks("split-tile", attrgetter(part), zip(results))

    def score(wave: list[tuple[int, int]]) -> list[Delayed]:
        floor = task("find-floors", Floor.of, top, wanted.top)
        floors = tasks("find-floors", _floors, zip(heaps))
        return sweep.tasks(
            name, best_of_tile, lambda i, j: (wanted, also, floor, floors[i], floors[j]), wave, keep
        )

    for wave in _waves(len(blocks), session.n_threads):
        results = score(wave)
        counts += pick("n_likely", results)
        top = _merge_best([top, *pick("top", results)], wanted.top)
        pieces: dict[int, list[Delayed]] = defaultdict(list)
        both = zip(wave, pick("of_rows", results), pick("of_cols", results), strict=True)
        for (i, j), of_rows, of_cols in both:
            pieces[i].append(of_rows)
            pieces[j] += [of_cols] if i != j else []
        calls = [([heaps[i], *own],) for i, own in pieces.items()]
        for i, merged in zip(pieces, tasks("merge-partners", merge_heaps, calls), strict=True):
            heaps[i] = merged

    top, *held = session.persist(stage, [top, *cast(list[Delayed], heaps), *counts])
    spans = map(blocks.span, range(len(blocks)))
    return Best(
        task("sort-best", ScoredPairs.ranked, top),
        tasks("list-partners", list_partners, zip(spans, held, strict=False)),
        task("count-likely", sum, held[len(blocks) :]),
    )


def _waves(n_blocks: int, n_threads: int) -> list[list[tuple[int, int]]]:
    """Tiles from the diagonal outwards. Only one wave's candidates are in memory at a time."""
    tiles = [(i, i + offset) for offset in range(n_blocks) for i in range(n_blocks - offset)]
    size = max(2 * n_blocks, TILES_PER_THREAD * n_threads)
    starts = sorted({0, min(n_threads, n_blocks), *range(n_blocks, len(tiles), size), len(tiles)})
    return [tiles[start:stop] for start, stop in pairwise(starts)]


def _merge_best(pieces: list[Delayed], top: int) -> Delayed:
    """Each piece can hold `top` pairs, so no one task takes many."""
    while len(pieces) > _MERGED_AT_ONCE:
        groups = range(0, len(pieces), _MERGED_AT_ONCE)
        calls = [(pieces[first : first + _MERGED_AT_ONCE], top) for first in groups]
        pieces = tasks("merge-best", ScoredPairs.best_of, calls)
    return task("merge-best", ScoredPairs.best_of, pieces, top)
