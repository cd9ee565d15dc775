"""Features that multiply one protein's row with the other's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Literal

import numpy as np
from scipy import sparse

from ppidask.arrays import Array, Flags, Floats, Ids, Sparse, shape_of
from ppidask.kernels import products
from ppidask.kernels.search import by_first
from ppidask.kernels.sparse import as_csr, parts, row, row_of_cell, row_sizes
from ppidask.storable import storable

STEPS = 4000
"""Unit vectors are rounded to steps of 1/4000. Products of such whole numbers stay below 2**24, so
float32 holds them exactly, in whatever order BLAS adds them."""

Reduction = Literal["sum", "max"]
Mirror = Literal["add", "maximum", "minimum"]

_NAMED = 5


def listing(items: Iterable[str]) -> str:
    """Name the first few items and count the rest."""
    named = list(items)
    rest = f" and {len(named) - _NAMED} more" if len(named) > _NAMED else ""
    return ", ".join(named[:_NAMED]) + rest


def lacking(covered: Flags | None, a: int, b: int, names: Sequence[str]) -> str:
    """Say which proteins have no data, or nothing if both have."""
    absent = [] if covered is None else [names[p] for p in (a, b) if not covered[p]]
    return f"no data for {' or '.join(absent)}" if absent else ""


def one(protein: int) -> Ids:
    return np.array([protein], np.int32)


def rounded_units(vectors: Array) -> Floats:
    """Scale rows to length `STEPS` and round them. A row of zeros becomes NaN."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    units = vectors / np.where(lengths > 0, lengths, np.nan)
    return np.ascontiguousarray(np.rint(units * STEPS), np.float32)


def chosen_cells(chosen: Flags, rows: slice, cols: slice) -> tuple[Array, Ids, Ids]:
    """The flat positions of a tile's chosen cells, and their two proteins."""
    cells = np.flatnonzero(chosen)
    a, b = np.divmod(cells.astype(np.int32), np.int32(chosen.shape[1]))
    return cells, a + np.int32(rows.start), b + np.int32(cols.start)


def blank(covered: Flags) -> Floats:
    """0 for each protein with data, and NaN for the others. Two of these add up to a pair's."""
    return np.where(covered, np.float32(0), np.float32("nan"))


@storable("dense-product")
class DenseProduct:
    """left[a] · right[b], for `rounded_units` whose product is symmetric. NaN rows are missing.

    `phrase` describes a pair, with `{value}` in it.
    """

    left: Floats
    right: Floats
    phrase: str

    @cached_property
    def _columns(self) -> Floats:
        """BLAS packs this layout faster than a transposed view."""
        return np.ascontiguousarray(self.right.T)

    def tile(self, rows: slice, cols: slice) -> Floats:
        out: Floats = self.left[rows] @ self._columns[:, cols]
        out /= np.float32(STEPS**2)
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        out = np.empty(len(a), np.float32)
        products.dense_at(self.left, self.right, a, b, out)
        out /= np.float32(STEPS**2)
        return out

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        absent = lacking(~np.isnan(self.left[:, 0]), a, b, names)
        return absent or self.phrase.format(value=self.at(one(a), one(b))[0])


