"""One line on why each pair has its score, and how much is known of its two proteins."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ppidask.arrays import Array, Ids
from ppidask.proteome import strings
from ppidask.store.snapshot import Snapshot
from ppidask.store.tables import column_of, positions, values
from ppidask.text import number

LEAST_EFFECT = 1.5
"""A module matters if it multiplies or divides the score by this much."""

_MOST_FOR = 3
_IN_WORDS = {
    "orthology": "orthologs",
    "localization": "compartments",
    "ptm": "modifications",
    "go": "GO terms",
    "network": "known network",
    "partners": "partners' annotations",
    "pairs": "pair scores",
    "folded": "folding",
    "networks": "other networks",
    "transitive": "predicted partners",
    "combined": "compartments, domains and modifications",
}


def with_reasons(table: pa.Table, run: Snapshot) -> pa.Table:
    """Add `reason`, if there are ratios, and the numbers of known partners before the ratios."""
    a, b = (positions(table[f"protein_{side}"], run.proteome) for side in "ab")
    added = {"reason": strings(_reasons(table, a, b, run))} if run.manifest["modules"] else {}
    for side, proteins in zip("ab", (a, b), strict=True):
        added[f"known_partners_{side}"] = column_of(run.coverage.known_partners[proteins])
    for at, (name, column) in enumerate(added.items(), table.column_names.index("known_negative")):
        table = table.add_column(at + 1, name, column)
    return table


def _reasons(table: pa.Table, a: Ids, b: Ids, run: Snapshot) -> list[str]:
    """Built column by column, from arrays of text, since a query may list a million pairs."""
    modules = run.manifest["modules"]
    words = np.array([_IN_WORDS.get(module, module) for module in modules], object)
    ratios = np.column_stack([values(table[f"lr_{module}"]) for module in modules])
    order = np.argsort(-ratios, axis=1, kind="stable")
    ratios = np.take_along_axis(ratios, order, axis=1)
    lines = np.where(ratios[:, 0] < LEAST_EFFECT, "nothing speaks for it", "").astype(object)
    for place in range(min(_MOST_FOR, len(modules))):
        rows = np.flatnonzero(ratios[:, place] >= LEAST_EFFECT)
        phrases = (", " if place else "") + words + " ×"
        lines[rows] += phrases[order[rows, place]] + _rounded(ratios[rows, place])
    rows = np.flatnonzero(ratios[:, -1] <= 1 / LEAST_EFFECT)
    lines[rows] += ("; against: " + words + " ×")[order[rows, -1]] + _rounded(ratios[rows, -1])

    names, has_evidence = run.proteome.names, run.coverage.has_evidence
    for row in np.flatnonzero(~(has_evidence[a] & has_evidence[b])):
        lacking = [names[protein] for protein in (a[row], b[row]) if not has_evidence[protein]]
        others = f"; {lines[row]}" if ratios[row, 0] >= LEAST_EFFECT else ""
        lines[row] = f"no evidence for {' or '.join(lacking)}{others}"
    return list(lines)


def _rounded(ratios: Array) -> Array:
    """As text, to two significant digits."""
    ratios = np.maximum(ratios.astype(np.float64), 1e-30)
    unit = 10 ** (np.floor(np.log10(ratios)) - 1)
    distinct, place = np.unique(np.rint(ratios / unit) * unit, return_inverse=True)
    texts: Array = np.array([number(float(ratio)) for ratio in distinct], object)[place]
    return texts
