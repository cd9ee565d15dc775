"""What a protein's known partners look like: a new one tends to resemble them."""

from collections.abc import Callable

import numpy as np

from ppidask.arrays import Sparse
from ppidask.evidence.go import specific, usable_terms
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.features.products import SparseProduct, matrix_product
from ppidask.inputs import Annotation, Inputs
from ppidask.kernels.sparse import column_sizes, row_sizes, scaled, unit_rows

_KEPT_PER_PROTEIN = 64


def resemblance(annotation: Annotation, what: str) -> Callable[[Sparse], Feature]:
    """The summed cosine between one protein's labels and those of the other's partners."""
    units = unit_rows(annotation.has)

    def fit(known: Sparse) -> Feature:
        shares = scaled(known, by_row=(row_sizes(known) + 1.0) ** -0.5)
        return SparseProduct(
            matrix_product(shares, units, keep=_KEPT_PER_PROTEIN),
            units,
            mirror="add",
            labels=annotation.labels,
            phrase="{b} has {keys}, like known partners of {a}",
            otherwise=f"neither has {what} like the other's known partners",
        )

    return fit


def signals(inputs: Inputs) -> list[Signal]:
    found = []
    if domains := inputs.domains:
        rarity = np.log1p(inputs.n_proteins / np.maximum(column_sizes(domains.has), 1))
        weighted = Annotation(scaled(domains.has, by_column=rarity), domains.labels)
        found.append(Signal("domains", resemblance(weighted, "domains"), gate=True))
    if inputs.go:
        processes = specific(usable_terms(inputs.go, "P", propagate=False))
        found.append(Signal("processes", resemblance(processes, "processes"), gate=True))
    return found
