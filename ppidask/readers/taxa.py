"""Pick one organism's rows from a file of several."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from ppidask.arrays import Flags
from ppidask.proteome import Proteome
from ppidask.readers.columns import encode, per_value
from ppidask.readers.files import NOT_PROTEIN, TAXON
from ppidask.readers.matching import Account, resolve_cells
from ppidask.readers.reading import Parsed

# Databases file the same model organisms under the species or under its reference strain.
_SPECIES = {559292: 4932, 284812: 4896, 511145: 83333, 316407: 83333, 36329: 5833, 237561: 5476}


def _taxa(cell: str) -> set[int]:
    """A row's taxa. Negative ones mean "in vitro" or "unknown", and say nothing."""
    numbers = (int(part) for part in cell.split("|") if part.isdecimal() and len(part) < 12)
    return {_SPECIES.get(number, number) for number in numbers}


def count_taxa(parsed: Parsed, counted: Flags | None = None) -> Counter[int]:
    """How many rows belong to each taxon alone."""
    counts: Counter[int] = Counter()
    if TAXON in parsed.table.column_names:
        codes, cells = encode(parsed.table[TAXON])
        sizes = np.bincount(codes, counted, len(cells))
        for cell, size in zip(cells, sizes, strict=True):
            if size and len(taxa := _taxa(cell)) == 1:
                counts[taxa.pop()] += int(size)
    return counts


def commonest(counts: Counter[int]) -> tuple[int, ...]:
    return (min(counts, key=lambda taxon: (-counts[taxon], taxon)),) if counts else ()


def keep_taxa(parsed: Parsed, taxa: Collection[int], guessed: bool = False) -> None:
    """Leave out rows with another organism. A source's own `taxon` comes first."""
    file, table = parsed.file, parsed.table
    guessed = guessed and not file.source.taxon
    taxa = file.source.taxon or taxa
    if TAXON not in table.column_names or not taxa:
        return
    wanted = {_SPECIES.get(taxon, taxon) for taxon in taxa}
    foreign = per_value(table[TAXON], lambda cell: not _taxa(cell) <= wanted, pa.bool_())
    kept, listed = file.drop(table, foreign, "of other species"), ", ".join(map(str, taxa))
    if len(table) and not len(kept):
        found = ", ".join(str(taxon) for taxon, _ in count_taxa(parsed).most_common(5))
        raise file.error(
            f"no row is of taxon {listed} alone; its taxa are {found or 'mixed'}. "
            "Give this organism's file, or change `taxon`."
        )
    if guessed and len(kept) < len(table):
        file.warn(f"kept only taxon {listed}; set `taxon` to keep another, or several")
    parsed.table = kept


def keep_one_organism(accounts: list[Account], taxa: Sequence[int], guide: Proteome | None) -> None:
    """Without `taxa`, keep the commonest among the rows that match `guide`."""
    guessed = not taxa
    for account in accounts:
        parsed = account.parsed
        if NOT_PROTEIN in parsed.table.column_names:
            others = parsed.table[NOT_PROTEIN]
            parsed.table = parsed.file.drop(parsed.table, others, "of RNAs or complexes")
        counts = count_taxa(account.parsed)
        if not taxa and guide is not None and len(counts) > 1:
            table = account.parsed.table
            codes, cells = encode(
                table["protein_a" if "protein_a" in table.schema.names else "protein"]
            )
            counts = count_taxa(account.parsed, resolve_cells(guide, cells)[codes] >= 0) or counts
        taxa = taxa or account.parsed.file.source.taxon or commonest(counts)
        keep_taxa(account.parsed, taxa, guessed)
