"""Plain tables: tidy ones, and those that differ only in their headers (HuRI, BioPlex)."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ppidask.readers.cells import squash
from ppidask.readers.columns import explode, is_empty, matches
from ppidask.readers.files import HIDDEN, LINE, TAXON, File
from ppidask.readers.grid import Grid
from ppidask.readers.kinds import KINDS
from ppidask.readers.layout import find_columns, find_grid
from ppidask.readers.limits import MAX_SAMPLES
from ppidask.readers.numbers import GAP, parse_numbers

_LISTS = {"complexes": "protein", "domains": "domain", "go": "term"}
_LISTS |= {"localization": "compartment", "ptm": "modification"}
_TOTALS = re.compile(r"(Grand )?(Total|TOTAL|total)s?:?|(Sum|Mean|Average):?")
_DIGITS = r"^[+(−-]?[.,]?\d"
_NOT_SAMPLES = re.compile(r"(entrez|ncbi)?(gene)?(id)?|length|chr(om(osome)?)?|taxon|gweight")
_SHOWN_COLUMNS = "gene", "name", "description", "sequence"
"""The columns of `proteins` that results and exports look up by name."""


def read_plain(file: File, kind: str, every_column: bool = False) -> pa.Table:
    """With `every_column`, the file's other columns follow the tidy ones, under their headers."""
    grid, has_header = find_grid(file, kind)
    columns = find_columns(grid, kind, has_header)
    if kind == "expression":
        if not has_header:
            grid.names = [f"sample_{i}" for i in range(len(grid.names))]
        return read_matrix(grid, columns, _sample_columns(grid, columns["protein"]))
    if every_column:
        columns = {name: at for name, at in columns.items() if name in KINDS[kind].required}
    if every_column or kind == "proteins":
        columns |= _other_columns(grid, columns, has_header, () if every_column else _SHOWN_COLUMNS)
    taxon = grid.find("taxon", "taxid", "taxon_id", "organism_id")
    table = grid.read(columns if taxon is None else {**columns, TAXON: taxon})
    if has_header:
        table = _without_furniture(grid, table, columns)
    elif kind == "proteins" and len(table) == 1 and not file.source.columns:
        cells = [table[name][0].as_py() for name in columns]  # a list typed on one line
        return pa.table({"protein": cells, LINE: table[LINE].to_pylist() * len(cells)})
    if every_column:
        return table if file.table is None else _with_own_types(table, file.table, columns)
    if kind in _LISTS and pc.any(pc.match_substring(table[_LISTS[kind]], ";")).as_py():
        table = file.drop(table, is_empty(table[_LISTS[kind]]), f"with no {_LISTS[kind]}")
        table = explode(table, _LISTS[kind], ";")
    if "score" in KINDS[kind].optional and "score" in columns:
        numeric = pc.mean(matches(table["score"], f"{_DIGITS}|{GAP}")).as_py() or 0
        if numeric < 0.5 or pc.all(is_empty(table["score"])).as_py():
            file.notes.append(f"column {columns['score'] + 1} holds no scores, and is not used")
            return table.drop_columns(["score"])
    return table


def _sample_columns(grid: Grid, ids: int) -> list[int]:
    """The columns of a profile, but for those that describe the gene."""
    # Beside a chromosome these are positions. Alone they may be the ends of a time course.
    located = grid.find("chr", "chrom", "chromosome", "seqnames", "contig", "strand") is not None
    samples, others = [], []
    for position, name in enumerate(grid.names):
        if position != ids and (name or position > ids):
            key = squash(name) or "-"
            if _NOT_SAMPLES.fullmatch(key) or (located and key in ("start", "end")):
                others.append(repr(name))
            else:
                samples.append(position)
    if others:
        grid.file.warn(f"column(s) {', '.join(others)} are not used; rename any that is a sample")
    return samples


def _other_columns(
    grid: Grid, taken: dict[str, int], has_header: bool, tidy_names: tuple[str, ...]
) -> dict[str, int]:
    """Each under its header. One of `tidy_names` is recognised in any letter case."""
    others: dict[str, int] = {}
    for position, header in enumerate(grid.names):
        if header.lower() in tidy_names and header.lower() not in grid.names:
            header = header.lower()
        if position not in taken.values() and (header or not has_header):
            clashes = not has_header or header in {*taken, *others, *HIDDEN}
            others[f"column_{position + 1}" if clashes else header] = position
    return others


def _with_own_types(table: pa.Table, original: pa.Table, columns: dict[str, int]) -> pa.Table:
    others = {name: original.column(at) for name, at in list(columns.items())[2:]}
    return pa.table({name: others.get(name, table[name]) for name in table.column_names})


def _without_furniture(grid: Grid, table: pa.Table, columns: dict[str, int]) -> pa.Table:
    """Files joined end to end repeat their header, and spreadsheets end in a row of totals."""
    if grid.file.table is not None or not len(table):
        return table
    same = [pc.equal(table[name], grid.names[at]) for name, at in list(columns.items())[:2]]
    table = grid.file.drop(table, pc.and_(same[0], same[-1]), "repeating the header")
    if len(table) > 1 and _TOTALS.fullmatch(table.column(0)[-1].as_py()):
        grid.file.warn_of_lines([table[LINE][-1].as_py()], "left out: a row of totals")
        return table[:-1]
    return table


def refuse_too_many_samples(file: File, n_samples: int) -> None:
    if n_samples > MAX_SAMPLES:
        raise file.error(
            f"it has {n_samples:,} samples, and the limit is {MAX_SAMPLES:,}. "
            "Average similar samples, or keep their first principal components."
        )


def read_matrix(grid: Grid, ids: Mapping[str, int | None], samples: list[int]) -> pa.Table:
    """The `ids` columns, and a float column for each sample."""
    file = grid.file
    refuse_too_many_samples(file, len(samples))
    keys = {str(position): position for position in samples}
    table = _without_furniture(
        grid, grid.read({**ids, **keys}, keys), {"protein": ids["protein"] or 0}
    )
    for key, position in list(keys.items()):
        column = table[key]
        if column.type == pa.string() and len(table):
            filled = column.filter(pc.invert(matches(column.fill_null(""), GAP)))
            unused = (pc.mean(matches(filled, _DIGITS)).as_py() or 0) < 0.5 and len(filled) > 0
            unused |= not len(filled) and not grid.names[position]
        else:
            unused = column.null_count == len(table) and not grid.names[position]
        if unused:
            del keys[key]
            if grid.names[position]:
                file.warn(f"column {grid.names[position]!r} is text, so it is not used")
    if not keys:
        raise file.error("it has no column of numbers. Give `protein`, then a column per sample.")
    table = parse_numbers(file, table.select([*ids, *keys, LINE]), list(keys), gaps=True)
    names = distinct_names(list(ids), [grid.names[position] for position in keys.values()])
    return table.rename_columns([*ids, *names, LINE])


def distinct_names(reserved: list[str], names: list[str]) -> list[str]:
    seen, result = {*reserved, *HIDDEN}, []
    for number, name in enumerate(names, 1):
        while name in seen or not name:
            name = f"{name or 'sample'}_{number}"
        seen.add(name)
        result.append(name)
    return result
