"""Scott & Barton's transitive score: how much of two proteins' predicted neighbourhoods is shared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.features.neighbours import NeighbourBlock, Neighbours
from ppidask.features.products import listing
from ppidask.kernels import transitive as kernels
from ppidask.kernels.sparse import parts, row_sizes
from ppidask.storable import storable

TRANSITIVE = "transitive"


@storable("transitive")
class Transitive:
    """Weights count in whole `unit`ths, which is exact unless a protein's add up to billions."""

    unit: float
    count_bits: int
    neighbours: Neighbours = Neighbours()

    def over(self, neighbours: Neighbours) -> Transitive:
        return replace(self, neighbours=neighbours)

    @cached_property
    def _columns(self) -> dict[int, tuple[Ids, Array, Array]]:
        return {}

    def _words(self, weights: Floats) -> Array:
        words = np.empty(len(weights), np.int64)
        kernels.to_words(weights, self.unit, self.count_bits, words)
        return words

    def _rows(self, block: NeighbourBlock, rows: slice) -> tuple[Ids, Ids, Array]:
        starts = block.lists.indptr[rows.start : rows.stop + 1]
        cells = slice(starts[0], starts[-1])
        return starts - starts[0], block.lists.indices[cells], self._words(block.lists.data[cells])

    def _tile(
        self, left: NeighbourBlock, rows: slice, right: NeighbourBlock, cols: slice
    ) -> Floats:
        if right.start not in self._columns:
            lists = right.by_neighbour
            narrow = lists.indices.astype(np.uint16 if lists.shape[1] <= 2**16 else np.uint32)
            self._columns[right.start] = lists.indptr, narrow, self._words(lists.data)
        starts, members, words = self._columns[right.start]
        firsts, lasts = starts[:-1].copy(), starts[1:].copy()
        if cols.start > 0:
            kernels.advance_to(starts, members, cols.start, firsts)
        if cols.stop < right.lists.shape[0]:
            kernels.advance_to(starts, members, cols.stop, lasts)
        out = np.empty((rows.stop - rows.start, cols.stop - cols.start), np.float32)
        kernels.transitive_tile(
            self._rows(left, rows),
            (firsts, lasts, members, words),
            row_sizes(right.lists)[cols],
            right.start + cols.start,
            cols.start,
            self.unit,
            self.count_bits,
            out,
        )
        return out

    def tile(self, rows: slice, cols: slice) -> Floats:
        return self.neighbours.tile(rows, cols, self._tile)

    def _at(self, left: NeighbourBlock, a: Ids, right: NeighbourBlock, b: Ids) -> Floats:
        """The longer list is spread out, once for all its pairs, and the shorter one walked."""
        out = np.empty(len(a), np.float32)
        spread = np.zeros(left.lists.shape[1], np.int64)
        a_is_longer = row_sizes(left.lists).take(a) >= row_sizes(right.lists).take(b)
        for chosen, hub_block, hubs, block, others in [
            (np.flatnonzero(a_is_longer), left, a, right, b),
            (np.flatnonzero(~a_is_longer), right, b, left, a),
        ]:
            chosen = chosen[np.argsort(hubs[chosen].astype(np.uint16), kind="stable")]
            values = np.empty(len(chosen), np.float32)
            kernels.transitive_at(
                parts(hub_block.lists),
                parts(block.lists),
                hubs[chosen],
                others[chosen],
                block.start,
                self.unit,
                self.count_bits,
                spread,
                values,
            )
            out[chosen] = values
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        return self.neighbours.at(a, b, self._at)

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        (first, weights), (second, others) = self.neighbours.of(a), self.neighbours.of(b)
        common, here, there = np.intersect1d(first, second, return_indices=True)
        if not len(common):
            return "no predicted partners in common"
        strongest = common[np.argsort(-np.minimum(weights[here], others[there]), kind="stable")]
        return f"both are predicted to bind {listing(names[z] for z in strongest)}"


def fit_transitive(most_edges: int, most_weight: float) -> Transitive:
    """Size the words for the network's largest degree and largest weighted degree."""
    count_bits = max(most_edges.bit_length(), 1)
    weight_bits = int(2 * most_weight + 2).bit_length()
    return Transitive(2.0 ** min(62 - count_bits - weight_bits, 30), count_bits)
