"""Screens as their owners wrote them: a bait and a prey on each row, and any other columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from ppidask.arrays import Flags, Floats
from ppidask.errors import InputError
from ppidask.job import read_table
from ppidask.job.schema import FilterSettings
from ppidask.progress import log
from ppidask.proteome import Proteome
from ppidask.readers import read_pair_list
from ppidask.readers.ids import likely_cause
from ppidask.readers.numbers import GAP
from ppidask.readers.tables import distinct_names
from ppidask.results.pair_list import SIDES
from ppidask.source import Source

PROBABILITIES, LOG_ODDS = ("SaintScore", "AvgP", "probability"), "logOddsScore"
_COMPPASS = ("WD", "NWD", "WD_score", "NWD_score")
_SIDE_OF = {"bait": "protein_a", "prey": "protein_b"}


@dataclass(frozen=True)
class Screens:
    """Every screen's rows, in order. `rows` has `screen`, a position in `names`, and `SIDES`.

    `own` has the rows' other columns, and `evidence` those of them that the job names.
    `statistics` are those, or if it names none, the columns of SAINT or CompPASS.
    """

    names: list[str]
    rows: pd.DataFrame
    own: pd.DataFrame
    evidence: dict[str, Floats]
    statistics: dict[str, Floats]

    @property
    def ids(self) -> list[str]:
        return list(pd.concat([self.rows[side] for side in SIDES]).unique())


def read_screens(sources: Sequence[Source], settings: FilterSettings) -> Screens:
    """Read the screens into one table, and check the columns that the settings name."""
    _refuse_none_or_repeats(sources)
    frames = [_read(source, settings) for source in sources]
    table = pd.concat(frames)
    named = {"confidence", "purification"} & settings.model_fields_set
    wanted = [(key, getattr(settings, key)) for key in sorted(named)]
    own = table.drop(columns=SIDES).reset_index(drop=True)
    for key, column in [*wanted, *(("evidence", column) for column in settings.evidence)]:
        if column not in own:
            raise InputError(
                f"filter.{key}: no screen has a column {column!r}. Besides the bait and the prey "
                f"they have: {', '.join(own.columns) or 'none'}."
            )
    usual = [column for column in (*PROBABILITIES, *_COMPPASS) if column in own]
    chosen = list(settings.evidence or usual)
    if LOG_ODDS in own and set(chosen) & set(PROBABILITIES):
        chosen.append(LOG_ODDS)
    statistics = {
        column: np.concatenate(
            [_numbers(frame, column, source) for frame, source in zip(frames, sources, strict=True)]
        )
        for column in chosen
    }
    evidence = {column: statistics[column] for column in settings.evidence}
    screen = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    rows = table[SIDES].reset_index(drop=True).assign(screen=screen)
    names = distinct_names([], [_name(source) for source in sources])
    return Screens(names, rows, own, evidence, statistics)


def _refuse_none_or_repeats(sources: Sequence[Source]) -> None:
    if not sources:
        raise InputError("Name at least one screen: a table with the columns bait and prey.")
    files = [source for source in sources if source.path]
    for position, source in enumerate(files):
        if source in files[:position]:
            raise InputError(
                f"{source.location} is named twice, so it would confirm itself. Name it once."
            )


def _name(source: Source) -> str:
    if source.name or source.path is None:
        return source.name or "screen"
    return PurePosixPath(source.location.removesuffix(".gz")).stem


def _read(source: Source, settings: FilterSettings) -> pd.DataFrame:
    """The index is the row's position in its file. A list of preys takes a row for each."""
    chosen = {_SIDE_OF[side]: column for side, column in settings.columns.items()}
    frame = read_pair_list(source.model_copy(update={"columns": chosen | source.columns}))
    frame[SIDES] = frame[SIDES].astype("string").fillna("")
    if frame["protein_b"].str.contains(";", regex=False).any():
        frame = frame.assign(protein_b=frame["protein_b"].str.strip("; ").str.split(";"))
        frame = frame.explode("protein_b").astype({"protein_b": "string"})
    return frame.assign(**{side: frame[side].str.strip() for side in SIDES})


def _numbers(frame: pd.DataFrame, column: str, source: Source) -> Floats:
    if column not in frame:
        return np.full(len(frame), np.nan, np.float32)
    cells = frame[column]
    values: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(np.float32, na_value=np.nan)
    unread = cells[np.isnan(values)].dropna().astype("string").str.strip()
    if len(wrong := unread[~unread.str.lower().str.match(GAP)]):
        raise InputError(
            f"{source.location}, row {wrong.index[0] + 1}: {column} is {wrong.iloc[0][:40]!r}, and "
            "filter.evidence needs one number, such as 0.5. Mend it, or choose another column."
        )
    if column in PROBABILITIES and len(wrong := cells[(values < 0) | (values > 1)]):
        raise InputError(
            f"{source.location}, row {wrong.index[0] + 1}: {column} is {wrong.iloc[0]}, and a "
            "probability lies from 0 to 1. Mend it, or rename the column."
        )
    return values


def read_contaminants(sources: Sequence[Source], proteome: Proteome) -> Flags | None:
    """Which proteins are listed. Such lists name other species' proteins too, like trypsin."""
    listed = np.zeros(len(proteome), bool)
    for source in sources:
        ids = list(read_table(source, "proteins")["protein"])
        found = proteome.resolve(ids)
        if not (found >= 0).any():
            raise InputError(
                f"filter.contaminants: no id in {source.location} is in the proteome. "
                + likely_cause(ids, proteome.names)
            )
        if n_unmatched := int((found < 0).sum()):
            log.info(f"{source.location}: {n_unmatched:,} of {len(ids):,} ids are unmatched.")
        listed[found[found >= 0]] = True
    return listed if sources else None
