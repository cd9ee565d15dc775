"""PageRank Affinity (Voevodski, Teng & Xia 2009)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ppidask.arrays import Array, Floats, Ids, Sparse, shape_of
from ppidask.kernels.search import Groups, as_ids, by_first
from ppidask.kernels.simd import LANES, lane_table
from ppidask.kernels.sparse import as_csr
from ppidask.kernels.walks import settle_walks
from ppidask.storable import storable
from ppidask.topology.graph import degrees


@storable("pagerank-affinity")
class PageRankAffinity:
    """min(p_u(v), p_v(u)), where p_u is the stationary walk that restarts at u.

    In an undirected network p_u(v) / degree v = p_v(u) / degree u, so the walk from the smaller
    protein gives both. Proteins are renumbered by degree in `adjacency`, to `position`, which keeps
    the hubs in the cache and the loops predictable.
    """

    adjacency: Sparse
    position: Ids
    restart: float
    pace: Floats

    @cached_property
    def _degrees(self) -> Floats:
        return degrees(self.adjacency)[self.position]

    def _walks(self, seeds: Array) -> Floats:
        """p_seed(v) / degree v, positions × lanes."""
        graph, onward = self.adjacency, np.float32(1 - self.restart)
        steps = onward / np.maximum(degrees(graph), 1)
        now, old = lane_table(len(steps)), lane_table(len(steps))
        settle_walks(graph.indptr, graph.indices, steps, self.position[seeds], self.pace, now, old)
        return now.reshape(-1, LANES)

    def _affinity(self, visits: Floats, u: Floats, v: Floats) -> Floats:
        scale = np.float32(self.restart / (1 - self.restart))
        return np.maximum(visits, 0) * scale * np.minimum(u, v)

    def tile(self, rows: slice, cols: slice) -> Floats:
        visits = np.zeros(shape_of(rows, cols), np.float32)
        seeds = np.flatnonzero(self._degrees[rows])
        for start in range(0, len(seeds), LANES):
            batch = seeds[start : start + LANES]
            walks = self._walks(batch + rows.start).take(self.position[cols], axis=0)
            visits[batch] = walks.T[: len(batch)]
        return self._affinity(visits, self._degrees[rows, None], self._degrees[cols])

    def at(self, a: Ids, b: Ids) -> Floats:
        def visits(groups: Groups) -> Floats:
            seeds, firsts, others = groups
            found = np.zeros(len(others), np.float32)
            for start in range(0, len(seeds), LANES):
                batch, bounds = seeds[start : start + LANES], firsts[start : start + LANES + 1]
                lanes = np.repeat(np.arange(len(batch)), np.diff(bounds))
                span = slice(bounds[0], bounds[-1])
                found[span] = self._walks(batch)[self.position[others[span]], lanes]
            return found

        found = by_first(np.minimum(a, b), np.maximum(a, b), visits)
        return self._affinity(found, self._degrees[a], self._degrees[b])

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        share = self.at(as_ids([a]), as_ids([b]))[0]
        if not share:
            return "no walk from one reaches the other"
        return (
            f"a walk that restarts at either spends at least {share:.3%} of its time at the other"
        )


def _chebyshev_weights(radius: float, tolerance: float) -> Floats:
    """An even number of rounds, after which the error is under `tolerance` for any network."""
    rate = radius / (1 + np.sqrt(1 - radius**2))
    rounds = 2 * max(int(np.ceil(np.log(tolerance / 2) / np.log(rate) / 2)), 1)
    weights = [1.0, 1 / (1 - radius**2 / 2)]
    while len(weights) < rounds:
        weights.append(1 / (1 - radius**2 * weights[-1] / 4))
    return np.array(weights, np.float32)


def fit_pagerank_affinity(adjacency: Sparse, restart: float, tolerance: float) -> PageRankAffinity:
    order = np.argsort(-degrees(adjacency), kind="stable")
    pace = _chebyshev_weights(1 - restart, tolerance)
    return PageRankAffinity(
        as_csr(adjacency[order][:, order]), as_ids(np.argsort(order)), float(restart), pace
    )
