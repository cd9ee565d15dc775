"""Scores that count or weigh the partners two proteins share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ppidask.arrays import Floats, Ids, Sparse, logarithm, shape_of
from ppidask.features.products import listing
from ppidask.kernels.search import as_ids
from ppidask.kernels.shared_partners import Halves, wedge_tile, wedges_at
from ppidask.kernels.sparse import as_csr, parts, row_of_cell
from ppidask.storable import storable
from ppidask.topology.graph import counted, degrees, shared_partners


@storable("shared-partners")
class SharedPartners:
    """S = Σ h(u, z) + h(v, z) over shared partners z; with sizes, S / (both sizes − overlap × S).

    `halves` is h. Its cells are those of a symmetric matrix, but its values need not be.
    """

    halves: Sparse
    sizes: Floats | None = None
    overlap: float = 0

    @cached_property
    def terms(self) -> tuple[Halves, Floats, np.float32]:
        """What the kernels need."""
        values = self.halves.data
        inward = values if (values == values[:1]).all() else self.halves.T.tocsr().data
        sizes = np.empty(0, np.float32) if self.sizes is None else self.sizes
        return (*parts(self.halves), inward), sizes, np.float32(self.overlap)

    def tile(self, rows: slice, cols: slice) -> Floats:
        out = np.empty(shape_of(rows, cols), np.float32)
        wedge_tile(*self.terms, rows.start, cols.start, out)
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        sums = wedges_at(*parts(self.halves), as_ids(a), as_ids(b))
        if self.sizes is not None:
            sums /= self.sizes[a] + self.sizes[b] - np.float32(self.overlap) * sums
        return sums

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        shared = [names[z] for z in shared_partners(self.halves, a, b)]
        if not shared:
            return "no shared partner"
        return f"{counted(len(shared), 'shared partner')}: {listing(shared)}"


def _halves(adjacency: Sparse, values: Any = 0.5) -> Sparse:
    """Unlike `with_values` this keeps zeros, so that the cells stay symmetric."""
    data = np.full(adjacency.nnz, values, np.float32)
    return sparse.csr_array((data, adjacency.indices, adjacency.indptr), adjacency.shape)


def _sizes(adjacency: Sparse) -> Floats:
    """Degrees, with 1 for an isolated protein, so that 0/0 comes out as 0."""
    return np.maximum(degrees(adjacency), 1)


def fit_common_neighbours(adjacency: Sparse) -> SharedPartners:
    return SharedPartners(_halves(adjacency))


def fit_jaccard(adjacency: Sparse) -> SharedPartners:
    return SharedPartners(_halves(adjacency), _sizes(adjacency), overlap=1)


def fit_dice(adjacency: Sparse) -> SharedPartners:
    return SharedPartners(_halves(adjacency), _sizes(adjacency) / 2)


def fit_adamic_adar(adjacency: Sparse) -> SharedPartners:
    # A protein of degree 1 is nobody's shared partner, so any finite weight will do for it.
    weights = 0.5 / logarithm(np.maximum(degrees(adjacency), 2))
    return SharedPartners(_halves(adjacency, weights[adjacency.indices]))


def fit_resource_allocation(adjacency: Sparse) -> SharedPartners:
    return SharedPartners(_halves(adjacency, 0.5 / degrees(adjacency)[adjacency.indices]))


def fit_iterative_cd(weights: Sparse, rounds: int) -> SharedPartners:
    """Update the edges' weights `rounds` − 1 times. Scoring a pair is the last round."""

    def adjust_cd(weights: Sparse) -> SharedPartners:
        strengths = weights.sum(axis=1, dtype=np.float64)
        mean = strengths.sum() / max(np.count_nonzero(degrees(weights)), 1)
        return SharedPartners(weights, np.maximum(strengths, mean or 1).astype(np.float32))

    for _ in range(rounds - 1):
        weights = _halves(weights, adjust_cd(weights).at(row_of_cell(weights), weights.indices))
    return adjust_cd(weights)


