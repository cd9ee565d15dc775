"""A network's low-rank approximation: the strongest patterns in who binds whom."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ppidask.arrays import Floats, Ids, Sparse, power
from ppidask.features.products import DenseProduct, one, rounded_units
from ppidask.kernels.algebra import exact_product, orthonormal, symmetric_eigen
from ppidask.kernels.sparse import scaled
from ppidask.storable import storable
from ppidask.topology.graph import degrees

_DAMPING = 0.35
"""Edges are divided by this power of both degrees, or the patterns would all be hubs."""
_NOISE = 0.7
"""This share of the weakest kept eigenvalue is taken off every one."""
_SPARE_VECTORS = 32
_ROUNDS = 3


@storable("low-rank")
class LowRank:
    """The approximated adjacency matrix: a cosine, times both proteins' `lengths`."""

    cosine: DenseProduct
    lengths: Floats

    def tile(self, rows: slice, cols: slice) -> Floats:
        out = self.cosine.tile(rows, cols)
        out *= self.lengths[rows, None] * self.lengths[cols]
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        return self.cosine.at(a, b) * (self.lengths[a] * self.lengths[b])

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        rank, value = self.cosine.left.shape[1], self.at(one(a), one(b))[0]
        return f"the network's {rank} strongest patterns rebuild this edge as {value:.2g}"


def strongest_patterns(adjacency: Sparse, count: int) -> tuple[Floats, Floats]:
    """Eigenvalues, largest in size first, and their vectors, by seeded subspace iteration."""
    damping = power(degrees(adjacency) + 1, -_DAMPING)
    matrix, n = scaled(adjacency, damping, damping), len(damping)
    basis = np.random.default_rng(0).standard_normal((n, min(count + _SPARE_VECTORS, n)), "f")
    for _ in range(_ROUNDS):
        basis = orthonormal(matrix @ (matrix @ basis)).astype(np.float32)
        basis = basis[:, basis.any(axis=0)]  # a small network has fewer patterns
    values, turn = symmetric_eigen(exact_product(basis.T, matrix @ basis))
    order = np.argsort(-np.abs(values), kind="stable")[:count]
    vectors = exact_product(basis, turn[:, order]) / damping[:, None]
    return values[order].astype(np.float32), vectors.astype(np.float32)


def fit_low_rank(values: Floats, vectors: Floats, rank: int) -> LowRank:
    sizes = np.abs(values[:rank])
    rows = vectors[:, :rank] * np.sqrt(sizes - _NOISE * sizes.min(initial=np.inf))
    units = np.nan_to_num(rounded_units(rows.astype(np.float64)))
    phrase = "their places in the network's patterns match by {value:.2f}"
    cosine = DenseProduct(units, units * np.sign(values[:rank]), phrase)
    return LowRank(cosine, np.linalg.norm(rows, axis=1))
