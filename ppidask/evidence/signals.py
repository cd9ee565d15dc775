"""Signals: what a kind of evidence offers the default model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ppidask.arrays import Array, Sparse
from ppidask.features import Feature
from ppidask.labels import Labels

Learned = dict[str, Array]
"""Arrays by name. They are saved with the model, so they must not be indexed by protein."""


class Learner(NamedTuple):
    """A feature that learns something from labelled pairs that carries over to other proteomes."""

    learn: Callable[[Labels], Learned]
    build: Callable[[Learned], Feature]


@dataclass(frozen=True)
class Signal:
    """A named feature, or the way to make one.

    `feature` is a `Feature`, a function of the known network's adjacency matrix, or a `Learner`.
    The last two are fitted once without each fold, so that no pair's value draws on its own label.
    Signals in the `gate` are computed for all pairs, and the others only for pairs that pass it.
    A signal is `rising` if a higher value never speaks against an interaction. One that
    `measures_study` says how much, or how easily, a protein is studied, and is left out when that
    bias is removed. A `listed` one is a file's own score for its pairs, and is weighed last.
    Raise `version` whenever the values change: saved models then stop using the signal.
    """

    name: str
    feature: Feature | Callable[[Sparse], Feature] | Learner
    gate: bool = False
    rising: bool = True
    measures_study: bool = False
    listed: bool = False
    version: int = 1

    @property
    def reads_network(self) -> bool:
        """Whether it needs known pairs in the proteome that it scores."""
        return callable(self.feature)

    @property
    def uses_labels(self) -> bool:
        """Whether a known pair could give itself away through it."""
        return self.reads_network or isinstance(self.feature, Learner)

    def learn(self, labels: Labels) -> Learned:
        return self.feature.learn(labels) if isinstance(self.feature, Learner) else {}

    def build(self, network: Sparse, learned: Learned) -> Feature:
        if isinstance(self.feature, Learner):
            return self.feature.build(learned)
        return self.feature(network) if callable(self.feature) else self.feature
