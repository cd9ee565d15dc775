"""BioGRID, HPRD, STRING, BioPlex and SIF. HuRI's two columns are a plain table."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from ppidask.download import file_name
from ppidask.readers.arrow import OR, any_of, extract, from_rows, join, matches, put, replace
from ppidask.readers.files import LINE, TAXON, File
from ppidask.readers.formats.format import (
    Format,
    by_position,
    first_rows,
    has_header,
    keeps_proximity,
    rows_match,
    under_header,
)

_BIOGRID = ("Entrez Gene Interactor A", "Experimental System Type")
_STRING = ("protein1", "protein2", "combined_score")
_BIOPLEX = ("GeneA", "GeneB", "UniprotA", "SymbolA")
_BINDING = re.compile(r"pp|ppi|physical|interacts[-_ ]with|in-complex-with|bind(s|ing)?", re.I)
_NOT_BINDING = re.compile(
    r"pd|pr|pm|mp|rc|cr|gl|gi|genetic|(controls|consumption|catalysis|chemical|reacts|used)-.*",
    re.I,
)


def _pair_table(rows: pa.Table, **more: object) -> pa.Table:
    kept = [name for name in ("protein_a", "protein_b", "score", LINE) if name in rows.column_names]
    return put(rows.select(kept), **more)


def _biogrid(file: File) -> pa.Table:
    sheet = under_header(file, _BIOGRID)
    sheet.min_fields = 17
    columns = {"system": sheet.need("Experimental System"), "type": sheet.need(_BIOGRID[1])}
    wanted: dict[str, int | None] = dict(columns)
    for side in "ab":
        wanted |= {
            f"protein_{side}": sheet.need(f"Entrez Gene Interactor {side}"),
            f"uniprot_{side}": sheet.find(f"SWISS-PROT Accessions Interactor {side}"),
            f"orf_{side}": sheet.find(f"Systematic Name Interactor {side}"),
            f"symbol_{side}": sheet.find(f"Official Symbol Interactor {side}"),
            f"taxon_{side}": sheet.find(
                f"Organism ID Interactor {side}", f"Organism Interactor {side}"
            ),
        }
    rows = sheet.read(wanted)
    rows = file.drop(rows, pc.invert(matches(rows["type"], "^physical$")), "genetic")
    rows = file.drop(rows, matches(rows["system"], "-RNA$"), "with an RNA partner")
    rows = file.drop(rows, matches(rows["system"], "^Co-localization$"), "colocalization")
    if file.label and not keeps_proximity(file):  # only in a job: BioGRID calls it physical
        rows = file.drop(rows, matches(rows["system"], "^Proximity Label"), "proximity")
    sides = {}
    for side in "ab":
        gene, uniprot, orf, symbol = (
            rows[f"{name}_{side}"] for name in ("protein", "uniprot", "orf", "symbol")
        )
        name = pc.if_else(pc.equal(gene, "-"), symbol, gene)
        sides[f"protein_{side}"] = any_of(
            name, gene, pc.replace_substring(uniprot, "|", OR), orf, symbol
        )
    return _pair_table(rows, **sides, **{TAXON: join("|", rows["taxon_a"], rows["taxon_b"])})


def _hprd(file: File) -> pa.Table:
    columns = {"protein_a": 0, "refseq_a": 2, "protein_b": 3, "refseq_b": 5}
    rows, sides = by_position(file, 8, needed=6).read(columns), {}
    for side in "ab":
        symbol, refseq = rows[f"protein_{side}"], rows[f"refseq_{side}"]
        name = pc.if_else(pc.equal(symbol, "-"), refseq, symbol)
        sides[f"protein_{side}"] = any_of(name, refseq, symbol)  # its symbols are old
    return _pair_table(rows, **sides)


def _string(file: File) -> pa.Table:
    sheet = under_header(file, _STRING)
    rows = sheet.read(
        dict(zip(("protein_a", "protein_b", "score"), map(sheet.need, _STRING), strict=True))
    )
    if sheet.find("coexpression") or "protein.links" in file_name(file.source.path or ""):
        file.warn("these STRING links are functional: only its physical.links are about binding")
    if file.source.min_score is None:
        file.notes.append("links of every score are kept; `min_score = 700` keeps confident ones")
    return _pair_table(rows, **{TAXON: extract(rows["protein_a"], r"^(?P<it>\d+)\.")})


def _bioplex(file: File) -> pa.Table:
    sheet = under_header(file, _BIOPLEX)
    stems = {"protein": "Gene", "uniprot": "Uniprot", "symbol": "Symbol"}
    columns = {f"{name}_{s}": sheet.find(stem + s) for name, stem in stems.items() for s in "ab"}
    rows = sheet.read({**columns, "score": sheet.find("pInt", "p(Interaction)")})
    sides = {}
    for side in "ab":
        gene, uniprot, symbol = (rows[f"{name}_{side}"] for name in stems)
        sides[f"protein_{side}"] = any_of(gene, replace(uniprot, "^UNKNOWN$"), gene, symbol)
    return _pair_table(rows, **sides)


def _sif_delimiter(file: File) -> str | None:
    return "\t" if any("\t" in line for line in file.head) else None


def _fits_sif(file: File) -> bool:
    rows = [line.split(_sif_delimiter(file)) for line in file.head if line.strip()]
    relations = [cells[1].strip() for cells in rows if len(cells) > 2]
    if not relations or not first_rows(file):
        return False
    if re.search(r"\.sif(\.\w+)?$", file_name(file.source.path or ""), re.IGNORECASE):
        return True
    # A gene may be called gl or pr, but not on most lines, with none of them only a pair.
    named = [
        r
        for r in relations
        if _BINDING.fullmatch(r) or _NOT_BINDING.fullmatch(r) or r[:5] == "GRID:"
    ]
    scored = all(re.fullmatch(r"[\d.,eE+-]*[.,][\deE+-]+", cells[-1]) for cells in rows[1:] or rows)
    return 2 * len(named) > len(relations) and not scored and all(len(cells) != 2 for cells in rows)


def _sif(file: File) -> pa.Table:
    delimiter, edges, vague = _sif_delimiter(file), [], set[str]()
    for number, line in enumerate(file.lines(), 1):
        cells = [cell.strip() for cell in line.split(delimiter) if cell.strip()]
        if not cells or line.startswith("#"):
            continue
        file.rows_read += 1
        if len(cells) < 3 or _NOT_BINDING.fullmatch(cells[1]):
            file.left_out["with no target" if len(cells) < 3 else f"of type {cells[1]}"] += 1
            continue
        if len(vague) < 3 and not _BINDING.fullmatch(cells[1]):
            vague.add(cells[1])
        edges += [(number, cells[0], target) for target in cells[2:]]
    if vague:
        file.warn(f"relations such as {min(vague)!r} are taken as binding, which they may not be")
    return file.decoded(from_rows([LINE, "protein_a", "protein_b"], edges))


FORMATS = [
    Format("biogrid", has_header(*_BIOGRID), {"interactions": _biogrid}),
    Format("hprd", rows_match(r"([^\t]+\t\d{5}\t(-|[A-Z]P_[\d.]+)\t){2}"), {"interactions": _hprd}),
    Format("string", has_header(*_STRING), {"interactions": _string, "pairs": _string}),
    Format("bioplex", has_header(*_BIOPLEX), {"interactions": _bioplex, "pairs": _bioplex}),
    Format("sif", _fits_sif, {"interactions": _sif}),
]
