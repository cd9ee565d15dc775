"""Features that depend on little more than each protein's class or own number."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from ppidask.arrays import Floats, Ids, Sparse, shape_of
from ppidask.features import Feature
from ppidask.features.products import SparseProduct, lacking, matrix_product
from ppidask.inputs import Annotation
from ppidask.kernels.lookups import class_at, class_tile
from ppidask.kernels.sparse import row, row_sizes
from ppidask.storable import storable

MAX_CLASSES = 2500
"""Beyond this a table of classes no longer fits the cache, and costs more than it saves."""


@storable("class-table")
class ClassTable:
    """A sparse product, worked out once for each two classes of proteins with equal rows."""

    classes: Ids
    of_classes: SparseProduct

    @cached_property
    def _table(self) -> Floats:
        every = slice(0, self.of_classes.left.shape[0])
        return self.of_classes.tile(every, every)

    def tile(self, rows: slice, cols: slice) -> Floats:
        out = np.empty(shape_of(rows, cols), np.float32)
        class_tile(self._table, self.classes[rows], self.classes[cols], out)
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        if len(a) < MAX_CLASSES:  # too few to repay making the table
            return self.of_classes.at(self.classes[a], self.classes[b])
        out = np.empty(len(a), np.float32)
        class_at(self._table, self.classes, a, b, out)
        return out

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        return self.of_classes.why(self.classes[a], self.classes[b], names)


@storable("label-pairs")
class LabelPairs:
    """The best value in a symmetric `table` for a label of one protein with a label of the other.

    `phrase` describes the best two labels, with `{first}`, `{second}` and `{value}` in it.
    """

    annotation: Annotation
    table: Sparse
    product: Feature
    phrase: str
    otherwise: str

    def tile(self, rows: slice, cols: slice) -> Floats:
        return self.product.tile(rows, cols)

    def at(self, a: Ids, b: Ids) -> Floats:
        return self.product.at(a, b)

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        has, labels = self.annotation.has, self.annotation.labels
        if absent := lacking(row_sizes(has) > 0, a, b, names):
            return absent
        first, second = row(has, a)[0], row(has, b)[0]
        values = self.table[first][:, second].toarray()
        if not values.any():
            return self.otherwise
        i, j = np.unravel_index(values.argmax(), values.shape)
        return self.phrase.format(
            first=f"{labels[first[i]]} ({names[a]})",
            second=f"{labels[second[j]]} ({names[b]})",
            value=values[i, j],
        )


def classes_of(has: Sparse) -> tuple[Ids, Sparse]:
    """Group equal rows: each protein's class, and one row for each class."""
    tags = np.random.default_rng(0).integers(2**64, size=has.shape[1], dtype=np.uint64)
    sums = np.r_[np.uint64(0), np.cumsum(tags[has.indices])]  # wraps, as a hash should
    _, firsts, classes = np.unique(
        np.diff(sums[has.indptr]), return_index=True, return_inverse=True
    )
    return classes.astype(np.int32), has[firsts]


def best_label_pair(has: Sparse, table: Sparse) -> Feature:
    """The arithmetic of `LabelPairs`, by class where there are few. Unlabelled means missing."""

    def product(rows: Sparse) -> SparseProduct:
        reach = matrix_product(rows, table, "max")
        return SparseProduct(reach, rows, "max", covered=row_sizes(rows) > 0)

    classes, rows = classes_of(has)
    few = rows.shape[0] <= min(MAX_CLASSES, has.shape[0] // 4)
    return ClassTable(classes, product(rows)) if few else product(has)


def fit_label_pairs(
    annotation: Annotation, table: Sparse, phrase: str, otherwise: str = "none"
) -> LabelPairs:
    return LabelPairs(annotation, table, best_label_pair(annotation.has, table), phrase, otherwise)


@storable("own-values")
class OwnValues:
    """The sum, the lesser or the greater of the two proteins' own numbers, which `what` names."""

    values: Floats
    join: Literal["add", "minimum", "maximum"]
    what: str

    def tile(self, rows: slice, cols: slice) -> Floats:
        out: Floats = getattr(np, self.join)(self.values[rows, None], self.values[cols])
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        out: Floats = getattr(np, self.join)(self.values.take(a), self.values.take(b))
        return out

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        both = ", ".join(
            f"{names[p]} {round(float(self.values[p]), 2 if self.values[p] < 10 else 0):g}"
            for p in (a, b)
        )
        return lacking(~np.isnan(self.values), a, b, names) or f"{self.what}: {both}"
