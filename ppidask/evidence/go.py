"""Gene Ontology: shared processes, functions and places.

Protein binding and protein complexes restate interactions, so those terms are never used.
"""

from __future__ import annotations

import numpy as np

from ppidask.arrays import Flags, Sparse
from ppidask.evidence.signals import Signal
from ppidask.features.classes import OwnValues
from ppidask.features.products import SparseProduct
from ppidask.inputs import Annotation, GeneOntology, Inputs
from ppidask.kernels.sparse import column_sizes, row_sizes, scaled, tidy, unit_rows, with_values

ASPECTS = {"P": "process", "F": "function", "C": "component"}
ROOTS = ("GO:0008150", "GO:0003674", "GO:0005575")
PROTEIN_BINDING = "GO:0005515"
COMPLEXES = ("GO:0032991", "GO:0043234")  # the second is "protein complex" in older ontologies

_COMMONEST_SHARE = 0.03
"""A term on more proteins than this says little, and its pairs would be most of the work."""


def _with_ancestors(terms: Sparse, parents: Sparse) -> Sparse:
    """Each step looks only at what the last one added, so a cycle ends too."""
    reached = fresh = terms
    while fresh.nnz:
        above = (fresh @ parents).sign()
        fresh = tidy(above - above.multiply(reached))
        reached = reached + fresh
    return tidy(reached)


def at_or_below(go: GeneOntology, terms: tuple[str, ...]) -> Flags:
    """These terms and their descendants."""
    found: Flags = np.isin(np.array(go.direct.labels, str), terms)
    while (more := (go.parents @ found > 0) & ~found).any():
        found |= more
    return found


def usable_terms(go: GeneOntology, aspects: str, propagate: bool = True) -> Annotation:
    """The annotations in these aspects that do not restate interactions, labelled for people."""
    banned = at_or_below(go, (PROTEIN_BINDING, *COMPLEXES))
    wanted = np.isin(np.array(go.aspects, str), list(aspects) or [""]) & ~banned
    has = scaled(go.direct.has, by_column=wanted)
    if propagate:
        has = _with_ancestors(has, go.parents)
    wanted &= ~np.isin(np.array(go.direct.labels, str), ROOTS) & (column_sizes(has) > 0)
    kept = np.flatnonzero(wanted)
    labels = tuple(f"{go.direct.labels[term]} {go.titles[term]}".strip() for term in kept)
    return Annotation(tidy(has[:, kept]), labels)


def specific(terms: Annotation) -> Annotation:
    """The terms that some, but few, proteins share, with their rarity as the values."""
    holders, n_proteins = column_sizes(terms.has), terms.has.shape[0]
    few = (holders > 1) & (holders <= max(_COMMONEST_SHARE * n_proteins, 30))
    rarity = np.log1p(n_proteins / np.maximum(holders, 1))
    return Annotation(scaled(terms.has, by_column=rarity * few), terms.labels)


def signals(inputs: Inputs) -> list[Signal]:
    assert inputs.go is not None
    found, everything = [], []
    for aspect, name in (ASPECTS | {"": "term"}).items():
        terms = usable_terms(inputs.go, aspect)
        if not terms.has.nnz:
            continue
        rare, covered = specific(terms).has, row_sizes(terms.has) > 0
        everything.append(row_sizes(terms.has))
        units, root = unit_rows(rare), with_values(rare, np.sqrt(rare.data))
        words = {"labels": terms.labels, "otherwise": f"no specific {name} in common"}
        words["phrase"] = f"shared {name}: {{keys}}"
        found += [
            Signal(f"{name} overlap", SparseProduct(units, units, covered=covered, **words), True),
            Signal(f"rarest {name}", SparseProduct(root, root, "max", covered=covered, **words)),
        ]
    count = np.sum(everything, axis=0, dtype=np.float32) + np.zeros(inputs.n_proteins, np.float32)
    return [
        *found,
        Signal("fewer terms", OwnValues(count, "minimum", "GO terms")),
        Signal("more terms", OwnValues(count, "maximum", "GO terms")),
    ]