@storable("sparse-product")
class SparseProduct:
    """The sum, or the largest, of left[a, key] × right[b, key] over the keys. No value is negative.

    Without `mirror` the product must be symmetric by itself; with it, the two directions are joined
    by that operation. A pair is missing unless both proteins are `covered`. `phrase` describes a
    direction, with `{a}`, `{b}` and `{keys}` in it; keys are named by `labels`, or are proteins.
    """

    left: Sparse
    right: Sparse
    fold: Reduction = "sum"
    mirror: Mirror | None = None
    covered: Flags | None = None
    labels: tuple[str, ...] | None = None
    phrase: str = "both have {keys}"
    otherwise: str = "none"

    @cached_property
    def _blank(self) -> Floats:
        return blank(np.ones(self.left.shape[0], bool) if self.covered is None else self.covered)

    @cached_property
    def _directions(self) -> tuple[products.Factors, products.Factors]:
        def direction(rows: Sparse, cols: Sparse) -> products.Factors:
            return parts(rows), parts(as_csr(cols.T))

        if self.mirror:
            return direction(self.left, self.right), direction(self.right, self.left)
        # Each of a row's keys costs a search, and a maximum is the same from either side.
        sides = (self.right, self.left) if self.fold == "max" else (self.left, self.right)
        return (direction(*sides),) * 2

    def tile(self, rows: slice, cols: slice) -> Floats:
        out = np.empty(shape_of(rows, cols), np.float32)
        corner, largest = (rows.start, cols.start), self.fold == "max"
        join = products.JOINS.index(self.mirror) if self.mirror else -1
        products.sparse_tile(*self._directions, self._blank, corner, largest, join, out)
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        """A row of `left` is read once for all its pairs, so it should be the longer."""
        factors, spread = (parts(self.left), parts(self.right)), np.zeros(self.left.shape[1], "f")
        score = partial(products.sparse_at, *factors, spread, self.fold == "max")
        out = by_first(a, b, score)
        if self.mirror:
            getattr(np, self.mirror)(out, by_first(b, a, score), out=out)
        if self.covered is not None:
            out += self._blank.take(a) + self._blank.take(b)
        return out

    def shared(self, a: int, b: int) -> Ids:
        """The keys that contribute in one direction, largest first."""
        (keys, values), (others, other_values) = row(self.left, a), row(self.right, b)
        both, here, there = np.intersect1d(keys, others, return_indices=True)
        ordered: Ids = both[np.argsort(-values[here] * other_values[there], kind="stable")]
        return ordered

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        labels = names if self.labels is None else self.labels
        found = [
            self.phrase.format(a=names[x], b=names[y], keys=listing(labels[k] for k in keys))
            for x, y in ([(a, b), (b, a)] if self.mirror else [(a, b)])
            if len(keys := self.shared(x, y))
        ]
        return lacking(self.covered, a, b, names) or "; ".join(found) or self.otherwise


@storable("listed-pairs")
class ListedPairs:
    """The cells of a symmetric matrix; any other pair has the value `unlisted`, or is missing."""

    matrix: Sparse
    unlisted: float | None = 0.0
    what: str = "listed"

    def _filled(self, shape: int | tuple[int, int]) -> Floats:
        return np.full(shape, np.nan if self.unlisted is None else self.unlisted, np.float32)

    def tile(self, rows: slice, cols: slice) -> Floats:
        out = self._filled(shape_of(rows, cols))
        self.overwrite(out, rows, cols)
        return out

    def overwrite(self, tile: Floats, rows: slice, cols: slice) -> None:
        """Put the listed values into another feature's tile."""
        products.cells_tile(parts(self.matrix), rows.start, cols.start, tile)

    def at(self, a: Ids, b: Ids) -> Floats:
        out = self._filled(len(a))
        products.cells_at(parts(self.matrix), a, b, out)
        return out

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        listed = b in row(self.matrix, a)[0]
        return (
            f"{self.what}, with score {self.at(one(a), one(b))[0]:.4g}"
            if listed
            else f"not {self.what}"
        )


def matrix_product(
    left: Sparse, right: Sparse, fold: Reduction = "sum", keep: int | None = None
) -> Sparse:
    """left @ right for positive matrices, with at most `keep` cells, the largest, in each row."""
    n_rows, n_cols = left.shape[0], right.shape[1]
    keep = n_cols if keep is None else min(keep, n_cols)
    terms = np.bincount(row_of_cell(left), row_sizes(right)[left.indices], n_rows)
    capacity = int(np.minimum(terms, keep).sum())
    starts = np.zeros(n_rows + 1, np.int32)
    cols, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
    line = np.zeros(n_cols + 1, np.float32)
    work = (np.empty(n_cols + 1, np.int32), line.copy(), line)
    out = (starts, cols, values)
    products.pruned_product(parts(left), parts(right), fold == "max", keep, work, out)
    size = starts[-1]
    unsorted = sparse.csr_array((values[:size], cols[:size], starts), (n_rows, n_cols))
    return as_csr(unsorted.tocsc())  # two transposes sort in linear time


def largest_in_rows(matrix: Sparse, keep: int) -> Sparse:
    return matrix_product(matrix, as_csr(sparse.eye_array(matrix.shape[1])), keep=keep)