@storable("overlap")
class Overlap:
    """A formula of two proteins' sizes and of one or two sums over their shared partners."""

    formula: str
    sums: tuple[SharedPartners, ...]
    sizes: Floats
    parameter: float = 0

    def tile(self, rows: slice, cols: slice) -> Floats:
        sums = (part.tile(rows, cols) for part in self.sums)
        return _FORMULAS[self.formula](
            self.parameter, self.sizes[rows, None], self.sizes[cols], *sums
        )

    def at(self, a: Ids, b: Ids) -> Floats:
        sums = (part.at(a, b) for part in self.sums)
        return _FORMULAS[self.formula](self.parameter, self.sizes[a], self.sizes[b], *sums)

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        return self.sums[0].why(a, b, names)


def _cosine(_: float, u: Floats, v: Floats, shared: Floats) -> Floats:
    return shared / np.sqrt(u * v)


def _collaborative(power: float, u: Floats, v: Floats, shared: Floats, around: Floats) -> Floats:
    # In float64, so that rounding hides any difference between NumPy's vector and scalar powers.
    support = (around / np.maximum(2 * shared, 1)).astype(np.float64) ** power
    return _cosine(0, u, v, shared) * support.astype(np.float32)


def _cd_distance(_: float, u: Floats, v: Floats, shared: Floats) -> Floats:
    return (u + v - 2 * shared) / (u + v)


def _fs_weight(mean_degree: float, u: Floats, v: Floats, shared: Floats) -> Floats:
    # |Mu \ Mv| + 2c + max(0, mean − |Mu|) is max(|Mu|, mean) + c.
    u, v = np.maximum(u, mean_degree), np.maximum(v, mean_degree)
    return (2 * shared / (u + shared)) * (2 * shared / (v + shared))


_FORMULAS: dict[str, Callable[..., Floats]] = {
    "cosine": _cosine,
    "collaborative": _collaborative,
    "cd-distance": _cd_distance,
    "fs-weight": _fs_weight,
}


def fit_cosine(adjacency: Sparse, shrinkage: float = 0) -> Overlap:
    return Overlap("cosine", (fit_common_neighbours(adjacency),), _sizes(adjacency) + shrinkage)


def fit_collaborative(adjacency: Sparse, shrinkage: float, power: float) -> Overlap:
    cosine = fit_cosine(adjacency, shrinkage)
    around = _halves(adjacency, cosine.at(row_of_cell(adjacency), adjacency.indices))
    return Overlap("collaborative", (*cosine.sums, SharedPartners(around)), cosine.sizes, power)


def _with_selves(adjacency: Sparse, formula: str, parameter: float = 0) -> Overlap:
    closed = as_csr(adjacency + sparse.eye_array(adjacency.shape[0]))
    return Overlap(formula, (fit_common_neighbours(closed),), degrees(closed), parameter)


def fit_cd_distance(adjacency: Sparse) -> Overlap:
    return _with_selves(adjacency, "cd-distance")


def fit_fs_weight(adjacency: Sparse) -> Overlap:
    mean_degree = adjacency.nnz / max(np.count_nonzero(degrees(adjacency)), 1)
    return _with_selves(adjacency, "fs-weight", float(mean_degree))


@storable("degree-product")
class DegreeProduct:
    """The null model: well-connected proteins are likely to gain partners."""

    degrees: Floats

    def tile(self, rows: slice, cols: slice) -> Floats:
        return self.degrees[rows, None] * self.degrees[cols]

    def at(self, a: Ids, b: Ids) -> Floats:
        return self.degrees[a] * self.degrees[b]

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        partners = (f"{names[x]} has {counted(int(self.degrees[x]), 'partner')}" for x in (a, b))
        return " and ".join(partners)


def fit_degree_product(adjacency: Sparse) -> DegreeProduct:
    return DegreeProduct(degrees(adjacency))
