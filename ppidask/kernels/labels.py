"""Which label pairs a protein pair carries."""

import numpy as np

from ppidask.arrays import Ids
from ppidask.kernels import kernel


@kernel
def carried_cells(
    has: tuple[Ids, Ids], table: tuple[Ids, Ids], a: Ids, b: Ids, pairs: Ids, cells: Ids
) -> int:
    """List, once per pair, each cell of an upper-triangular table of labels that it carries."""
    starts, labels = has
    table_starts, table_cols = table
    last_pair = np.full(len(table_cols), -1, np.int32)
    count = 0
    for pair in range(len(a)):
        for i in range(starts[a[pair]], starts[a[pair] + 1]):
            for j in range(starts[b[pair]], starts[b[pair] + 1]):
                first, second = min(labels[i], labels[j]), max(labels[i], labels[j])
                cell, size = table_starts[first], table_starts[first + 1] - table_starts[first]
                if size == 0:
                    continue
                while size > 1:
                    half = size >> 1
                    cell += half * (table_cols[cell + half] <= second)
                    size -= half
                if table_cols[cell] == second and last_pair[cell] != pair:
                    last_pair[cell] = pair
                    pairs[count], cells[count] = pair, cell
                    count += 1
    return count
