"""Count a tile's scores between, and exactly at, sorted edges.

Slot 2i + 1 holds the scores equal to edge i, and slot 2i those between it and the edge below. An
index by a score's leading bits leaves almost nothing to search.
"""

import numpy as np

from ppidask.arrays import Array, Floats
from ppidask.kernels import kernel

_SHIFT = 12
_N_BUCKETS = 2 ** (31 - _SHIFT)


def index_edges(edges: Array) -> Array:
    """For each bucket of scores, the first edge in or above it. Negative scores share bucket 0."""
    with np.errstate(over="ignore"):
        buckets = np.maximum(edges.astype(np.float32).view(np.int32), 0) >> _SHIFT
    return np.cumsum(np.bincount(buckets + 1, minlength=_N_BUCKETS + 1), dtype=np.int32)


@kernel
def count_scores(
    scores: Floats, row_groups: Array, col_groups: Array, edges: Array, index: Array, counts: Array
) -> None:
    """Add to `counts[row's group + column's group, slot]`. `edges` is float64 and ends in NaN."""
    for r in range(scores.shape[0]):
        row, row_group = scores[r], row_groups[r]
        for c in range(len(row)):
            score = row[c]
            if score != score:
                continue
            bucket = np.uint32(np.maximum(np.float32(score).view(np.int32), 0) >> _SHIFT)
            low, high = np.uint32(index[bucket]), np.uint32(index[bucket + np.uint32(1)])
            while low < high:
                middle = np.uint32((low + high) >> 1)
                if edges[middle] < score:
                    low = np.uint32(middle + 1)
                else:
                    high = middle
            slot = np.uint32(2 * low + (edges[low] == score))
            counts[np.uint32(row_group + col_groups[c]), slot] += 1
