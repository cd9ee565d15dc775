"""Gold standards among the screened pairs, and evidence that does not give the negatives away."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ppidask.arrays import Array, Flags
from ppidask.evaluation.metrics import Tally
from ppidask.features.products import SparseProduct
from ppidask.inputs import Annotation, Inputs, Pairs
from ppidask.kernels.sparse import row_sizes, scaled
from ppidask.model.sampling import never_negative

N_FOLDS = 10


@dataclass(frozen=True)
class Gold:
    """Positives are known. Negatives join two localized proteins that share no compartment."""

    positive: Flags
    negative: Flags

    @classmethod
    def among(cls, pairs: Pairs, inputs: Inputs) -> Gold:
        apart = np.zeros(len(pairs), bool)
        if inputs.localization is not None:
            has = inputs.localization.has
            apart = SparseProduct(has, has, covered=row_sizes(has) > 0).at(pairs.a, pairs.b) == 0
        barred = never_negative(inputs).holds(pairs.a, pairs.b)
        return cls(inputs.known.holds(pairs.a, pairs.b), apart & ~barred)

    def within(self, kept: Flags) -> Gold:
        return Gold(self.positive & kept, self.negative & kept)

    @property
    def sizes(self) -> tuple[int, int]:
        return int(self.positive.sum()), int(self.negative.sum())

    def tally(self, scores: Array) -> Tally:
        return Tally.between(scores[self.positive], scores[self.negative])


def without_places(inputs: Inputs) -> Inputs:
    """Drop compartments, GO components, and GO terms of unknown aspect, which may be components.

    Without compartments there are no gold negatives, and so nothing to give away.
    """
    go = inputs.go
    if inputs.localization is None or go is None:
        return replace(inputs, localization=None)
    has = scaled(go.direct.has, by_column=np.isin(np.array(go.aspects, str), ["P", "F"]))
    go = replace(go, direct=Annotation(has, go.direct.labels)) if has.nnz else None
    return replace(inputs, localization=None, go=go)
