"""Interologs: the two proteins' orthologs, or their paralogs, are known to interact."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import sparse

from ppidask.arrays import Floats, Ids, Sparse, power
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.features.classes import OwnValues, best_label_pair
from ppidask.features.products import ListedPairs, SparseProduct, listing, matrix_product
from ppidask.inputs import Homologs, Inputs
from ppidask.kernels.sparse import (
    as_csr,
    off_diagonal,
    row,
    row_sizes,
    scaled,
    with_values,
)
from ppidask.storable import storable

_SEVERAL = 2


@storable("homolog-source")
class Source:
    """A map of proteins into a 0/1 network with no self-pairs. `names` is None for paralogs."""

    title: str
    map: Sparse
    network: Sparse
    names: tuple[str, ...] | None

    @classmethod
    def of(cls, organism: str | None, homologs: Homologs, known: Sparse | None = None) -> Source:
        network = known if homologs.network is None else homologs.network
        names = None if organism is None else homologs.names
        return cls(
            organism or "this organism", homologs.map, with_values(off_diagonal(network), 1), names
        )

    def interologs(self, a: int, b: int, names: Sequence[str]) -> list[str]:
        first, second = row(self.map, a)[0], row(self.map, b)[0]
        if self.names is None:
            first, second = np.r_[a, first], np.r_[b, second]
        theirs = names if self.names is None else self.names
        found = zip(*self.network[first][:, second].nonzero(), strict=True)
        ends = [(first[i], second[j]) for i, j in found]
        return [f"{theirs[x]}–{theirs[y]}" for x, y in ends if self.names or {x, y} != {a, b}]


@storable("interologs")
class Interologs:
    """A value for each pair with interologs; for any other, the value of `otherwise`."""

    values: ListedPairs
    otherwise: Feature | None
    sources: tuple[Source, ...]

    def tile(self, rows: slice, cols: slice) -> Floats:
        if self.otherwise is None:
            return self.values.tile(rows, cols)
        out = self.otherwise.tile(rows, cols)
        self.values.overwrite(out, rows, cols)
        return out

    def at(self, a: Ids, b: Ids) -> Floats:
        listed = self.values.at(a, b)
        if self.otherwise is None:
            return listed
        return np.where(listed > 0, listed, self.otherwise.at(a, b))

    def why(self, a: int, b: int, names: Sequence[str]) -> str:
        found = [
            f"{source.title}: {listing(pairs)}"
            for source in self.sources
            if (pairs := source.interologs(a, b, names))
        ]
        # A protein is its own paralog, so within this organism one side's paralogs are enough.
        mapped = any(
            np.count_nonzero(row_sizes(s.map)[[a, b]]) >= (2 if s.names else 1)
            for s in self.sources
        )
        nothing = "no homologs known to interact" if mapped else "too few homologs to look up"
        return "interacting homologs in " + "; ".join(found) if found else nothing


def state_names(organisms: Sequence[str]) -> tuple[str, ...]:
    """The values 0, 1, 2, ... of `fit_states`."""
    levels = [f"{name} {level}" for name in organisms for level in ("low", "medium", "high")]
    paralogs = ["paralogs low", "paralogs medium"]
    return ("no orthologs", "none interact", "several organisms", *paralogs, *levels)


def _levels(source: Source) -> Sparse:
    """1, 2 or 3: how many of the two homologs have score 1, plus one."""
    every = with_values(source.map, 1)
    if source.names is None:
        one_side = every @ source.network
        both_sides = one_side @ every - source.network.multiply(every)  # not the pair itself
        return off_diagonal(as_csr(both_sides.sign().maximum(2 * (one_side + one_side.T).sign())))
    weights = with_values(source.map, 1 + (source.map.data >= 1))
    best = matrix_product(matrix_product(weights, source.network, "max"), as_csr(weights.T), "max")
    return off_diagonal(with_values(best, np.minimum(best.data, 3)))


def _mapped_together(sources: Sequence[Source], n_proteins: int) -> Feature:
    """1 if both proteins have orthologs in one organism, 0 if only in different ones."""
    mapped = np.zeros((n_proteins, len(sources)), np.float32)
    for column, source in enumerate(sources):
        mapped[:, column] = (row_sizes(source.map) > 0) & (source.names is not None)
    return best_label_pair(as_csr(mapped), as_csr(sparse.eye_array(len(sources))))


def fit_states(sources: Sequence[Source], organisms: Sequence[str]) -> Interologs:
    """Scott & Barton's orthology states, numbered as in `state_names(organisms)`."""
    n_proteins = sources[0].map.shape[0]
    levels = [_levels(source) for source in sources]
    offsets = [2 if s.names is None else 4 + 3 * organisms.index(s.title) for s in sources]
    states = [with_values(m, m.data + offset) for m, offset in zip(levels, offsets, strict=True)]
    total = as_csr(reduce(lambda x, y: x + y, states))
    supporting = as_csr(reduce(lambda x, y: x + y, (level.sign() for level in levels)))
    values = with_values(total, np.where(supporting.data > 1, _SEVERAL, total.data))
    return Interologs(ListedPairs(values), _mapped_together(sources, n_proteins), tuple(sources))


