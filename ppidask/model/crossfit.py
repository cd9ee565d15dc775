"""Cross-fitting: features are fitted once without each fold, so no pair sees its own label."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ppidask.arrays import Array, Floats
from ppidask.evidence.modules import MODULES
from ppidask.evidence.signals import Learned, Signal
from ppidask.features import Feature
from ppidask.inputs import Inputs
from ppidask.labels import Labels
from ppidask.model.gated import GatedModel
from ppidask.model.lookups import Lookup, Values, product
from ppidask.model.training import Map
from ppidask.pairs import Pairs
from ppidask.topology.graph import edges_to_read


def gather_signals(inputs: Inputs, modules: Iterable[str], map_: Map) -> dict[str, Signal]:
    """The modules' signals, by their ids: `module: name`."""
    names = [name for name in modules if name in MODULES]
    found = map_(lambda name: MODULES[name].signals(inputs), names)
    return {f"{m}: {s.name}": s for m, signals in zip(names, found, strict=True) for s in signals}


def module_of(feature: str) -> str:
    """The module in a feature's id."""
    return feature.partition(":")[0]


@dataclass(frozen=True)
class Sample:
    """Labelled pairs with their features' `values`, by id.

    `population` is how many of the proteome's pairs each row stands for.
    """

    labels: Labels
    values: dict[str, Floats]
    population: Floats

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array) -> Sample:
        values = {name: column[rows] for name, column in self.values.items()}
        return Sample(self.labels[rows], values, self.population[rows])

    def __add__(self, other: Sample) -> Sample:
        values = {name: np.r_[column, other.values[name]] for name, column in self.values.items()}
        return Sample(self.labels + other.labels, values, np.r_[self.population, other.population])

    def with_values(self, values: dict[str, Floats]) -> Sample:
        return replace(self, values=self.values | values)

    @property
    def mass(self) -> float:
        """The total weight of the pairs that the rows stand for."""
        return float((self.labels.weight * self.population).sum(dtype=np.float64))

    def with_weights(self, weight: Array) -> Sample:
        return replace(self, labels=replace(self.labels, weight=weight.astype(np.float32)))

    def score(self, model: GatedModel) -> Floats:
        def of_some(rows: Array) -> Values:
            return lambda name: self.values[name][rows]

        return model.score(self.values.__getitem__, of_some, len(self))

    def product(self, lookups: Sequence[Lookup]) -> Floats:
        return product(lookups, self.values.__getitem__, len(self))


@dataclass(frozen=True)
class CrossFit:
    """Every signal's feature, fitted to all labels (`whole`) and without each fold (`folds`).

    `learned` holds the arrays that the features in `whole` were built from.
    """

    signals: dict[str, Signal]
    whole: dict[str, Feature]
    folds: list[dict[str, Feature]]
    learned: dict[str, Learned]
    map: Map

    @classmethod
    def of(
        cls,
        signals: dict[str, Signal],
        labels: Labels,
        n_folds: int,
        inputs: Inputs,
        map_: Map,
        saved: Mapping[str, Learned] | None = None,
    ) -> CrossFit:
        """With `saved`, features are built from those arrays and learn nothing."""
        edges = labels[labels.positive]
        edges = edges[edges_to_read(edges.a, edges.b)]

        def fit(left_out: int) -> tuple[dict[str, Feature], dict[str, Learned]]:
            seen, read = labels[labels.fold != left_out], edges[edges.fold != left_out]
            network = Pairs(read.a, read.b).adjacency(inputs.n_proteins)
            learned = {
                name: signal.learn(seen) if saved is None else saved.get(name, {})
                for name, signal in signals.items()
            }
            return {name: s.build(network, learned[name]) for name, s in signals.items()}, learned

        (whole, learned), *folds = map_(fit, range(-1, n_folds))
        learned = {name: arrays for name, arrays in learned.items() if arrays}
        return cls(signals, whole, [features for features, _ in folds], learned, map_)

    @property
    def from_labels(self) -> list[str]:
        """The ids of the features that differ between folds."""
        return [name for name, signal in self.signals.items() if signal.uses_labels]

    def values(self, labels: Labels, names: Iterable[str]) -> dict[str, Floats]:
        """Each pair's values, from the features that were fitted without its fold."""
        a, b = labels.a, labels.b
        members = [np.flatnonzero(labels.fold == index) for index in range(len(self.folds))]

        def measure(name: str) -> Floats:
            if not self.signals[name].uses_labels:
                return self.whole[name].at(a, b).astype(np.float32)
            out = np.empty(len(a), np.float32)
            for features, inside in zip(self.folds, members, strict=True):
                out[inside] = features[name].at(a[inside], b[inside])
            return out

        names = list(names)
        return dict(zip(names, self.map(measure, names), strict=True))

    def as_new(self, sample: Sample, names: Collection[str] | None = None) -> Sample:
        """The sample with the values that its pairs get in a ranking, where no fold is left out."""
        a, b = sample.labels.a, sample.labels.b
        differing = [name for name in self.from_labels if names is None or name in names]
        values = self.map(lambda name: self.whole[name].at(a, b), differing)
        return sample.with_values(dict(zip(differing, values, strict=True)))

    def sample(self, labels: Labels, population: Array | float = 1) -> Sample:
        """These pairs with the values of every feature."""
        values = self.values(labels, self.signals)
        return Sample(labels, values, np.full(len(labels), population, np.float32))
