"""Match each input's ids to the proteome, and account for every row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from ppidask.arrays import Array, Flags, Ids
from ppidask.inputs import Reading
from ppidask.proteome import AMBIGUOUS, EXCEL_DAMAGE, UNIPROT, UNKNOWN, Proteome, unprefixed
from ppidask.readers.columns import OR, encode, matches, shown
from ppidask.readers.files import LINE
from ppidask.readers.reading import Parsed

_ID_STYLES = {
    "UniProt accessions": UNIPROT + r"(-\w+)?",
    "Ensembl gene ids": r"ENS[A-Z]*G\d+.*",
    "Ensembl protein or transcript ids": r"ENS[A-Z]*[PT]\d+.*",
    "yeast ORF names": r"Y[A-P][LR]\d{3}[WC](-[A-Z])?",
    "SGD ids": r"S\d{9}",
    "FlyBase ids": r"FB[a-z]{2}\d+",
    "WormBase ids": r"WBGene\d+",
    "RefSeq ids": r"[NXWY][MP]_\d+.*",
    "microarray probes": r".*_at|ILMN_\d+|A_\d+_P\d+",
    "numbers (Entrez ids or probes)": r"\d+",
    "gene symbols or other names": r"[\s\S]*",
}


def resolve_cells(proteome: Proteome, cells: Sequence[str]) -> Ids:
    """Resolve ids, trying in turn the alternatives that a database gives. Negative if none."""
    if OR not in "".join(cells):
        return proteome.look_up(cells)
    found = np.full(len(cells), UNKNOWN, np.int32)
    waiting = [(i, cell.partition(OR)[2] or cell) for i, cell in enumerate(cells)]
    while waiting and len(proteome):
        steps = [(i, *ids.partition(OR)[::2]) for i, ids in waiting]
        rows, resolved = np.array([s[0] for s in steps]), proteome.look_up([s[1] for s in steps])
        found[rows[resolved != UNKNOWN]] = resolved[resolved != UNKNOWN]
        waiting = [(steps[k][0], steps[k][2]) for k in np.flatnonzero(resolved < 0) if steps[k][2]]
    return found


def id_style(ids: Sequence[str]) -> str:
    sample = [unprefixed(name) for name in ids[:: len(ids) // 200 + 1]] or [""]
    styles = (next(s for s, rule in _ID_STYLES.items() if re.fullmatch(rule, i)) for i in sample)
    return Counter(styles).most_common(1)[0][0]


def _n_lines(lines: Array) -> int:
    return int(np.count_nonzero(np.bincount(lines)))


@dataclass(eq=False)
class Account:
    """One input under its key in the job, and what became of its rows."""

    key: str
    parsed: Parsed
    used: Flags | None = None
    rows_unmatched: int = 0
    unmatched: list[str] = field(default_factory=list)
    covered: int = 0
    proteome: Proteome | None = None

    def match(self, proteome: Proteome, *columns: str) -> tuple[Flags, list[Ids]]:
        """Which rows have all these ids in the proteome, and those rows' proteins."""
        table, found, missing = self.parsed.table, [], set[str]()
        seen, ambiguous, split = np.zeros(len(proteome), bool), set[str](), set[str]()
        for name in columns:
            codes, cells = encode(table[name])
            resolved = resolve_cells(proteome, cells)
            missing.update(shown(cells[i]) for i in np.flatnonzero(resolved < 0))
            ambiguous.update(shown(cells[i]) for i in np.flatnonzero(resolved == AMBIGUOUS))
            if self.parsed.format == "biogrid":  # it curates by gene, and lists every accession
                genes = np.array([*map(shown, cells)], object)[resolved >= 0]
                split.update(genes[proteome.look_up(genes) == AMBIGUOUS])
            seen[resolved[resolved >= 0]] = True
            found.append(resolved[codes])
        self.used = used = np.logical_and.reduce([proteins >= 0 for proteins in found])
        self.proteome, self.covered = proteome, int(seen.sum())
        self.unmatched = sorted(missing)
        if split:
            self.parsed.file.warn(
                f"{len(split):,} gene(s), such as {min(split)}, have several proteins here, and "
                "their rows go to the first that it lists; name `proteins` by gene to join them"
            )
        if missing:
            lines = table[LINE].to_numpy()
            self.rows_unmatched = _n_lines(lines) - _n_lines(lines[used])
            self._report_doubtful(sorted(ambiguous))
        return used, [proteins[used] for proteins in found]

    def _report_doubtful(self, ambiguous: list[str]) -> None:
        damaged = [name for name in self.unmatched if EXCEL_DAMAGE.fullmatch(name)]
        for what, names in (("damaged by Excel", damaged), ("ambiguous", ambiguous)):
            if names:
                listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
                self.parsed.file.warn(f"{len(names):,} id(s) left out as {what}: {listed}")

    def leave_out(self, unwanted: Flags, what: str) -> None:
        """Count some of the matched rows as not used."""
        if self.used is not None and unwanted.any():
            self.used = self.used.copy()
            self.used[np.flatnonzero(self.used)[unwanted]] = False
            self.parsed.file.left_out[what] += int(unwanted.sum())

    def readings(self) -> list[Reading]:
        """The record of this file, and then of its `platform`."""
        parsed = self.parsed
        lines = parsed.table[LINE].to_numpy()
        own = Reading(
            key=self.key,
            location=parsed.file.source.location,
            format=parsed.format,
            sha256=parsed.sha256,
            rows_read=parsed.file.rows_read,
            rows_used=_n_lines(lines if self.used is None else lines[self.used]),
            rows_unmatched=self.rows_unmatched,
            unmatched_examples=tuple(name[:60] for name in self.unmatched[:5]),
            proteins_covered=self.covered,
            notes=tuple(parsed.notes),
        )
        if parsed.platform is None:
            return [own]
        platform = Account(f"{self.key}.platform", parsed.platform, covered=self.covered)
        return [own, *platform.readings()]


