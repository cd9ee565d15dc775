"""From values to states, and from states to likelihood ratios. Arrays are flat unless said."""

import numpy as np

from ppidask.arrays import Array, Floats, Ids, States
from ppidask.kernels import kernel
from ppidask.kernels.simd import LANES, load, reaching, splat, store, where_reaching

_CHUNK = 2048  # pairs that stay in the cache while all trees pass over them


@kernel
def apply_steps(values: Floats, edges: Floats, levels: Floats, multiply: bool, out: Floats) -> None:
    """Multiply `out` by `levels[k]`, or add that, where a value reaches k edges. NaN reaches none.

    Comparing with every edge runs in SIMD, as a search and a lookup do not.
    """
    whole = len(values) - len(values) % (4 * LANES)
    for i in range(0, whole, 4 * LANES):
        a, b = load(values, i), load(values, i + LANES)
        c, d = load(values, i + 2 * LANES), load(values, i + 3 * LANES)
        p = q = r = s = splat(levels[0])
        for k in range(len(edges)):
            edge, level = splat(edges[k]), splat(levels[k + 1])
            if k == 1 and not (
                reaching(a, edge) | reaching(b, edge) | reaching(c, edge) | reaching(d, edge)
            ):
                break  # as for most cells of a sparse feature
            p, q = where_reaching(a, edge, level, p), where_reaching(b, edge, level, q)
            r, s = where_reaching(c, edge, level, r), where_reaching(d, edge, level, s)
        for place, found in ((i, p), (i + LANES, q), (i + 2 * LANES, r), (i + 3 * LANES, s)):
            store(out, place, load(out, place) * found if multiply else load(out, place) + found)
    for i in range(whole, len(values)):
        reached = 0
        for k in range(len(edges)):
            reached += values[i] >= edges[k]
        out[i] = out[i] * levels[reached] if multiply else out[i] + levels[reached]


@kernel
def multiply_by(table: Floats, states: Floats, score: Floats) -> None:
    for i in range(len(states)):
        score[i] *= table[np.uint32(np.int32(states[i]))]


@kernel
def class_tile(table: Floats, row_classes: Ids, col_classes: Ids, out: Floats) -> None:
    """A few classes hold most proteins, and to copy a row is quicker than to look it up."""
    done = np.full(len(table), -1)
    for r, own in enumerate(row_classes):
        line = out[r]
        if done[own] >= 0:
            same = out[done[own]]
            for c in range(len(line)):
                line[c] = same[c]
        else:
            source = table[own]
            for c in range(len(line)):
                line[c] = source[np.uint32(col_classes[c])]
        done[own] = r


@kernel
def class_at(table: Floats, classes: Ids, a: Ids, b: Ids, out: Floats) -> None:
    for pair in range(len(a)):
        out[pair] = table[classes[a[pair]], classes[b[pair]]]


@kernel
def forest_at(
    states: States, splits: Array, leaves: Floats, intercept: float, slope: float, score: Floats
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
                threshold, left, right = np.uint8(split[1]), np.uint8(split[2]), np.uint8(split[3])
                column = states[split[0], start : start + size]
                for i in range(size):
                    child = left if column[i] <= threshold else right
                    place[i] = child if place[i] == node else place[i]
            values = leaves[tree]
            for i in range(size):
                total[i] += values[place[i] & 127]
        for i in range(size):
            score[start + i] = np.exp(total[i])
