"""Sums over the partners that two proteins share, in ascending order from either side."""

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.kernels import kernel


@kernel
def group_pairs(a: Ids, b: Ids, n_proteins: int) -> tuple[Array, Ids, Array]:
    """Sort pairs by `a`, by counting: each protein's start, the sorted `b`, each pair's place."""
    groups = np.zeros(n_proteins + 2, np.int64)
    for protein in a:
        groups[protein + 2] += 1
    for protein in range(n_proteins):
        groups[protein + 2] += groups[protein + 1]
    others, places = np.empty(len(a), np.int32), np.empty(len(a), np.int64)
    for i in range(len(a)):
        places[i] = groups[a[i] + 1]
        others[places[i]] = b[i]
        groups[a[i] + 1] += 1
    return groups[:-1], others, places


@kernel
def _first_from(partners: Ids, low: int, high: int, least: int) -> int:
    """Bisect without branches, which the processor could not predict."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half * (partners[np.uint64(low + half - 1)] < least)
        size -= half
    return low + int(size == 1 and partners[np.uint64(low)] < least)


@kernel
def wedge_tile(
    starts: Ids,
    partners: Ids,
    outward: Floats,
    inward: Floats,
    sizes: Floats,
    overlap: np.float32,
    row: int,
    col: int,
    out: Floats,
) -> None:
    """Fill `out` with S = Σ h(u, z) + h(v, z), or with S / (size u + size v − overlap × S).

    `outward` is h and `inward` its transpose, cell by cell. `sizes` is empty for the plain sum.
    """
    stop = col + out.shape[1]
    for u in range(row, row + out.shape[0]):
        sums = out[u - row]
        for i in range(len(sums)):
            sums[i] = 0
        for p in range(starts[u], starts[u + 1]):
            z, half = partners[p], outward[p]
            first, last = np.int64(starts[z]), np.int64(starts[z + 1])
            if stop < len(starts) - 1:
                last = _first_from(partners, first, last, stop)
            first = _first_from(partners, first, last, max(col, u + 1))
            for q in range(np.uint64(first), np.uint64(last)):
                sums[np.uint64(partners[q] - col)] += half + inward[q]
        if len(sizes):
            own, theirs = sizes[u], sizes[col:stop]
            for i in range(len(sums)):
                sums[i] /= own + theirs[i] - overlap * sums[i]


@kernel
def wedges_at(starts: Ids, partners: Ids, outward: Floats, a: Ids, b: Ids) -> Floats:
    """The sum S of `wedge_tile` for single pairs."""
    out, halves = np.zeros(len(a), np.float32), np.zeros(len(starts), np.float32)
    shared, u = np.zeros(len(starts), np.float32), 0
    for i in range(len(a)):
        if i == 0 or a[i] != u:
            for p in range(starts[u], starts[u + 1]):
                shared[partners[p]] = 0
            u = a[i]
            for p in range(starts[u], starts[u + 1]):
                shared[partners[p]], halves[partners[p]] = 1, outward[p]
        total = np.float32(0)
        for q in range(np.uint64(starts[b[i]]), np.uint64(starts[b[i] + 1])):
            z = np.uint32(partners[q])
            total += shared[z] * (halves[z] + outward[q])
        out[i] = total
    return out


@kernel
def add_outer(tile: Floats, of_rows: Floats, of_cols: Floats, out: Floats) -> None:
    """tile + the outer product, in one pass."""
    for i in range(len(of_rows)):
        for j in range(len(of_cols)):
            out[i, j] = tile[i, j] + of_rows[i] * of_cols[j]
