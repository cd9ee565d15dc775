"""Scott & Barton's transitive score, folded over the paths i-z-j of a weighted network.

One 64-bit word per pair holds both sums: the number of common neighbours in its low `count_bits`,
and above them the paths' weight in fixed point. Whole numbers add up alike in any order.
"""

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.kernels import kernel


@kernel
def _word(weight: float, unit: float, count_bits: int) -> int:
    return np.int64(weight * unit + 0.5) << count_bits  # type: ignore[return-value]


@kernel
def to_words(weights: Floats, unit: float, count_bits: int, words: Array) -> None:
    for i in range(len(weights)):
        words[i] = _word(weights[i], unit, count_bits)


@kernel
def _score(word: int, degrees: int, unit: float, count_bits: int) -> float:
    """`degrees` counts both proteins' edges, without the one between them."""
    common = word & ((1 << count_bits) - 1)
    return (word >> count_bits) / (unit * (1 + degrees - 2 * common))


@kernel
def transitive_tile(
    rows: tuple[Ids, Ids, Array],
    by_neighbour: tuple[Ids, Ids, Array, Array],
    col_degrees: Ids,
    first_col: int,
    skipped: int,
    unit: float,
    count_bits: int,
    out: Floats,
) -> None:
    """Score `rows` (starts, neighbours, words) against a block's columns from `skipped` on.

    `by_neighbour` gives each z's first and last cell, and the cells' columns and words. `first_col`
    is the protein of the first column scored.
    """
    starts, neighbours, words = rows
    firsts, lasts, cols, col_words = by_neighbour
    width = out.shape[1]
    sums = np.zeros(skipped + width, np.int64)
    wanted = sums[skipped:]
    for r in range(out.shape[0]):
        for cell in range(np.uint64(starts[r]), np.uint64(starts[r + 1])):
            z, word = np.uint32(neighbours[cell]), words[cell] + 1
            for other in range(np.uint64(firsts[z]), np.uint64(lasts[z])):
                sums[cols[other]] += word + col_words[other]
        line, degree = out[r], starts[r + 1] - starts[r]
        for c in range(width):
            line[c] = _score(wanted[c], degree + col_degrees[c], unit, count_bits)
        for cell in range(starts[r], starts[r + 1]):
            c = neighbours[cell] - first_col
            if 0 <= c < width:
                line[c] = _score(wanted[c], degree + col_degrees[c] - 2, unit, count_bits)
        for c in range(width):
            wanted[c] = 0


@kernel
def advance_to(starts: Ids, cols: Array, col: int, out: Ids) -> None:
    """For each sorted list, the first cell that holds `col` or more."""
    for z in range(len(out)):
        low, high = starts[z], starts[z + 1]
        while low < high:
            middle = (low + high) >> 1
            if cols[middle] < col:
                low = middle + 1
            else:
                high = middle
        out[z] = low


@kernel
def transitive_at(
    left: tuple[Ids, Ids, Array],
    right: tuple[Ids, Ids, Array],
    a: Ids,
    b: Ids,
    first_b: int,
    unit: float,
    count_bits: int,
    spread: Array,
    out: Floats,
) -> None:
    """Score rows `a` of one block with rows `b` of another, which starts at protein `first_b`."""
    starts, neighbours, weights = left
    right_starts, right_neighbours, right_weights = right
    pair = 0
    while pair < len(a):
        protein = a[pair]
        for cell in range(starts[protein], starts[protein + 1]):
            spread[neighbours[cell]] = _word(weights[cell], unit, count_bits) + 1
        while pair < len(a) and a[pair] == protein:
            first, last = right_starts[b[pair]], right_starts[b[pair] + 1]
            total = 0
            for other in range(np.uint64(first), np.uint64(last)):
                word = spread[np.uint32(right_neighbours[other])]
                total += word + (_word(right_weights[other], unit, count_bits) & -(word & 1))
            degrees = starts[protein + 1] - starts[protein] + last - first
            degrees -= 2 * (spread[first_b + b[pair]] & 1)
            out[pair] = _score(total, degrees, unit, count_bits)
            pair += 1
        for cell in range(starts[protein], starts[protein + 1]):
            spread[neighbours[cell]] = 0
