"""Pairs with their scores: joining, choosing the best, and ranking. Ties go to earlier names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ppidask.arrays import Array, Floats, Ids
from ppidask.inputs import pair_keys
from ppidask.kernels.best import sort_by_digit


class Scored(NamedTuple):
    a: Ids
    b: Ids
    score: Floats

    @classmethod
    def joined(cls, pieces: Sequence[Scored]) -> Scored:
        nothing = cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
        return cls(*map(np.concatenate, zip(nothing, *pieces, strict=True)))

    def take(self, which: Array | slice) -> Scored:
        return Scored(self.a[which], self.b[which], self.score[which])

    @classmethod
    def best_of(cls, pieces: Sequence[Scored], top: int) -> Scored:
        """The best `top`, in no order. Only the pairs that are kept get copied."""
        if not 0 < top < sum(len(piece.a) for piece in pieces):
            return cls.joined(pieces if top else [])
        scores = np.concatenate([piece.score for piece in pieces])
        scores.partition(-top)
        floor = scores[-top]
        above = [piece.take(np.flatnonzero(piece.score > floor)) for piece in pieces]
        tied = cls.joined([piece.take(np.flatnonzero(piece.score == floor)) for piece in pieces])
        room, names = top - sum(len(piece.a) for piece in above), pair_keys(tied.a, tied.b)
        return cls.joined([*above, tied.take(names <= np.partition(names, room - 1)[room - 1])])

    def ranked(self) -> Scored:
        """A radix sort, which moves the pairs in streams where `argsort` would jump about."""
        pairs = self._by(self.b)
        pairs = pairs._by(pairs.a)
        width = 8 * self.score.itemsize
        for shift in range(0, width, 16):
            # Unlike a minus sign, the subtraction leaves one kind of zero.
            bits = (0 - pairs.score).view(f"i{self.score.itemsize}")
            bits ^= bits >> width - 1 | -1 << width - 1  # unsigned, these are in the floats' order
            pairs = pairs._by((bits >> shift & 0xFFFF).astype(np.int32, copy=False))
        return pairs

    def _by(self, digits: Ids) -> Scored:
        return Scored(*sort_by_digit(digits, *self))
