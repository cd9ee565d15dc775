"""Sums over a sparse table, for a label of one protein with a label of the other."""

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.kernels import kernel

Matrix = tuple[Ids, Ids, Array]


@kernel
def _cell(matrix: Matrix, row: int, col: int) -> float:
    starts, cols, values = matrix
    low, high = starts[row], starts[row + 1]
    while low < high:
        middle = (low + high) >> 1
        if cols[middle] == col:
            return float(values[middle])
        low, high = (middle + 1, high) if cols[middle] < col else (low, middle)
    return 0.0


@kernel
def any_domain_pair_at(has: Matrix, chances: Matrix, a: Ids, b: Ids) -> Floats:
    """1 − Π (1 − chance) over each protein pair's distinct, unordered domain pairs."""
    starts, domains, _ = has
    out = np.zeros(len(a), np.float32)
    for i in range(len(a)):
        x, y, total = min(a[i], b[i]), max(a[i], b[i]), 0.0
        for m in domains[starts[x] : starts[x + 1]]:
            for n in domains[starts[y] : starts[y + 1]]:
                chance = _cell(chances, m, n)
                if chance and not (m > n and _cell(has, x, n) and _cell(has, y, m)):
                    total += chance * (1 - total)
        out[i] = total
    return out


@kernel
def homolog_support_at(logs: Matrix, network: Matrix, same: bool, a: Ids, b: Ids) -> Floats:
    """Σ experiments × (both log scores) over the interactions between two proteins' homologs.

    With `same`, the homologs are paralogs, and the pair itself is no evidence.
    """
    starts, homologs, values = logs
    out = np.zeros(len(a), np.float32)
    for i in range(len(a)):
        x, y, total = min(a[i], b[i]), max(a[i], b[i]), 0.0
        for p in range(starts[x], starts[x + 1]):
            for q in range(starts[y], starts[y + 1]):
                if not (same and homologs[p] == y and homologs[q] == x):
                    total += _cell(network, homologs[p], homologs[q]) * (values[p] + values[q])
        out[i] = total
    return out
