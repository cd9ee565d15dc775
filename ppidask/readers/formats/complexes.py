"""CORUM and the Complex Portal."""

import re

import pyarrow as pa

from ppidask.proteome import UNIPROT, parent
from ppidask.readers.arrow import OR, explode_with, join, per_value, put
from ppidask.readers.files import LINE, TAXON, File
from ppidask.readers.formats.format import Format, has_header, under_header

_CORUM = ("ComplexID", "subunits(UniProt IDs)"), ("complex_id", "subunits_uniprot_id")
_PORTAL = ("Complex ac", "Recommended name")
_CORUM_TAXA = {"human": 9606, "mouse": 10090, "rat": 10116, "bovine": 9913, "pig": 9823}
_CORUM_TAXA |= {"rabbit": 9986, "dog": 9615, "hamster": 10029, "": ""}  # type: ignore[dict-item]
_MAMMALS = 40674
_ACCESSION = re.compile(rf"\b{UNIPROT}\b(?:-\d+|-PRO_\d+)?")


def _corum_members(cells: str) -> list[str]:
    accessions, genes = ([part.strip() for part in cell.split(";")] for cell in cells.split(OR)[:2])
    if len(genes) != len(accessions):
        genes = [""] * len(accessions)
    return [
        OR.join([parent(accession), accession, gene])
        for accession, gene in zip(accessions, genes, strict=True)
        if accession not in ("", "None")
    ]


def _corum(file: File) -> pa.Table:
    sheet = under_header(file, *_CORUM, quoted=True)
    rows = sheet.read(
        {
            "complex": sheet.need("ComplexID"),
            "protein": sheet.need(*(names[1] for names in _CORUM)),
            "genes": sheet.find("subunits(Gene name)"),
            "organism": sheet.find("Organism"),
        }
    )
    taxa = per_value(rows["organism"], lambda name: str(_CORUM_TAXA.get(name.lower(), _MAMMALS)))
    rows = put(rows, protein=join(OR, rows["protein"], rows["genes"]), **{TAXON: taxa})
    return explode_with(rows.select(["complex", "protein", LINE, TAXON]), "protein", _corum_members)


def _portal(file: File) -> pa.Table:
    sheet = under_header(file, _PORTAL)
    members = sheet.need(
        "Expanded participant list", "Identifiers (and stoichiometry) of molecules in complex"
    )
    taxon = sheet.find("Taxonomy identifier")
    rows = sheet.read({"complex": sheet.need(_PORTAL[0]), "protein": members, TAXON: taxon})
    return explode_with(
        rows, "protein", lambda cell: [parent(i) + OR + i for i in _ACCESSION.findall(cell)]
    )


FORMATS = [
    Format("corum", lambda file: any(has_header(*n)(file) for n in _CORUM), {"complexes": _corum}),
    Format("complex-portal", has_header(*_PORTAL), {"complexes": _portal}),
]
