"""What a kind of evidence offers the default model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ppidask.arrays import Sparse
from ppidask.features import Feature


@dataclass(frozen=True)
class Signal:
    """A feature or, if it derives from known pairs, the function that fits it to their adjacency.

    The model calls such a function once per fold, so that no pair sees its own label. Signals in
    the `gate` are computed for all pairs, by `tile`; the others only for the pairs that pass it.
    """

    name: str
    feature: Feature | Callable[[Sparse], Feature]
    gate: bool = False

    @property
    def uses_known(self) -> bool:
        return callable(self.feature)

    def fit(self, known: Sparse) -> Feature:
        return self.feature(known) if callable(self.feature) else self.feature
