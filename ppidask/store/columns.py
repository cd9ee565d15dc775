"""Arrow to NumPy and back by their buffers: Arrow's own conversions wait for pandas to load."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ppidask.arrays import Array
from ppidask.proteome import Proteome


def values(column: pa.ChunkedArray) -> Array:
    """A read-only array of a numeric or boolean column that has no nulls."""
    if column.type == pa.bool_():
        return values(column.cast(pa.uint8())).view(np.bool_)
    if not len(column):
        return np.empty(0, column.type.to_pandas_dtype())
    return np.from_dlpack(column.combine_chunks())


def floats(numbers: Sequence[float | None]) -> pa.Array:
    data = np.array(numbers, np.float64)
    present = np.packbits(~np.isnan(data), bitorder="little")
    return pa.Array.from_buffers(pa.float64(), len(data), list(map(pa.py_buffer, (present, data))))


def take(table: pa.Table, rows: Array) -> pa.Table:
    buffer = pa.py_buffer(np.ascontiguousarray(rows, np.int64))
    return table.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, buffer]))


def positions(names: pa.ChunkedArray, proteome: Proteome) -> Array:
    """The integer of each protein in a column of one of the run's own tables."""
    if len(names) < len(proteome) // 20:  # too few to repay Arrow's hashing of every name
        return proteome.resolve(names)
    return values(pc.index_in(names, proteome.to_tables()[0]["protein"]))
