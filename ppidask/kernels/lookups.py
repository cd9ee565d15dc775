"""From values to states, and from states to likelihood ratios. Arrays are flat unless said."""

import numpy as np

from ppidask.arrays import Flags, Floats, Ids, States
from ppidask.kernels import kernel

_CHUNK = 2048  # values that stay in the first-level cache while all edges pass over them


@kernel
def add_states(values: Floats, edges: Floats, stride: int, states: States) -> None:
    """Add `stride` for each edge that a value reaches. NaN reaches none.

    Counting comparisons runs in SIMD; a search does not. `edges` come in fours, padded with NaN.
    """
    step = np.uint8(stride)
    for start in range(0, len(values), _CHUNK):
        chunk, out = values[start : start + _CHUNK], states[start : start + _CHUNK]
        for k in range(0, len(edges), 4):
            e0, e1, e2, e3 = edges[k], edges[k + 1], edges[k + 2], edges[k + 3]
            for i in range(len(chunk)):
                v = chunk[i]
                out[i] += step * np.uint8((v >= e0) + (v >= e1) + (v >= e2) + (v >= e3))


@kernel
def multiply_by(table: Floats, states: States, score: Floats) -> None:
    for i in range(len(states)):
        score[i] *= table[states[i]]


@kernel
def class_tile(table: Floats, row_classes: Ids, col_classes: Ids, out: Floats) -> None:
    for r in range(len(row_classes)):
        source, line = table[row_classes[r]], out[r]
        for c in range(len(col_classes)):
            line[c] = source[np.uint32(col_classes[c])]


@kernel
def blank_tile(row_covered: Flags, col_covered: Flags, out: Floats) -> None:
    """Start a tile: 0 where both proteins are covered, and NaN elsewhere."""
    for r in range(len(row_covered)):
        line, both = out[r], np.float32(0 if row_covered[r] else np.nan)
        for c in range(len(col_covered)):
            line[c] = both if col_covered[c] else np.float32(np.nan)


@kernel
def forest_at(
    states: States, splits: States, leaves: Floats, intercept: float, slope: float, score: Floats
) -> None:
    """Add the trees over `states` (features × pairs) to a line in log `score`, and undo the log.

    A row of `splits[tree]` is a node's feature, threshold, left and right child; parents come first
    and leaf l is child 128 + l. Every pair visits every node, which costs less than branching
    because it runs in SIMD.
    """
    place = np.empty(_CHUNK, np.uint8)
    total = np.empty(_CHUNK, np.float32)
    for start in range(0, len(score), _CHUNK):
        size = min(_CHUNK, len(score) - start)
        for i in range(size):
            total[i] = intercept + slope * np.log(score[start + i])
        for tree in range(len(splits)):
            for i in range(size):
                place[i] = 0
            for index in range(splits.shape[1]):
                split, node = splits[tree, index], np.uint8(index)
                threshold, left, right = split[1], split[2], split[3]
                column = states[split[0], start : start + size]
                for i in range(size):
                    child = left if column[i] <= threshold else right
                    place[i] = child if place[i] == node else place[i]
            values = leaves[tree]
            for i in range(size):
                total[i] += values[place[i] & 127]
        for i in range(size):
            score[start + i] = np.exp(total[i])