def _shares(homologs: Sparse) -> Sparse:
    """Scores up to 1, lower in large families, where a homolog says less about any one member."""
    scores = with_values(
        homologs, np.maximum(homologs.data, 0) / max(homologs.data.max(initial=0), 1)
    )
    family = np.maximum(scores.sum(axis=0), 1)
    return scaled(scores, power(np.maximum(scores.sum(axis=1), 1), -0.5), power(family, -0.5))


def _symmetric(matrix: Sparse) -> Sparse:
    return off_diagonal(as_csr(matrix + matrix.T))


def ortholog_signals(inputs: Inputs) -> list[Signal]:
    sources = tuple(Source.of(name, homologs) for name, homologs in inputs.orthologs.items())
    shares = as_csr(sparse.hstack([_shares(source.map) for source in sources]))
    network = as_csr(sparse.block_diag([source.network for source in sources]))
    reach = matrix_product(shares, network, keep=256)
    direct = _symmetric(matrix_product(reach, as_csr(shares.T), keep=512))
    specific = scaled(reach, by_column=np.maximum(row_sizes(network), 1) ** -0.5)
    specific = scaled(specific, by_row=power(2 + (reach * reach).sum(axis=1), -0.25))
    names = tuple(f"{name} ({source.title})" for source in sources for name in source.names or ())
    covered = row_sizes(shares) > 0
    none_found = OwnValues(np.where(covered, 0, np.nan).astype(np.float32), "add", "")
    phrase = "their orthologs share the partners {keys}"
    return [
        Signal("interologs", Interologs(ListedPairs(direct), none_found, sources), gate=True),
        Signal(
            "shared partners",
            SparseProduct(
                specific,
                specific,
                covered=covered,
                labels=names,
                phrase=phrase,
                otherwise="their orthologs share no partner",
            ),
            True,
        ),
    ]


def paralog_signals(inputs: Inputs) -> list[Signal]:
    paralogs = inputs.paralogs
    assert paralogs is not None
    shares = _shares(paralogs.map)

    def interologs(known: Sparse | None, sides: int) -> Feature:
        source = Source.of(None, paralogs, known)
        support = matrix_product(shares, source.network, keep=512)
        if sides == 2:
            itself = as_csr(source.network.multiply(shares * shares))
            support = as_csr(matrix_product(support, shares, keep=256) - itself)
            support = with_values(support, support.data * (support.data > 1e-6))
        return Interologs(ListedPairs(_symmetric(support)), None, (source,))

    def signal(name: str, sides: int) -> Signal:
        if paralogs.network is not None:
            return Signal(name, interologs(None, sides), gate=True)
        return Signal(name, lambda known: interologs(known, sides), gate=True)

    of_each_other = ListedPairs(paralogs.map, what="paralogs of each other")
    return [
        Signal("of each other", of_each_other, True),
        signal("one side", 1),
        signal("both sides", 2),
    ]
