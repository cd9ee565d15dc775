"""Score every pair and have the workers write the run's tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from ppidask.engine.pipeline import Fitted, scope_of
from ppidask.engine.rows import find_best_by_rows
from ppidask.engine.selection import Wanted, find_best
from ppidask.engine.session import Session, task, tasks
from ppidask.engine.tiles import Strip
from ppidask.features.neighbours import NeighbourBlock, Neighbours
from ppidask.features.products import chosen_cells
from ppidask.pairs import ScoredPairs
from ppidask.settings import OutputSettings
from ppidask.store.layout import neighbours_file, pairs_file, partners_file, ranking_parts
from ppidask.store.state import State
from ppidask.store.tables import pair_table, write_table
from ppidask.store.writer import write_neighbours, write_state

_PAIRS_PER_FILE = 2_000_000


@dataclass(frozen=True)
class _PairWriter:
    """Writes the pairs of at least `min_score` as a tile's strips go by."""

    state: State
    min_score: float
    root: str

    def __call__(self, strips: Iterator[Strip], rows: slice, cols: slice) -> Iterator[Strip]:
        found: list[ScoredPairs] = []
        n_files = 0

        def write() -> None:
            table = pair_table(
                self.state, self.state.names, *ScoredPairs.joined(found), ratios=False
            )
            name = pairs_file(rows.start, cols.start, n_files)
            write_table(table, f"{self.root}/{name}", _PAIRS_PER_FILE // 8)

        least = np.float64(self.min_score or -np.inf)
        for some_rows, some_cols, scores in strips:
            cells, a, b = chosen_cells(scores >= least, some_rows, some_cols)
            found += [ScoredPairs(a, b, scores.take(cells))] if len(cells) else []
            if sum(len(piece.a) for piece in found) >= _PAIRS_PER_FILE:
                write()
                found, n_files = [], n_files + 1
            yield some_rows, some_cols, scores
        if found or (cols.start == 0 and n_files == 0):  # an empty table still needs its columns
            write()


def _with_neighbours(state: State, blocks: list[NeighbourBlock]) -> State:
    return replace(state, scorer=state.scorer.over(Neighbours(tuple(blocks))))


def _write_ranking(state: State, part: ScoredPairs, first_rank: int, url: str) -> None:
    ranks = pa.array(np.arange(first_rank, first_rank + len(part.a)))
    write_table(pair_table(state, state.names, *part).add_column(0, "rank", ranks), url)


def _write_partners(state: State, part: ScoredPairs, url: str) -> None:
    table = pair_table(state, state.names, *part)
    write_table(table.rename_columns({"protein_a": "protein", "protein_b": "partner"}), url)


def _size(ranking: ScoredPairs) -> int:
    return len(ranking.a)


def write_tables(
    session: Session, fitted: Fitted, state: State, output: OutputSettings, missing_edges_only: bool
) -> tuple[dict[str, int], Delayed]:
    """Write `ranking/`, `partners/`, `pairs/` and the scorer under the session's root.

    Returns counts for the manifest, and a task that gives the state with its whole network.
    """
    root, prior_odds = session.root, state.scorer.prior_odds
    shared = stored = session.share(state)
    scope = task("load-model", scope_of, shared, missing_edges_only)
    sweep = fitted.sweep(task("load-model", attrgetter("scorer"), shared), scope)
    also = None
    if output.min_score is not None:
        also = task("load-model", _PairWriter, shared, output.min_score, root)
    per_protein = min(output.partners, len(state.names))
    wanted = Wanted(output.top, per_protein, 1 / prior_odds if prior_odds else np.inf)
    best = (find_best_by_rows if fitted.by_rows else find_best)(session, sweep, wanted, also=also)

    whole = task("load-model", _with_neighbours, shared, list(sweep.neighbours))
    shared = whole if fitted.bounded else shared
    calls = [
        (shared, partners, f"{root}/{partners_file(i)}") for i, partners in enumerate(best.partners)
    ]
    saves = [(block, f"{root}/{neighbours_file(i)}") for i, block in enumerate(sweep.neighbours)]
    # Merging the ranking is one task, so the other workers write what they can meanwhile.
    wanted_first = [shared, best.ranking, best.n_likely]
    wanted_first += tasks("write-partners", _write_partners, session.unwritten(calls))
    wanted_first += tasks("write-neighbours", write_neighbours, session.unwritten(saves))
    wanted_first += [task("write-model", write_state, stored, root)]
    shared, ranking, n_likely, *_ = session.persist("write partners", wanted_first)
    del best, calls, wanted_first  # and with them every tile's candidates

    n_ranked, n_likely = session.gather([task("count-ranked", _size, ranking), n_likely])
    files = ranking_parts(n_ranked)
    parts = tasks("split-ranking", ScoredPairs.take, [(ranking, rows) for _, rows in files])
    ranked = [
        (shared, part, rows.start + 1, f"{root}/{name}")
        for part, (name, rows) in zip(parts, files, strict=True)
    ]
    session.persist(
        "write ranking", tasks("write-ranking", _write_ranking, session.unwritten(ranked))
    )
    return {"ranked": n_ranked} | ({"likelier_than_not": n_likely} if prior_odds else {}), whole
