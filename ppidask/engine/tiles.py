"""Protein blocks, the tiles of the upper triangle, and the strips in which a tile is scored."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, inf, sqrt

import numpy as np

from ppidask.arrays import Flags, Floats
from ppidask.features import DENSE_SHARE
from ppidask.features.products import ListedPairs, chosen_cells
from ppidask.model.scorer import Scorer
from ppidask.progress import log

Strip = tuple[slice, slice, Floats]
"""Rows, columns and their scores, NaN for a cell that is no pair or is not wanted."""

TILES_PER_THREAD = 9
_LEAST_BLOCK, _LARGEST_BLOCK = 1024, 8192
_MOST_SMALL_BLOCKS = 50  # tasks grow with the square of this, and each takes time and memory
_TILE_BYTES_PER_PAIR = 16  # a quarter of a thread's memory, if one pair in 20 is kept as an edge
_CELLS_AT_ONCE = 2**20  # handed on, so that a reader's own arrays stay small


@dataclass(frozen=True)
class Blocks:
    n_proteins: int
    size: int

    @classmethod
    def choose(
        cls, n_proteins: int, n_threads: int, size: int | None = None, thread_bytes: float = inf
    ) -> Blocks:
        """Enough tiles to keep every thread busy to the end, each within a thread's memory."""
        if size is None:
            count = min(round(sqrt(2 * TILES_PER_THREAD * n_threads)), n_proteins // _LEAST_BLOCK)
            largest = min(_LARGEST_BLOCK, sqrt(thread_bytes / _TILE_BYTES_PER_PAIR))
            size = ceil(n_proteins / max(count, ceil(n_proteins / largest), 1))
        elif size < (least := min(ceil(n_proteins / _MOST_SMALL_BLOCKS), _LEAST_BLOCK)):
            log.warning("cluster.block_size is raised to %d: %d makes too many tasks.", least, size)
            size = least
        return cls(n_proteins, max(min(size, n_proteins), 1))

    def __len__(self) -> int:
        return ceil(self.n_proteins / self.size)

    def span(self, block: int) -> slice:
        return slice(block * self.size, min((block + 1) * self.size, self.n_proteins))

    def tiles(self) -> list[tuple[int, int]]:
        """The block pairs (i, j) with i <= j, so that no pair is scored twice."""
        return [(i, j) for i in range(len(self)) for j in range(i, len(self))]


@dataclass(frozen=True, eq=False)
class Scope:
    """Which pairs are ranked: those `between` two sets, if given, that are not `left_out`."""

    between: tuple[Flags, Flags] | None = None
    left_out: ListedPairs | None = None


def strips(scorer: Scorer, scope: Scope, rows: slice, cols: slice) -> Iterator[Strip]:
    """Score a tile strip by strip, row after row, so that its size does not set the memory."""
    height, width = scorer.strip_shape
    for top in range(rows.start, rows.stop, height):
        some_rows = slice(top, min(top + height, rows.stop))
        for left in range(max(cols.start, top), cols.stop, width):
            some_cols = slice(left, min(left + width, cols.stop))
            scores = _score(scorer, scope, some_rows, some_cols)
            if scores is None:
                continue
            if left < some_rows.stop:
                corner = scores[:, : some_rows.stop - left]
                corner[np.tri(corner.shape[0], corner.shape[1], k=top - left, dtype=bool)] = np.nan
            if scope.left_out:
                scope.left_out.overwrite(scores, some_rows, some_cols)
            step = max(_CELLS_AT_ONCE // scores.shape[1], 1)
            for first in range(top, some_rows.stop, step):
                few = slice(first, min(first + step, some_rows.stop))
                yield few, some_cols, scores[few.start - top : few.stop - top]


def _score(scorer: Scorer, scope: Scope, rows: slice, cols: slice) -> Floats | None:
    if scope.between is None:
        return scorer.tile(rows, cols)
    first, second = scope.between
    wanted = np.outer(first[rows], second[cols]) | np.outer(second[rows], first[cols])
    if not (count := np.count_nonzero(wanted)):
        return None
    if count > DENSE_SHARE * wanted.size:
        return np.where(wanted, scorer.tile(rows, cols), np.nan)
    cells, a, b = chosen_cells(wanted, rows, cols)
    values = scorer.at(a[a < b], b[a < b])
    scores = np.full(wanted.shape, np.nan, values.dtype)
    scores.put(cells[a < b], values)
    return scores
