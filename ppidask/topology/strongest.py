"""A short cut to the best missing edges: guess the least score among them, and keep only those.

The guess decides only the time. If too few or too many pairs reach it, the caller ranks them all.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ppidask.arrays import Floats, Ids
from ppidask.features import Feature
from ppidask.kernels.search import as_ids
from ppidask.kernels.shared_partners import keep_of_tile, keep_of_wedges
from ppidask.kernels.sparse import row_sizes, symmetric
from ppidask.pairs import Pairs
from ppidask.topology.paths import MaximumSimilarity
from ppidask.topology.rankings import TiesByDegree
from ppidask.topology.shared_partners import SharedPartners, fit_jaccard

Found = tuple[Ids, Ids, Floats]

_SAMPLED_PROTEINS = 192
_MARGIN = 1.6
_MOST_PAIRS = 20_000_000


@dataclass(frozen=True)
class Search:
    """Pairs of `n` proteins, but for `known` ones, on `n_turns` threads that `map` runs."""

    n: int
    known: Pairs
    strip_shape: tuple[int, int]
    n_turns: int
    map: Callable[[Any, Any], Sequence[Any]]

    def best(self, feature: Feature, top: int) -> Found | None:
        """At least `top` pairs that outscore all others."""
        if isinstance(feature, TiesByDegree):
            found = self.best(feature.score, top)
            return found and (*found[:2], feature.broken(*found))
        floor = self._guess_floor(feature, top)
        found = self.above(feature, floor) if floor > 0 else None
        return found if found and len(found[0]) >= top else None

    def _guess_floor(self, feature: Feature, top: int) -> np.float32:
        """Scores follow degrees, so the sample takes proteins of every degree."""
        size = min(_SAMPLED_PROTEINS, self.n // 2)
        expected = int(_MARGIN * top * 2 * (size / self.n) ** 2) + 10
        if expected > size**2 or _MARGIN * top > _MOST_PAIRS:
            return np.float32(0)
        degrees = np.bincount(np.r_[self.known.a, self.known.b], minlength=self.n)
        picks = ((np.arange(2 * size) + 0.5) * self.n / (2 * size)).astype(int)
        sample = as_ids(np.argsort(degrees)[picks])
        first, second = np.sort(sample[::2]), np.sort(sample[1::2])
        a, b = np.repeat(first, size), np.tile(second, size)
        scores = np.fmax(feature.at(a, b), 0)
        best = np.argsort(-scores)[: 4 * expected + 1000]
        best = best[~self.known.holds(a[best], b[best])]
        return np.float32(scores[best[:expected]].min(initial=np.inf))

    def above(self, feature: Feature, floor: np.float32) -> Found | None:
        """Every pair that reaches the floor, or None if there are too many."""
        if isinstance(feature, MaximumSimilarity):
            return self._matches_above(feature, floor)
        n, (height, width) = self.n, self.strip_shape
        known = (
            as_ids(np.searchsorted(self.known.a, np.arange(n + 1, dtype=np.int32))),
            self.known.b,
        )
        room = min(_MOST_PAIRS // self.n_turns, n * n // 2) + n

        def take_turn(turn: int) -> Found | None:
            # Memory that is never written costs nothing.
            kept, count = np.empty((room, 3), np.int32), 0
            if isinstance(feature, SharedPartners):
                count = keep_of_wedges(*feature.terms, turn, self.n_turns, known, floor, kept)
            else:
                for top in range(turn * height, n, self.n_turns * height):
                    for left in range(top, n, width):
                        rows, cols = (
                            slice(top, min(top + height, n)),
                            slice(left, min(left + width, n)),
                        )
                        count = keep_of_tile(
                            feature.tile(rows, cols), top, left, known, floor, kept, count
                        )
                        if count < 0:
                            return None
            a, b, bits = kept[:count].T
            return None if count < 0 else (a, b, bits.view(np.float32))

        pieces = self.map(take_turn, range(self.n_turns))
        if not all(pieces):
            return None
        a, b, score = map(np.concatenate, zip(*pieces, strict=True))
        return a, b, score

    def _matches_above(self, feature: MaximumSimilarity, floor: np.float32) -> Found | None:
        """One of MPS's two directions must give half the floor, which few pairs of proteins can."""
        adjacency = feature.adjacency
        alike = replace(self, known=Pairs.of()).above(fit_jaccard(adjacency), floor / 2)
        if not alike or row_sizes(adjacency)[np.r_[alike[:2]]].sum() > _MOST_PAIRS:
            return None
        pairs = Pairs.of(*(symmetric(*alike[:2], self.n) @ adjacency).nonzero())
        pairs = pairs[~self.known.holds(pairs.a, pairs.b)]
        ends = [(pairs.a, pairs.b), (pairs.b, pairs.a)]
        score = np.add(*self.map(lambda both: feature.best_match(*both), ends))
        return pairs.a[score >= floor], pairs.b[score >= floor], score[score >= floor]
