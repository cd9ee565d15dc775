"""Sums over the partners that two proteins share, in ascending order from either side."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ppidask.arrays import Floats, Ids, Index
from ppidask.kernels import kernel
from ppidask.kernels.search import first_at_least
from ppidask.kernels.simd import LANES, load, reaching, splat

Halves = tuple[Ids, Ids, Floats, Floats]
"""Row starts, partners, and for each cell (u, z) both h(u, z) and h(z, u)."""
Upper = tuple[Ids, Ids]
"""Row starts and each protein's later partners."""


@kernel
def _wedge_row(
    halves: Halves, sizes: Floats, overlap: np.float32, u: int, col: int, sums: Floats
) -> None:
    """S = Σ h(u, z) + h(v, z) for v from `col` on, or S / (size u + size v − overlap × S).

    `sizes` is empty for the plain sum.
    """
    starts, partners, outward, inward = halves
    stop = col + len(sums)
    for i in range(len(sums)):
        sums[i] = 0
    for p in range(starts[u], starts[u + 1]):
        z, half = partners[p], outward[p]
        first, last = np.int64(starts[z]), np.int64(starts[z + 1])
        if stop < len(starts) - 1:
            last = first_at_least(partners, first, last, stop)
        first = first_at_least(partners, first, last, max(col, u + 1))
        for q in range(np.uint64(first), np.uint64(last)):
            sums[np.uint64(partners[q] - col)] += half + inward[q]
    if len(sizes):
        own, theirs = sizes[u], sizes[col:stop]
        for i in range(len(sums)):
            sums[i] /= own + theirs[i] - overlap * sums[i]


@kernel
def wedge_tile(
    halves: Halves, sizes: Floats, overlap: np.float32, row: int, col: int, out: Floats
) -> None:
    for r in range(out.shape[0]):
        _wedge_row(halves, sizes, overlap, row + r, col, out[r])


@kernel
def _keep_of_row(
    scores: Floats, u: int, col: int, known: Upper, floor: np.float32, kept: Ids, count: Index
) -> Index:
    """Append (u, v, the score's bits) for the missing edges that reach the floor; -1 if full."""
    if not 0 <= count <= len(kept) - len(scores):
        return -1
    for v in known[1][known[0][u] : known[0][u + 1]]:
        if col <= v < col + len(scores):
            scores[v - col] = np.nan
    bits = scores.view(np.int32)
    for start in range(max(u + 1 - col, 0), len(scores), LANES):
        if start + LANES <= len(scores):
            found = reaching(load(scores, start), splat(floor))
        else:
            found = 0
            for lane in range(len(scores) - start):
                found |= (scores[start + lane] >= floor) << lane
        while found:
            i = start + trailing_zeros(found)
            kept[count, 0], kept[count, 1], kept[count, 2] = u, col + i, bits[i]
            count, found = count + 1, found & (found - 1)
    return count


@kernel
def keep_of_tile(
    tile: Floats, row: int, col: int, known: Upper, floor: np.float32, kept: Ids, count: int
) -> int:
    for r in range(tile.shape[0]):
        count = _keep_of_row(tile[r], row + r, col, known, floor, kept, count)
    return count


@kernel
def keep_of_wedges(
    halves: Halves,
    sizes: Floats,
    overlap: np.float32,
    first: int,
    step: int,
    known: Upper,
    floor: np.float32,
    kept: Ids,
) -> Index:
    """`wedge_tile` and `keep_of_tile` for every `step`th row, in a line that stays cached."""
    n, count = len(known[0]) - 1, np.int64(0)
    line = np.empty(n, np.float32)
    for u in range(first, n, step):
        _wedge_row(halves, sizes, overlap, u, u, line[: n - u])
        count = _keep_of_row(line[: n - u], u, u, known, floor, kept, count)
        if count < 0:
            break
    return count


@kernel
def wedges_at(starts: Ids, partners: Ids, outward: Floats, a: Ids, b: Ids) -> Floats:
    """The sum S of `_wedge_row` for single pairs."""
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
