"""Training and test splits: the pairs a model learns from, and those it is asked to find."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppidask.arrays import Array, Flags, Ids
from ppidask.errors import InputError
from ppidask.inputs import Inputs
from ppidask.kernels.sparse import as_csr
from ppidask.model.folds import folds_of_known
from ppidask.pairs import Pairs, PairScope, union

HELD_OUT = "held-out pairs"


def without(pairs: Pairs, unwanted: Pairs) -> Pairs:
    """The `pairs` that are not `unwanted`."""
    return pairs[~unwanted.holds(pairs.a, pairs.b)]


@dataclass(frozen=True)
class Split:
    """One division of the pairs into training pairs, test pairs and candidates.

    `inputs.known` holds the training pairs. Every pair that the job ranks, except those `left_out`,
    is a candidate. `test_sets` has the true pairs to find among them, by name. `fold` is None when
    all known pairs train.
    """

    inputs: Inputs
    left_out: Pairs
    test_sets: dict[str, Pairs]
    fold: int | None

    @cached_property
    def positives(self) -> dict[str, Pairs]:
        """The test pairs that are candidates."""
        return {name: self.scope.select(s) for name, s in self.test_sets.items()}

    @cached_property
    def seen(self) -> Flags:
        """The proteins that have a training pair."""
        known = self.inputs.known
        return np.isin(np.arange(self.inputs.n_proteins), np.r_[known.a, known.b])

    @cached_property
    def scope(self) -> PairScope:
        """The candidates."""
        return PairScope(self.inputs.n_proteins, self.inputs.between, self.left_out)

    def n_seen(self, pairs: Pairs) -> Array:
        """How many of each pair's proteins have a training pair."""
        return np.add(self.seen[pairs.a], self.seen[pairs.b], dtype=int)

    @cached_property
    def n_candidates(self) -> Array:
        """Shape (3,): the candidates of which 0, 1 or 2 proteins have a training pair."""
        neither, both = self.scope.count(~self.seen), self.scope.count(self.seen)
        return np.array([neither, self.scope.count() - neither - both, both])


def assign_folds(inputs: Inputs, n_folds: int, seed: int) -> Ids:
    """Each known pair's fold. They are unrelated to those within which a model cross-fits."""
    known = inputs.known
    folds = folds_of_known(inputs, n_folds, f"evaluate {seed}")
    for fold in range(n_folds):
        test = Split(inputs, Pairs.of(), {HELD_OUT: known[folds == fold]}, fold)
        if not len(test.positives[HELD_OUT]):
            scope = " that `between` allows" if inputs.between else ""
            raise InputError(
                f"Fold {fold + 1} of {n_folds} has no known pair{scope} to test on. "
                "Give more known pairs or complexes, or lower evaluate.folds."
            )
    return folds


def hold_out(inputs: Inputs, folds: Ids, fold: int) -> Split:
    """Test on one fold's known pairs, and remove them from every input that repeats them.

    A reported pair is neither a positive nor a negative, unless it is known too.
    """
    train, test = inputs.known[folds != fold], inputs.known[folds == fold]
    reported, paralogs = without(inputs.reported, test), inputs.paralogs
    if paralogs and (network := paralogs.network) is not None:  # it may repeat the known pairs
        kept = as_csr(network - network.multiply(test.adjacency(inputs.n_proteins)))
        paralogs = paralogs.in_network(kept, inputs.proteome.names)
    training = replace(inputs, known=train, reported=reported).with_evidence(paralogs=paralogs)
    return Split(training, union(train, reported), {HELD_OUT: test}, fold)


def train_on_all(inputs: Inputs, validation: dict[str, Pairs]) -> Split:
    """Train on every known pair, and test on the validation sets."""
    split = Split(inputs, inputs.known, validation, None)
    for name, positives in split.positives.items():
        if not len(positives):
            raise InputError(
                f"evaluate.validation.{name} has no pair to find: each is known, or has a protein "
                "that the job does not rank. Give a set that the model was not trained on."
            )
    return split
