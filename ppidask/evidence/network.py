"""The known network: paths between two proteins, and the partners of those like them."""

import numpy as np

from ppidask.arrays import Sparse
from ppidask.evidence import lookalikes
from ppidask.evidence.signals import Signal
from ppidask.features import Feature
from ppidask.features.classes import OwnValues
from ppidask.kernels.sparse import row_sizes
from ppidask.topology.paths import L3, MaximumSimilarity
from ppidask.topology.shared_partners import fit_resource_allocation


def fit_votes(known: Sparse) -> Feature:
    """Each partner of one protein votes for the other by their cubed, shrunk cosine similarity."""
    return lookalikes.votes(lookalikes.similarities(known, exponent=3, shrinkage=3), known)


def _degree(known: Sparse) -> np.ndarray:
    return row_sizes(known).astype(np.float32)


def signals(alone: bool) -> list[Signal]:
    """The network's features: more of them if it is `alone`, with no other module's evidence."""
    found = [
        Signal("resource allocation", fit_resource_allocation, gate=True),
        Signal("votes", fit_votes, gate=True),
        Signal("L3", L3),
        Signal("MPS", MaximumSimilarity),
    ]
    if not alone:  # beside other evidence, degrees only favour the well studied
        return [*found, Signal("votes by rare partners", lookalikes.fit_rare_votes)]
    return [
        *found,
        Signal(
            "lower degree", lambda k: OwnValues(_degree(k), "minimum", "degree"), True, rising=False
        ),
        Signal(
            "higher degree",
            lambda k: OwnValues(_degree(k), "maximum", "degree"),
            True,
            rising=False,
        ),
        *lookalikes.signals(),
    ]
