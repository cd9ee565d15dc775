"""Which label pairs a protein pair carries."""

import numpy as np

from ppidask.arrays import Ids
from ppidask.kernels import kernel
from ppidask.kernels.products import first_at_least

_SLOTS, _SPREAD = 2**19, 40_503


@kernel
def carried_cells(
    has: tuple[Ids, Ids], table: tuple[Ids, Ids], a: Ids, b: Ids, pairs: Ids, cells: Ids
) -> int:
    """List, once per pair, each cell of an upper-triangular table of labels that it carries."""
    starts, labels = has
    table_starts, table_cols = table
    last_pair = np.full(len(table_cols), -1, np.int32)
    hashed = np.zeros(_SLOTS, np.bool_)  # spares most label pairs the search
    for first in range(len(table_starts) - 1):
        for cell in range(table_starts[first], table_starts[first + 1]):
            hashed[(first * _SPREAD + table_cols[cell]) & (_SLOTS - 1)] = True
    count = 0
    for pair in range(len(a)):
        for i in range(starts[a[pair]], starts[a[pair] + 1]):
            for j in range(starts[b[pair]], starts[b[pair] + 1]):
                first, second = min(labels[i], labels[j]), max(labels[i], labels[j])
                if not hashed[(first * _SPREAD + second) & (_SLOTS - 1)]:
                    continue
                end = np.int64(table_starts[first + 1])
                cell = first_at_least(
                    table_cols, np.int64(table_starts[first]), end, np.int64(second)
                )
                if cell < end and table_cols[cell] == second and last_pair[cell] != pair:
                    last_pair[cell] = pair
                    pairs[count], cells[count] = pair, cell
                    count += 1
    return count
