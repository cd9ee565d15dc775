"""PSI-MITAB 2.5 to 2.8, as IntAct, BioGRID, DIP, MINT and iRefIndex write it.

These files run to gigabytes, so each block is reduced to codes at once, and each distinct cell is
interpreted only once.
"""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ppidask.arrays import Array
from ppidask.proteome import parent
from ppidask.readers.columns import OR, Column, encode, extract, join, per_value, put
from ppidask.readers.files import LINE, TAXON, File
from ppidask.readers.formats.format import Format
from ppidask.readers.grid import Grid

_COLUMNS = {"id_a": 0, "id_b": 1, "alt_a": 2, "alt_b": 3, "alias_a": 4, "alias_b": 5}
_COLUMNS |= {"taxon_a": 9, "taxon_b": 10, "type": 11, "score": 14}
_COLUMNS |= {"molecule_a": 20, "molecule_b": 21, "negative": 35}

_HEADER = re.compile(r"#?\s*(ID\(?s?\)? interactor A|uidA)\t", re.IGNORECASE)
_NOT_PROTEIN = re.compile(r"-?$|(chebi|complex|rnacentral|pubchem|chembl|drugbank)\b", re.I)
_ID = re.compile(
    r'(?:^|\|)(uniprot[^:|]*|entrez[^:|]*|ensembl\w*|refseq|sgd|flybase|wormbase):"?([^|"(]+)', re.I
)
_GENE = re.compile(r':"?([^|"(]+)"?\((?:gene name|locus name)\)|hgnc:([A-Z][^|"(]*)')
# Colocalization, and the genetic interactions of the PSI-MI ontology.
_NOT_BINDING = [(403, 403), (208, 208), (794, 802), (930, 935), (1271, 1293), (2368, 2402)]


def _first_row(file: File) -> tuple[int, int] | None:
    """The number of lines above the first row, and its width."""
    for number, line in enumerate(file.head[:20]):
        cells = line.split("\t")
        if len(cells) >= 15 and ("taxid:" in cells[9] + cells[10] or "MI:" in cells[6] + cells[11]):
            return number, len(cells)
    return None


def _fits(file: File) -> bool:
    return _first_row(file) is not None or any(map(_HEADER.match, file.head[:5]))


def _first_ids(cell: str) -> list[str]:
    """One id from each database: the rest are mostly retired."""
    firsts: dict[tuple[str, bool], str] = {}
    for database, value in _ID.findall(cell):
        firsts.setdefault((database, value.isdigit()), value)  # BioGRID files symbols under Entrez
    return list(firsts.values())


def _interactor(cells: str) -> str:
    """The first UniProt entry, or else the first id, with the others as alternatives."""
    primary, others, aliases = (cell.strip() for cell in cells.split("\t"))
    found = _ID.findall(primary)
    accession = next((value for db, value in found if db.lower() == "uniprotkb"), None)
    first = accession or primary.partition("|")[0]
    genes = ["".join(groups) for groups in _GENE.findall(aliases)]
    alternatives = [value for _, value in found] + _first_ids(others)
    return OR.join([parent(first), *dict.fromkeys([first, *alternatives, *genes[:2]])])


def _is_not_binding(cell: str) -> bool:
    def excluded(term: str) -> bool:
        number = re.search(r"MI:(\d{4})", term)
        listed = number and any(low <= int(number[1]) <= high for low, high in _NOT_BINDING)
        return bool(listed) or "genetic interaction" in term

    return all(map(excluded, cell.split("|")))


def _is_other_molecule(cell: str) -> bool:
    return cell.strip() not in ("", "-") and not re.search("MI:032[67]", cell)


def _flag(column: Column, test: Callable[[str], bool]) -> Column:
    return per_value(column, test, pa.bool_())


def _taxa(cells: str) -> str:
    return "|".join(found[1] for c in cells.split("\t") if (found := re.search(r"id:(-?\d+)", c)))


def _positives(file: File, rows: pa.Table) -> pa.Table:
    negative = _flag(rows["negative"], lambda cell: cell.strip(' "').lower() == "true")
    other = pc.or_(*(_flag(rows[f"molecule_{side}"], _is_other_molecule) for side in "ab"))
    for side in "ab":
        ids = rows[f"id_{side}"]
        other = pc.or_(other, pc.match_substring_regex(ids, f"(?i)^ *(?:{_NOT_PROTEIN.pattern})"))
    kinds = {
        "shown not to interact": negative,
        "with a partner that is no protein": other,
        "colocalization or genetic": _flag(rows["type"], _is_not_binding),
    }
    unwanted = np.zeros(len(rows), bool)
    for what, flags in kinds.items():
        flags = flags.to_numpy(zero_copy_only=False) & ~unwanted
        file.left_out.update({what: int(flags.sum())} if flags.any() else {})
        unwanted |= flags
    return rows.filter(~unwanted) if unwanted.any() else rows


class _Interactors:
    """Gives each distinct description of an interactor a code, across blocks."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}
        self._ids = self._cells = pa.array([], pa.string())

    def encode(self, rows: pa.Table, side: str) -> Array:
        ids = rows[f"id_{side}"]
        cells = join("\t", ids, rows[f"alt_{side}"], rows[f"alias_{side}"])
        # An id nearly always comes with the same long description: comparing it beats hashing it.
        guesses = pc.index_in(ids, self._ids)
        missed = pc.not_equal(self._cells.take(guesses), cells).fill_null(True)
        codes: Array = guesses.fill_null(0).to_numpy().copy()
        local, values = encode(cells.filter(missed))
        known = self._codes
        found = np.array([known.setdefault(value, len(known)) for value in values], np.int32)
        codes[np.asarray(missed, bool)] = found[local]
        if len(known) > 1.2 * len(self._cells):
            self._cells = pa.array(list(known), pa.string())
            self._ids = pa.array([value.partition("\t")[0] for value in known], pa.string())
        return codes

    def names(self) -> pa.Array:
        return pa.array(list(map(_interactor, self._codes)), pa.string())


def _read(file: File) -> pa.Table:
    skip, width = _first_row(file) or (len(file.head), 15)
    grid = Grid(file, [""] * width, skip=skip, long_rows="keep", min_fields=min(width, 36))
    grid.comment = r"#|ID\(?s?\)? interactor A"
    interactors, parts = _Interactors(), []
    for batch in grid.batches(_COLUMNS, trim=False):
        rows = _positives(file, batch)
        score = extract(rows["score"], r"(?:intact-miscore|^score):(?P<it>\d[\d.]*)")
        taxa = per_value(join("\t", rows["taxon_a"], rows["taxon_b"]), _taxa)
        columns = [*(interactors.encode(rows, side) for side in "ab"), score, rows[LINE], taxa]
        parts.append(pa.table(columns, ["protein_a", "protein_b", "score", LINE, TAXON]))
    table, names = pa.concat_tables(parts), interactors.names()
    sides = {
        side: pa.DictionaryArray.from_arrays(table[side].combine_chunks(), names)
        for side in ("protein_a", "protein_b")
    }
    return put(table, **sides)


FORMATS = [Format("mitab", _fits, {"interactions": _read})]
