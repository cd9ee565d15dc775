"""Features fitted once per fold, so that no pair's values can see its own label."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ppidask.arrays import Flags, Floats, Ids
from ppidask.evidence.modules import MODULES
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.inputs import Inputs
from ppidask.model.sampling import folds_of, folds_of_known
from ppidask.model.training import Map


@dataclass(frozen=True)
class Effort:
    """How hard to train. `capped` is explained at `forest.grow_forest`."""

    n_folds: int
    searched_pairs: int
    least_hard_negatives: int
    capped: bool


_WITH_EVIDENCE = Effort(5, 40_000_000, 10_000, capped=False)
_NETWORK_ALONE = Effort(10, 320_000_000, 160_000, capped=True)  # its features are cheap
_MOST_PATHS_PER_EDGE = 200


def gather_signals(inputs: Inputs, modules: Iterable[str], map_: Map) -> dict[str, Signal]:
    """The modules' signals, by their full names: `module: signal`."""
    names = [name for name in modules if name in MODULES]
    found = map_(lambda name: MODULES[name].signals(inputs), names)
    return {f"{m}: {s.name}": s for m, signals in zip(names, found, strict=True) for s in signals}


def _edges_to_read(inputs: Inputs, seed: int) -> Flags:
    """The known pairs that features read: all, unless huge complexes make up most of them.

    Paths through a complex grow with the cube of its size, and say no more than a sample of them.
    """
    a, b = inputs.known.a, inputs.known.b
    degree = np.bincount(np.r_[a, b], minlength=inputs.n_proteins)
    lesser = np.minimum(degree[a], degree[b])
    if lesser.sum() <= _MOST_PATHS_PER_EDGE * len(a):
        return np.ones(len(a), bool)
    draw = folds_of(inputs.proteome.names, a, b, 2**20, f"thinning {seed}") / 2**20
    read: Flags = draw * lesser < _MOST_PATHS_PER_EDGE
    return read


def module_of(feature: str) -> str:
    return feature.partition(":")[0]


@dataclass(frozen=True)
class CrossFit:
    """`folds[f]` has every feature fitted without fold f's known pairs, and `whole` with all."""

    signals: dict[str, Signal]
    whole: dict[str, Feature]
    folds: list[dict[str, Feature]]
    fold_of_known: Ids
    effort: Effort
    map: Map

    @classmethod
    def of(cls, signals: dict[str, Signal], inputs: Inputs, seed: int, map_: Map) -> CrossFit:
        effort = _NETWORK_ALONE if set(map(module_of, signals)) == {"network"} else _WITH_EVIDENCE
        known, fold = inputs.known, folds_of_known(inputs, effort.n_folds, f"cross-fit {seed}")
        read = _edges_to_read(inputs, seed)

        def fit(left_out: int) -> dict[str, Feature]:
            adjacency = known[read & (fold != left_out)].adjacency(inputs.n_proteins)
            return {name: signal.fit(adjacency) for name, signal in signals.items()}

        whole, *folds = map_(fit, range(-1, effort.n_folds))
        return cls(signals, whole, folds, fold, effort, map_)

    def values(self, a: Ids, b: Ids, fold: Ids, names: Iterable[str]) -> dict[str, Floats]:
        """Each pair's values from its own fold."""
        members = [np.flatnonzero(fold == index) for index in range(len(self.folds))]

        def measure(name: str) -> Floats:
            if not self.signals[name].uses_known:
                return self.whole[name].at(a, b).astype(np.float32)
            out = np.empty(len(a), np.float32)
            for features, inside in zip(self.folds, members, strict=True):
                out[inside] = features[name].at(a[inside], b[inside])
            return out

        names = list(names)
        return dict(zip(names, self.map(measure, names), strict=True))
