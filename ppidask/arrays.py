"""The array types that every layer passes around, and their order."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Ids: TypeAlias = NDArray[np.int32]
"""Proteins, as positions in the proteome's sorted names."""
Floats: TypeAlias = NDArray[np.floating[Any]]
"""Float32 unless a docstring says otherwise. NaN means missing."""
States: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Index: TypeAlias = Any
"""An integer inside a kernel, where Python's and NumPy's are one type."""

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Sparse: TypeAlias = "csr_array"
"""CSR with float32 values and sorted, unique int32 indices: see `kernels.sparse.tidy`."""


def shape_of(rows: slice, cols: slice) -> tuple[int, int]:
    return rows.stop - rows.start, cols.stop - cols.start


def order_by(*keys: Array) -> Array:
    """The stable order by 32-bit keys, the first deciding.

    A sort of plain numbers runs in SIMD, several times as fast as `argsort` or `lexsort`.
    """
    order = places = np.arange(len(keys[0]))
    for key in reversed(keys):
        packed = key.take(order).astype(np.int64) << 32 | places
        packed.sort()
        order = order.take(packed & 0xFFFFFFFF)
    return order


def descending(scores: Floats) -> Array:
    """A key for `order_by` that puts the highest score first."""
    negated = 0 - scores  # unlike a minus sign, this leaves one kind of zero
    if negated.dtype != np.float32:
        return np.unique(negated, return_inverse=True)[1]
    bits = negated.view(np.int32)
    return bits ^ (bits >> 31 & 0x7FFFFFFF)
