"""The proteins' sequences, and which pairs a structure predictor can take."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np

from ppidask.arrays import Array, Flags, Ids
from ppidask.errors import InputError
from ppidask.locations import Location
from ppidask.progress import log
from ppidask.proteome import Proteome, parent, unprefixed
from ppidask.urls import redact

_GENE = re.compile(r"\b(?:GN=|gene_symbol:)(\S+)")
_LETTERS = re.compile("[A-Z]+")
_STANDARD = re.compile("[ACDEFGHIKLMNPQRSTVWY]*")
_REASONS = (
    "without a sequence",
    "with letters beyond the 20 standard amino acids",
    "over {:,} residues",
)


def read_lines(url: Location) -> list[str]:
    """A text file, from anywhere that a job's input may be."""
    from ppidask.readers.files import opened
    from ppidask.source import Source

    with opened(Source.of(url)) as file:
        if file.table is not None:
            raise file.error("it is a table, and a text file is needed here.")
        return list(file.lines())


class Sequences:
    """Each protein's sequence. `standard_only` refuses letters such as U and X."""

    def __init__(
        self,
        by_name: dict[str, str],
        proteome: Proteome,
        max_residues: int | None,
        standard_only: bool,
    ) -> None:
        self._names = proteome.names
        self._max_residues = max_residues or 2**31
        cleaned = {
            name: "".join(text.split()).upper().rstrip("*") for name, text in by_name.items()
        }
        self.by_name = {name: text for name, text in cleaned.items() if _LETTERS.fullmatch(text)}
        sequences = [self.by_name.get(name, "") for name in proteome.names]
        self._length = np.array([len(sequence) for sequence in sequences])
        self._odd = np.array([standard_only and not _STANDARD.fullmatch(s) for s in sequences])
        self._left_out: Counter[int] = Counter()
        self._examples: dict[int, list[str]] = {}

    def _obstacle(self, a: Ids, b: Ids) -> Array:
        """For each pair, its position in `_REASONS`, or -1."""
        one, other = self._length[a], self._length[b]
        tests = [one * other == 0, self._odd[a] | self._odd[b], one + other > self._max_residues]
        return np.select(tests, list(range(len(tests))), -1)

    def fit(self, a: Ids, b: Ids) -> Flags:
        fits: Flags = self._obstacle(a, b) < 0
        return fits

    def can_bait(self, protein: int) -> bool:
        """Whether any pair with this protein can fit. If not, say so."""
        length = self._length[protein]
        for reason, holds in enumerate(
            [not length, self._odd[protein], length >= self._max_residues]
        ):
            if holds:
                why = _REASONS[reason].format(self._max_residues)
                log.warning("Left out %s, a protein %s.", self._names[protein], why)
                return False
        return True

    def count_left_out(self, a: Ids, b: Ids) -> None:
        obstacle = self._obstacle(a, b)
        for reason in range(len(_REASONS)):
            rows = np.flatnonzero(obstacle == reason)
            self._left_out[reason] += len(rows)
            pairs = [f"{self._names[a[row]]}–{self._names[b[row]]}" for row in rows[:3]]
            self._examples.setdefault(reason, []).extend(pairs)

    def report(self) -> None:
        for reason, count in (+self._left_out).items():
            why = _REASONS[reason].format(self._max_residues)
            best = ", ".join(self._examples[reason][:3])
            log.warning(f"Left out {count:,} pairs {why}, starting with {best}.")


def read_fasta(url: Location, proteome: Proteome) -> dict[str, str]:
    """A record belongs to the protein that its id names, or failing that its gene.

    Of several, a protein takes one matched by id over one matched by gene, a canonical entry over
    an isoform, and then the first.
    """
    text = "\n".join(["", *read_lines(url)])
    records = [record.partition("\n") for record in text.split("\n>")[1:]]
    if not records:
        raise InputError(f"{redact(url)} is not FASTA: no line starts with '>'.")
    ids = [header.strip().partition(" ")[0] for header, _, _ in records]
    genes = [found[1] if (found := _GENE.search(header)) else "" for header, _, _ in records]
    by_id, by_gene = proteome.resolve(ids), proteome.resolve(genes)
    protein = np.where(by_id >= 0, by_id, by_gene)
    isoform = [parent(bare) != bare for bare in map(unprefixed, ids)]
    sequences: dict[str, str] = {}
    for record in np.lexsort([np.array(isoform), by_id < 0]):
        if protein[record] >= 0:
            sequences.setdefault(proteome.names[protein[record]], records[record][2])
    if not sequences:
        raise InputError(
            f"No sequence in {redact(url)} belongs to a protein of this run (its first id is "
            f"{ids[0]!r}). Start each header with a protein's name or one of its aliases."
        )
    return sequences
