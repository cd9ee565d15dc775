"""The result: a row for each distinct pair, in the order and direction of its first sighting."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ppidask.arrays import Array
from ppidask.screens.gold import Gold
from ppidask.screens.hits import Hits
from ppidask.screens.reading import SIDES
from ppidask.screens.verdict import Verdict

_NOTES = [None, "self-pair", "unmatched protein_a", "unmatched protein_b", "both unmatched"]


def result_table(hits: Hits, gold: Gold, verdict: Verdict) -> pd.DataFrame:
    position, (a, b) = hits.pair_of[hits.firsts], (end[hits.firsts] for end in hits.ends)

    def spread(values: Array) -> pd.Series:
        """A value for each scored pair, and a gap for the others."""
        column = pd.Series(values, dtype="boolean" if values.dtype == bool else values.dtype)
        return column.reindex(position).reset_index(drop=True)

    def texts(choices: list[str | None] | tuple[str, ...], chosen: Array) -> pd.Series:
        return pd.Series(choices, dtype="string").take(chosen).reset_index(drop=True)

    columns = {side: texts(hits.names, end) for side, end in zip(SIDES, (a, b), strict=True)}
    columns |= {name: spread(v) for name, v in verdict.features.items() if name != "n_screens"}
    columns |= {"score": spread(verdict.score)}
    columns |= {"accepted": spread(verdict.accepted).fillna(False).astype(bool)}
    if verdict.q_value is not None:
        columns["q_value"] = spread(verdict.q_value)
    classes = np.r_[gold.positive + 2 * gold.negative, 0]
    columns["gold"] = texts([None, "positive", "negative"], classes[position])
    columns["n_screens"] = pd.Series(hits.seen_by.sum(axis=0))
    columns["screens"] = _screen_lists(hits)
    if len(hits.sightings) > len(hits.screens.rows):
        columns["direct"] = pd.Series(hits.firsts < len(hits.screens.rows))
    if hits.contaminated is not None:
        columns["contaminant"] = spread(hits.contaminated)
    unmatched = (a >= hits.n_proteins) + 2 * (b >= hits.n_proteins)
    columns["note"] = texts(_NOTES, np.where(unmatched, 1 + unmatched, a == b))

    typed = hits.screens.rows[SIDES].reindex(hits.firsts).reset_index(drop=True)
    renamed = any((typed[side] != columns[side]).any() for side in SIDES)
    for name, column in [*(typed.items() if renamed else ()), *own_columns(hits).items()]:
        while name in columns:
            name = f"input_{name}"
        columns[name] = column
    return pd.DataFrame(columns)


def _screen_lists(hits: Hits) -> pd.Series:
    joined = pd.Series("", range(len(hits.firsts)), dtype="string")
    for name, seen in zip(hits.screens.names, hits.seen_by, strict=True):
        joined = joined.mask(seen, joined + f";{name}")
    return joined.str.removeprefix(";")


def own_columns(hits: Hits) -> pd.DataFrame:
    """The screens' own cells, from each pair's first row in the first screen that fills them."""
    own, screen = hits.screens.own, hits.screens.rows["screen"]
    row = pd.Series(hits.distinct_of[: len(own)])
    first = ~pd.DataFrame({"screen": screen, "row": row}).duplicated()
    return own[first].groupby(row[first]).first().reindex(range(len(hits.firsts)))
