"""Score a user's list of pairs with a run's saved model."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ppidask.pairs import Pairs
from ppidask.progress import log
from ppidask.results.query import with_genes
from ppidask.store.snapshot import Snapshot
from ppidask.store.tables import pair_table

_SIDES = ("protein_a", "protein_b")


def score_rows(run: Snapshot, given: pd.DataFrame) -> pa.Table:
    """A row for each given one, in its order and direction. `note` says why one has no score."""
    typed = [pa.array(given[side], pa.string(), from_pandas=True) for side in _SIDES]
    a, b = map(run.proteome.resolve, typed)
    unmatched = (a < 0) | (b < 0)
    scorable = ~unmatched & (a != b)
    pairs = Pairs.of(a[scorable], b[scorable])
    score = run.state.scorer.at(pairs.a, pairs.b)
    names = run.proteome.proteins["protein"].combine_chunks()
    ranks = run.ranks(pairs.a, pairs.b, score)
    table = pair_table(run.state, names, pairs.a, pairs.b, score)
    table = table.add_column(0, "rank", pa.array(ranks, mask=ranks == 0))
    table = table.take(pa.array(pairs.find(a, b), mask=~scorable))

    extra = pa.Table.from_pandas(given.drop(columns=list(_SIDES)), preserve_index=False)
    own = dict(zip(extra.column_names, extra.columns, strict=True))
    resolved = [
        pc.coalesce(names.take(pa.array(ids, mask=ids < 0)).cast(pa.string()), column)
        for ids, column in zip((a, b), typed, strict=True)
    ]
    for side, column in zip(_SIDES, resolved, strict=True):
        table = table.set_column(table.column_names.index(side), side, column)
    if any(not new.equals(old) for new, old in zip(resolved, typed, strict=True)):
        own = dict(zip(_SIDES, typed, strict=True)) | own

    notes = [None, "self-pair", "unmatched protein_a", "unmatched protein_b", "both unmatched"]
    note = np.where(unmatched, 1 + (a < 0) + 2 * (b < 0), a == b)
    table = with_genes(table, run).append_column("note", pa.array(notes).take(note))
    for name, column in own.items():
        while name in table.column_names:
            name = f"input_{name}"
        table = table.append_column(name, column)

    if unmatched.any():
        row = int(unmatched.argmax())
        why = run.proteome.why_unmatched(typed[int(a[row] >= 0)][row].as_py() or "")
        log.warning(f"No score for {unmatched.sum():,} of {len(a):,} rows. In row {row + 1}, {why}")
    if self_pairs := int((note == 1).sum()):
        log.warning(f"No score for {self_pairs:,} of {len(a):,} rows that name one protein twice.")
    return table
