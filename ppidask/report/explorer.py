"""The data behind the report's table of best pairs and its picture of a protein's partners."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from ppidask.arrays import Array
from ppidask.model.scorer import Scorer, evidence_lines
from ppidask.proteome import Proteome
from ppidask.store.tables import positions, values

# These keep the page under 3 MB and quick to write, whatever the proteome's size.
TABLE_PAIRS = 2000
EXPLAINED_PAIRS = 15  # the first page, with and without "New pairs only"
PICTURE_EDGES = 160_000
FEWEST_PARTNERS, MOST_PARTNERS = 5, 16


@dataclass(frozen=True)
class Explorer:
    """The interactive table of best pairs. `data` is what `explorer.js` reads."""

    template: ClassVar[str] = "explorer"
    data: dict[str, Any]
    n_pairs: int


def explorer(best: pa.Table, partners: pa.Table, proteome: Proteome, scorer: Scorer) -> Explorer:
    """`best` is the head of the ranking. The table takes its best pairs and its best new ones."""
    is_new = _status(best) == 0
    new_rank = np.where(is_new, np.cumsum(is_new), np.inf)
    first = np.arange(len(best))
    kept = (first < TABLE_PAIRS // 2) | (new_rank <= TABLE_PAIRS // 2)
    explained = np.flatnonzero(((first < EXPLAINED_PAIRS) | (new_rank <= EXPLAINED_PAIRS))[kept])
    best = best.filter(kept)
    a, b = (positions(best[f"protein_{side}"], proteome) for side in "ab")
    protein, partner, rows = _pictured(partners, proteome, np.union1d(a, b))
    shown = np.flatnonzero(np.bincount(np.concatenate([a, b, protein, partner])))
    local = np.zeros(len(proteome), np.int32)
    local[shown] = np.arange(len(shown))
    modules = [name for name in best.column_names if name.startswith("lr_")]
    labels = proteome.familiar_names
    data = {
        "names": [proteome.names[protein] for protein in shown.tolist()],
        "genes": []
        if labels is proteome.names
        else [labels[protein] for protein in shown.tolist()],
        "priorOdds": scorer.prior_odds,
        "modules": [name.removeprefix("lr_") for name in modules],
        "pairs": _packed([values(best["rank"]), local[a], local[b], _status(best)], "<u4"),
        "scores": _packed([values(best[name]) for name in ("score", *modules)], "<f4"),
        "evidence": {
            int(row): _evidence(scorer, int(a[row]), int(b[row]), labels) for row in explained
        },
        "degrees": _packed([np.bincount(local[protein], minlength=len(shown))], "u1"),
        "partners": _packed([local[partner] * 4 + _status(partners)[rows]], "<u4"),
        "partnerScores": _packed([values(partners["score"])[rows]], "<f4"),
    }
    return Explorer(data, len(best))


def _status(pairs: pa.Table) -> Array:
    """0 for new, 1 for reported, 2 for known, 3 for a known negative."""
    flags = [values(pairs[flag]) for flag in ("known", "known_negative", "reported")]
    return np.select(flags, [2, 3, 1])


def _pictured(
    partners: pa.Table, proteome: Proteome, in_table: Array
) -> tuple[Array, Array, Array]:
    """Protein, partner and row of each protein's best few. Of a huge proteome, the table's only."""
    protein = positions(partners["protein"], proteome)
    counts = np.bincount(protein, minlength=len(proteome))
    everyone = len(proteome) * FEWEST_PARTNERS <= PICTURE_EDGES
    subjects = np.arange(len(proteome)) if everyone else in_table
    places = np.arange(min(MOST_PARTNERS, PICTURE_EDGES // max(len(subjects), 1)))
    starts = np.cumsum(counts) - counts
    rows = (starts[subjects, None] + places)[places < counts[subjects, None]]
    return protein[rows], positions(partners["partner"].take(rows), proteome), rows


def _packed(columns: Sequence[Array], dtype: str) -> str:
    """Row after row, as the bytes of a JavaScript typed array."""
    return b64encode(np.column_stack(columns).astype(dtype).tobytes()).decode()


def _evidence(scorer: Scorer, a: int, b: int, names: Sequence[str]) -> dict[str, list[str]]:
    factors = scorer.explain(a, b, names)
    return {each.module: evidence_lines(each.module, each.findings) for each in factors}