def refuse_mismatches(accounts: Sequence[Account]) -> None:
    """Stop at an input that mostly fails to match.

    Files often reach beyond a proteome: an expression atlas has non-coding genes, and a user may
    rank one pathway. So an input passes if it covers half the proteome, and an unmatched id that
    another file also names counts as a real protein that the proteome leaves out.
    """
    by_file = {a.parsed.sha256: set[str]() for a in accounts}
    for account in accounts:
        by_file[account.parsed.sha256].update(account.unmatched)
    n_files = Counter(name for names in by_file.values() for name in names)
    for account in accounts:
        if account.proteome is None or not account.unmatched:
            continue
        file, covered, size = account.parsed.file, account.covered, len(account.proteome)
        n_ids = covered + len(account.unmatched)
        outside = sum(n_files[name] > 1 for name in account.unmatched)
        share = max(covered / max(size, 1), (covered + outside) / n_ids)
        if covered < 0.02 * min(n_ids, size) or not covered:
            share = covered / n_ids
        if share < file.source.min_match:
            raise file.error(
                f"only {covered:,} of its {n_ids:,} ids match the proteome. "
                + likely_cause(account.unmatched, account.proteome.names, account.proteome)
                + ' To use it as it is, give it as {path = "...", min_match = 0}.'
            )


def _knows_style(proteome: Proteome, style: str) -> bool:
    """Whether most proteins have an alias of this kind."""
    aliases = proteome.to_tables()[1]
    owners = aliases["protein"].filter(matches(aliases["alias"], f"^(?:{_ID_STYLES[style]})$"))
    return bool(2 * pc.count_distinct(owners).as_py() > len(proteome))


def likely_cause(
    unmatched: Sequence[str], names: Sequence[str], proteome: Proteome | None = None
) -> str:
    theirs, ours = id_style(unmatched), id_style(names)
    examples, expected = (", ".join(repr(i[:40]) for i in ids[:3]) for ids in (unmatched, names))
    if 2 * sum(bool(EXCEL_DAMAGE.fullmatch(name)) for name in unmatched) > len(unmatched):
        return f"Excel has turned its ids into dates ({examples}). Import that column as text."
    is_database_id = "symbols" not in theirs
    if theirs == ours or (proteome and is_database_id and _knows_style(proteome, theirs)):
        return (
            f"It has ids such as {examples}, where the job has {expected}: it may be another "
            "organism's file, or have its ids in another column (see `columns`)."
        )
    remedy = "the probes' `platform`" if "probes" in theirs else "`aliases` that map them"
    return (
        f"It uses {theirs} ({examples}), where the job uses {ours} ({expected}). "
        f"Check the organism, and add {remedy}."
    )
