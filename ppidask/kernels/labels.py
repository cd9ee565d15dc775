"""Which label pairs a protein pair carries."""

import numpy as np

from ppidask.arrays import Ids
from ppidask.kernels import kernel


@kernel
def _spread(labels: Ids, table: tuple[Ids, Ids, Ids], keep: int, rows: Ids) -> None:
    starts, cols, numbers = table
    for i, label in enumerate(labels):
        for cell in range(np.uint64(starts[label]), np.uint64(starts[label + 1])):
            rows[i, np.uint32(cols[cell])] = numbers[cell] * keep


@kernel
def carried_cells(
    has: tuple[Ids, Ids], table: tuple[Ids, Ids, Ids], a: Ids, b: Ids, pairs: Ids, cells: Ids
) -> int:
    """List, once per pair, each label pair that it carries. Pairs are grouped by `a`.

    `table` is symmetric and numbers the label pairs from 1; `cells` counts them from 0.
    """
    starts, labels = has
    last_pair = np.full(len(table[1]) + 1, -1, np.int32)
    rows = np.zeros(((starts[1:] - starts[:-1]).max(), len(table[0])), np.int32)
    own, count = labels[:0], 0
    for pair in range(len(a)):
        if pair == 0 or a[pair] != a[pair - 1]:
            _spread(own, table, 0, rows)
            own = labels[starts[a[pair]] : starts[a[pair] + 1]]
            _spread(own, table, 1, rows)
        for i in range(len(own)):
            for j in range(np.uint64(starts[b[pair]]), np.uint64(starts[b[pair] + 1])):
                number = np.uint32(rows[i, np.uint32(labels[j])])
                if number and last_pair[number] != pair:
                    last_pair[number] = pair
                    pairs[count], cells[count] = pair, number - 1
                    count += 1
    return count
