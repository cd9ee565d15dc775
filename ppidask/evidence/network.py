"""The known network: paths between two proteins, and the partners of proteins that resemble them."""

import numpy as np

from ppidask.arrays import Sparse
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.features.classes import OwnValues
from ppidask.features.products import SparseProduct, matrix_product
from ppidask.inputs import Inputs
from ppidask.kernels.sparse import off_diagonal, row_sizes, scaled, tidy, with_values
from ppidask.topology.paths import fit_l3, fit_mps
from ppidask.topology.shared_partners import fit_resource_allocation

_LOOKALIKES = 64
_LARGEST_HUB = 2000
"""Sharing a partner with more edges than this says nearly nothing, and costs their square."""


def fit_votes(known: Sparse) -> Feature:
    """Each partner of one protein votes for the other by their cubed, shrunk cosine similarity."""
    degree = row_sizes(known)
    shrunk = scaled(known, by_row=(degree + 3.0) ** -0.5, by_column=degree <= _LARGEST_HUB)
    alike = off_diagonal(matrix_product(shrunk, tidy(shrunk.T), keep=_LOOKALIKES))
    return SparseProduct(
        with_values(alike, alike.data**3),
        known,
        mirror="add",
        phrase="{b} binds {keys}, whose partners resemble those of {a}",
        otherwise="neither binds a protein whose partners resemble the other's",
    )


def _degree(known: Sparse) -> np.ndarray:
    return row_sizes(known).astype(np.float32)


def signals(inputs: Inputs) -> list[Signal]:
    return [
        Signal("resource allocation", fit_resource_allocation, gate=True),
        Signal("votes", fit_votes, gate=True),
        Signal("L3", fit_l3),
        Signal("MPS", fit_mps),
        Signal("lower degree", lambda k: OwnValues(_degree(k), "minimum", "known partners"), True),
        Signal("higher degree", lambda k: OwnValues(_degree(k), "maximum", "known partners"), True),
    ]
