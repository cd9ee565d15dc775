"""The files of databases and tools, recognised by content."""

from ppidask.readers.files import File
from ppidask.readers.formats import (
    complexes,
    domains,
    gene_ontology,
    homologs,
    ids,
    interactions,
    locations,
    mitab,
    profiles,
    uniprot,
)
from ppidask.readers.formats.format import Format
from ppidask.readers.schemas import INTERACTIONS, Schema
from ppidask.readers.tables import has_header_of

# Formats with a mark of their own come before those known only by their shape.
_MODULES = mitab, gene_ontology, profiles, ids, complexes, uniprot, locations, domains, homologs
FORMATS: dict[str, Format] = {
    each.name: each for module in (*_MODULES, interactions) for each in module.FORMATS
}
_PLAIN = ("table", "complexes")


def _is_tidy(file: File, kind: Schema) -> bool:
    """Whether the header is ppidask's own. A narrow profile may yet be in long form."""
    names = "".join(file.head[:1]).split("\t") if file.table is None else file.table.column_names
    required = list(kind.required)
    return names[: len(required)] == required and (kind.name != "expression" or len(names) > 8)


def recognise(file: File, kind: Schema) -> Format | None:
    """The file's format, or None for a plain table."""
    stated = file.source.format
    if stated in _PLAIN or (stated is None and _is_tidy(file, kind)):
        return None
    if stated is not None and stated not in FORMATS:
        raise file.error(f"no format {stated!r}. Choose among {', '.join([*_PLAIN, *FORMATS])}.")
    for name, found in FORMATS.items():
        if name == stated or (stated is None and found.fits(file)):
            from_complexes = kind is INTERACTIONS and "complexes" in found.readers
            if kind.name in found.readers or from_complexes:
                return found
            by_header = len(kind.required) > 1 and has_header_of(file, kind)
            if stated is None and (file.source.columns or by_header):
                return None
            raise file.error(
                f"it is in {name} format, which gives {', '.join(found.readers)}, "
                f"but not {kind.name}. "
                'Move it to that key, or read it as a plain table with format = "table".'
            )
    return None
