"""Pick the pairs that a query asks for, from batches that come best first and only as needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ppidask.arrays import Array, Flags, Ids
from ppidask.errors import InputError
from ppidask.locations import Location
from ppidask.progress import advance, log
from ppidask.proteome import Proteome
from ppidask.results.probability import probability_note
from ppidask.results.reasons import with_reasons
from ppidask.results.sequences import FoldablePairs
from ppidask.store.snapshot import Snapshot
from ppidask.store.tables import column_of, is_new, positions, take, values
from ppidask.urls import redact

DEFAULT_TOP = 20
FIRST_BATCH = 256
MANY_PROTEINS = 20


@dataclass(frozen=True)
class Limits:
    """Which pairs a query lists. `ppidask.query` says what each field means."""

    top: int | None = None
    novel: bool = False
    min_probability: float | None = None
    max_per_protein: int | None = None
    doubtful: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 0:
            raise InputError(f"`top=` is {self.top}. Give a number of pairs, 0 or more.")
        if self.max_per_protein is not None and self.max_per_protein < 1:
            raise InputError(f"`max_per_protein=` is {self.max_per_protein}. Give 1 or more.")
        if self.min_probability is not None and not 0 <= self.min_probability <= 1:
            raise InputError(f"`min_probability=` is {self.min_probability}. Give 0 to 1.")
        if self.doubtful and (self.novel or self.min_probability is not None):
            raise InputError(
                "`doubtful=True` lists the known pairs that score worst, so it cannot go with "
                "`novel=True` or `min_probability=`. Drop one of them."
            )

    @property
    def n_pairs(self) -> int:
        if self.top is not None:
            return self.top
        return DEFAULT_TOP if self.min_probability is None else 2**62


def shortlist(
    run: Snapshot, proteins: list[int] | None, limits: Limits, sequences: FoldablePairs | None
) -> pa.Table:
    """The answer for these proteins, each as `protein_a` of its own list, or else overall."""
    if limits.min_probability is not None and run.manifest["prior_odds"] is None:
        why = probability_note(run.manifest)
        raise InputError(f"{why} Use `top=` in place of `min_probability=`.")
    picker = _Shortlist(run, limits, sequences)
    tables = []
    n_proteins = len(proteins or ())
    for done, protein in enumerate(proteins or ()):
        if n_proteins >= MANY_PROTEINS:
            advance("list partners", done, n_proteins)
        if sequences is None or sequences.allows_protein(protein):
            batches = _known(run, protein) if limits.doubtful else _partners(run, protein)
            tables += picker.pick(batches, protein)
    if n_proteins >= MANY_PROTEINS:
        log.info(f"Listed the partners of {n_proteins:,} proteins.")
    if proteins is None:
        tables = picker.pick(_known(run, None) if limits.doubtful else run.tables.ranking(), None)
    if not tables:
        tables = [_as_pairs(run.tables.empty("ranking" if proteins is None else "partners"))]
    if sequences is not None:
        sequences.log_left_out()
    table = pa.concat_tables(map(_with_negatives, tables), promote_options="permissive")
    return with_genes(with_reasons(table, run), run)


def proteins_in_file(url: Location, proteome: Proteome) -> list[int]:
    """The proteins named one to a line. Ids that match nothing are reported and passed over."""
    from ppidask.readers.files import opened
    from ppidask.source import Source

    with opened(Source.of(url)) as file:
        if file.table is not None:
            raise file.error("it is a table, and a text file is needed here.")
        ids = [line.partition("\t")[0].strip() for line in file.lines()]
    ids = [name for name in ids if name and name[0] != "#" and name != "protein"]
    found = proteome.resolve(ids).tolist()
    if max(found, default=-1) < 0:
        why = proteome.why_unmatched(ids[0]) if ids else "It is empty."
        raise InputError(f"{redact(url)} names no protein of this run, one to a line. {why}")
    if missing := [name for name, protein in zip(ids, found, strict=True) if protein < 0]:
        log.warning(
            f"Passed over {len(missing):,} of {len(ids):,} ids in {redact(url)}: "
            f"{', '.join(missing[:20])}{' and more' * (len(missing) > 20)}. "
            f"{proteome.why_unmatched(missing[0])}"
        )
    return [protein for protein in found if protein >= 0]


def with_genes(table: pa.Table, run: Snapshot) -> pa.Table:
    """Add `gene_a` and `gene_b` if the proteome has a `gene` column beside its names."""
    proteins = run.proteome.proteins
    if "gene" not in proteins.column_names:
        return table
    for side in "ba":
        genes = proteins["gene"].take(pc.index_in(table[f"protein_{side}"], proteins["protein"]))
        table = table.add_column(table.column_names.index("protein_b") + 1, f"gene_{side}", genes)
    return table


class _Shortlist:
    """Takes pairs from ranked batches, and counts across proteins how often each is listed."""

    def __init__(self, run: Snapshot, limits: Limits, sequences: FoldablePairs | None) -> None:
        self.run, self.limits, self.sequences = run, limits, sequences
        self.uses = np.zeros(len(run.proteome), np.int64)

    def pick(self, batches: Iterable[pa.Table], protein: int | None) -> list[pa.Table]:
        limits, picked, remaining = self.limits, [], self.limits.n_pairs
        if protein is not None and limits.max_per_protein:
            remaining = min(remaining, limits.max_per_protein - int(self.uses[protein]))
        if not remaining:
            return []
        for batch in batches:
            a, b = (positions(batch[f"protein_{side}"], self.run.proteome) for side in "ab")
            likely = np.ones(len(batch), bool)
            if limits.min_probability is not None:
                likely = values(batch["probability"]) >= limits.min_probability
            wanted = likely
            if limits.novel:
                wanted = likely & is_new(_with_negatives(batch))
            rows = self._choose(a, b, wanted, remaining)
            picked.append(take(batch, rows))
            remaining -= len(rows)
            if not remaining or not likely.all():
                return picked
        self._ran_out(protein, sum(map(len, picked)))
        return picked

    def _choose(self, a: Ids, b: Ids, wanted: Flags, remaining: int) -> Array:
        fits = self.sequences.allows(a, b) if self.sequences else True
        rows = np.flatnonzero(wanted & fits)
        rows = (
            self._spread(a, b, rows, remaining) if self.limits.max_per_protein else rows[:remaining]
        )
        if self.sequences:
            passed = np.flatnonzero(wanted[: rows[-1] if len(rows) == remaining else None])
            self.sequences.count_left_out(a[passed], b[passed])
        return rows

    def _spread(self, a: Ids, b: Ids, rows: Array, remaining: int) -> Array:
        """Take pairs in order, passing over those with a protein that has had its share."""
        uses, most = self.uses, self.limits.max_per_protein or 0
        rows = rows[(uses[a[rows]] < most) & (uses[b[rows]] < most)]
        kept: list[int] = []
        for row, one, other in zip(rows.tolist(), a[rows].tolist(), b[rows].tolist(), strict=True):
            if uses[one] < most and uses[other] < most:
                uses[one] += 1
                uses[other] += 1
                kept.append(row)
                if len(kept) == remaining:
                    break
        return np.array(kept, np.int64)

    def _ran_out(self, protein: int | None, listed: int) -> None:
        counts = self.run.manifest["counts"]
        candidates = counts["pairs"] - counts["known"] * self.run.manifest["missing_edges_only"]
        if protein is not None:
            name = self.run.proteome.names[protein]
            log.info("%s has only %s such pairs.", name, f"{listed:,}")
        elif self.limits.doubtful or counts["ranked"] >= candidates:
            log.info("There are only %s such pairs.", f"{listed:,}")
        else:
            log.warning(
                f"The list stops at {listed:,} pairs, where the run's ranking of the best "
                f"{counts['ranked']:,} ends. For more, name proteins, or run the job again with a "
                "larger output.top."
            )


def _with_negatives(table: pa.Table) -> pa.Table:
    """Format 1 had no known negatives, and no column for them."""
    if "known_negative" in table.column_names:
        return table
    none = column_of(np.zeros(len(table))).cast(pa.bool_())
    return table.add_column(table.column_names.index("reported") + 1, "known_negative", none)


def _as_pairs(partners: pa.Table) -> pa.Table:
    renamed = {"protein": "protein_a", "partner": "protein_b"}
    return partners.rename_columns([renamed.get(name, name) for name in partners.column_names])


def _partners(run: Snapshot, protein: int) -> Iterator[pa.Table]:
    """A protein's stored partners, and then the rest of the proteome, scored now."""
    stored = _as_pairs(run.tables.partners_of(run.proteome.names[protein]))
    yield stored

    from ppidask.pairs import PairScope  # it imports SciPy, which most queries do without

    state = run.state
    scope = PairScope(len(run.proteome), state.between)
    open_to = scope.is_between(protein, np.arange(scope.n_proteins))
    open_to[protein] = open_to[positions(stored["protein_b"], run.proteome)] = False
    b = np.flatnonzero(open_to).astype(np.int32)
    if run.manifest["missing_edges_only"]:
        b = b[~state.known.holds(np.full_like(b, protein), b)]
    yield from _scored(run, np.full_like(b, protein), b, worst_first=False)


def _known(run: Snapshot, protein: int | None) -> Iterator[pa.Table]:
    a, b = run.state.known.a, run.state.known.b
    if protein is not None:
        b = np.concatenate([a[b == protein], b[a == protein]])
        a = np.full_like(b, protein)
    return _scored(run, a, b, worst_first=True)


def _scored(run: Snapshot, a: Ids, b: Ids, worst_first: bool) -> Iterator[pa.Table]:
    """Batches grow, since most queries want few rows and each row's ratios cost time."""
    from ppidask.store.tables import pair_table

    score = run.state.scorer.at(a, b)
    order = np.argsort(score if worst_first else -score, kind="stable")
    order = order[~np.isnan(score[order])]  # an untrained score may lack what it needs
    names = run.proteome.proteins["protein"].combine_chunks()
    start = 0
    while len(rows := order[start : 4 * start + FIRST_BATCH]):
        yield pair_table(run.state, names, a[rows], b[rows], score[rows])
        start += len(rows)
