"""Outside sets of true pairs, sought by a model that was trained on all known pairs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ppidask.arrays import Array
from ppidask.engine.scored import Scored
from ppidask.evaluation.measures import Results, curves, measure
from ppidask.evaluation.trials import Standing
from ppidask.inputs import Pairs


def validate(
    standing: Standing,
    positives: Pairs,
    partners: Scored,
    names: Sequence[str],
    depths: Sequence[int],
) -> tuple[Results, pa.Table]:
    """The set's measures and, for each of its proteins, the partners found among its best."""
    n_proteins = len(names)
    sought = np.bincount(np.r_[positives.a, positives.b], minlength=n_proteins)
    place = np.arange(len(partners.a)) - np.searchsorted(partners.a, partners.a)
    hit = positives.holds(partners.a, partners.b)
    found = np.bincount(partners.a[hit], minlength=n_proteins)
    proteins: Array = np.flatnonzero(sought)
    gains = np.bincount(place[hit], 1 / sought[partners.a[hit]], place.max(initial=0) + 1)
    by_partners = np.cumsum(gains) / len(proteins)
    results = measure(standing.overall, depths) | {
        "proteins": len(proteins),
        "recall_per_protein": by_partners[-1],
        "proteins_with_a_hit": np.count_nonzero(found),
        "curves": curves(standing.overall) | {"recall_by_partners": by_partners},
    }
    table = {
        "protein": np.array(names, object)[proteins],
        "partners": sought[proteins],
        "found": found[proteins],
        "recall": found[proteins] / sought[proteins],
    }
    return results, pa.table(table)
