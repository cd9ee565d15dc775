"""GCT, GEO's series matrix and SOFT, PCL, DepMap, and the long form of the Human Protein Atlas."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ppidask.readers.arrow import OR, any_of, encode, is_empty, matches, put, shown
from ppidask.readers.delimited import DelimitedText, split_cells, squash
from ppidask.readers.files import LINE, MAX_PROFILE_VALUES, File
from ppidask.readers.formats.format import Format, find_header, has_header, under_header
from ppidask.readers.formats.layout import Layout
from ppidask.readers.numbers import parse_numbers
from ppidask.readers.tables import COMMENT, distinct_names, read_matrix, refuse_too_many_samples

_SAMPLE = "Tissue|Sample|Cell line|Cell type|Brain region|Immune cell"
_VALUE = "nTPM|Value|NX|nCPM|pTPM|TPM|Expression"
_DEPMAP_GENE = re.compile(r"(\S+) \((\d+|ENSG\d+|Unknown)\)")
_GENE_HEADERS = "Gene symbol", "Symbol", "ORF", "Platform_ORF", "Gene ID", "ENTREZ_GENE_ID"


def _with_symbols(table: pa.Table) -> pa.Table:
    proteins = any_of(table["protein"], table["protein"], table["#symbol"])
    return put(table.drop_columns(["#symbol"]), protein=proteins)


def _gct(file: File) -> pa.Table:
    shape = [int(n) for n in re.findall(r"\d{1,12}", "".join(file.head[1:2]))]
    if len(shape) < 2 or len(file.head) < 3:
        raise file.error("a GCT file gives its rows and columns here, then its header.", 2)
    n_rows, n_samples, n_notes, n_note_rows = shape[:4] if len(shape) > 3 else [*shape[:2], 1, 0]
    refuse_too_many_samples(file, n_samples)
    names = split_cells(file.head[2], "\t")
    sheet = DelimitedText(file, names, skip=3 + n_note_rows, quoted=True)
    symbol = sheet.find("Description", "gene_symbol", "symbol", "pr_gene_symbol")
    # GTEx's files by tissue number their rows first, and such numbers pass for Entrez ids.
    ids = int([*map(squash, names[1:3])] == ["name", "description"])
    samples = list(range(max(1 + n_notes, 3 * ids), len(names)))
    table = read_matrix(sheet, {"protein": ids, "#symbol": symbol}, samples)
    if (len(table), len(samples)) != (n_rows, n_samples):
        file.warn(
            f"line 2 declares {n_rows:,} rows and {n_samples:,} samples, but the file has "
            f"{len(table):,} and {len(samples):,}: it may be cut off"
        )
    return _with_symbols(table)


def _geo_table(file: File, name: str, advice: str) -> DelimitedText:
    """The table between GEO's begin and end markers."""
    begin, header = 0, ""
    for number, line in enumerate(file.lines(), 1):
        if begin and number == begin + 1:
            header = line
        if line.lower().startswith(f"!{name}_table_begin") and not begin:
            begin = number
        elif begin and line.lower().startswith(f"!{name}_table_end"):
            if number <= begin + 2:
                raise file.error(f"its GEO table has no rows. {advice}")
            names = split_cells(header, "\t")
            quoted = name == "series_matrix"
            return DelimitedText(file, names, "\t", begin + 1, quoted, "[!^#]", stop=number)
    if begin:
        raise file.error("its GEO table has no end, so it is cut off. Download it again.")
    raise file.error(f"it has no GEO {name.replace('_', ' ')} table. {advice}")


def _series_matrix(file: File) -> pa.Table:
    advice = "RNA-seq series keep their values in a supplementary file: give that one."
    sheet = _geo_table(file, "series_matrix", advice)
    return read_matrix(sheet, {"protein": 0}, list(range(1, len(sheet.names))))


def _dataset(file: File) -> pa.Table:
    sheet = _geo_table(
        file, "dataset", "Give a GDS file, or the series matrix with its `platform`."
    )
    samples = [i for i, name in enumerate(sheet.names) if name.startswith("GSM")]
    ids = sheet.need("IDENTIFIER" if file.source.platform is None else "ID_REF")
    return _of_one_gene(file, read_matrix(sheet, {"protein": ids}, samples))


def _platform(file: File) -> pa.Table:
    sheet = _geo_table(file, "platform", "Give the platform's annotation, GPLnnn.annot.gz.")
    chosen = "protein" in file.source.columns
    gene = sheet.find(*_GENE_HEADERS) if chosen else sheet.need(*_GENE_HEADERS)
    rows = sheet.read({"probe": 0, "protein": gene})
    return _of_one_gene(file, file.drop(rows, is_empty(rows["protein"]), "probes of no gene"))


def _of_one_gene(file: File, table: pa.Table) -> pa.Table:
    """A probe copied to each of its genes would make them look perfectly co-expressed."""
    return file.drop(table, matches(table["protein"], "///"), "probes of several genes")


def through_platform(file: File, table: pa.Table, platform: pa.Table) -> pa.Table:
    """Replace each probe with its gene."""
    if "protein" not in table.column_names:
        raise file.error("`platform` is for a profile. Remove it.")
    genes = platform.group_by("probe").aggregate([("protein", "min"), ("protein", "max")])
    genes = genes.filter(pc.field("protein_min") == pc.field("protein_max"))
    codes, cells = encode(table["protein"])
    probes = pa.array([shown(cell) for cell in cells], pa.string()).take(codes)
    found = genes["protein_min"].take(pc.index_in(probes, genes["probe"]))
    if found.null_count == len(found):
        raise file.error("none of its probes has a gene in `platform`. Give this series' own GPL.")
    table = put(table, protein=found.fill_null(""))
    return _of_one_gene(file, file.drop(table, found.is_null(), "probes of no single gene"))


def _pcl(file: File) -> pa.Table:
    sheet = under_header(file, ("GWEIGHT", "NAME"))
    first, name = sheet.need("GWEIGHT") + 1, sheet.need("NAME")
    samples = [i for i in range(first, len(sheet.names)) if sheet.names[i] != "GORDER"]
    table = read_matrix(sheet, {"protein": max(name - 1, 0), "#symbol": name}, samples)
    weights = matches(table["protein"], "^(EWEIGHT|EORDER)$")
    file.rows_read -= pc.sum(weights).as_py() or 0
    return _with_symbols(table.filter(pc.invert(weights)))


def _depmap_sheet(file: File) -> DelimitedText | None:
    """A table with a row for each cell line, and columns such as `TP53 (7157)`."""
    genes = re.findall(r'[^\s,;"]+ \(\d+\)', "".join(file.head[:5])[:2000])
    names = genes if file.table is None else file.table.column_names[-1:]
    sheet = find_header(file, names[0]) if names and _DEPMAP_GENE.fullmatch(names[0]) else None
    found = [_DEPMAP_GENE.fullmatch(name) for name in sheet.names] if sheet else []
    # Replicates are headed alike, as in `liver (1)` and `liver (2)`, but they share their parts.
    parts = [part for each in found if each and each[2] != "Unknown" for part in each.groups()]
    distinct = len(set(parts)) > 0.95 * len(parts) > 2 and max(map(len, parts[1::2])) > 2
    return sheet if distinct and len(parts) > len(found) else None


def _depmap(file: File) -> pa.Table:
    sheet = _depmap_sheet(file) or under_header(file, ("ModelID",))
    genes = [at for at, name in enumerate(sheet.names) if _DEPMAP_GENE.fullmatch(name)]
    lines = sheet.find("ModelID", "DepMap_ID") or min({*range(len(genes) + 1)} - {*genes})
    sheet.comment = COMMENT
    rows = read_matrix(sheet, {"protein": min(lines, len(sheet.names) - 1)}, genes)
    if not len(rows) or len(genes) == len(sheet.names):
        raise file.error("it needs a row for each cell line, with a column of their names.")
    refuse_too_many_samples(file, len(rows))
    by_gene = rows.drop_columns(["protein", LINE])
    values = np.stack([column.to_numpy() for column in by_gene.columns], 1).astype(np.float32)
    ids = [_DEPMAP_GENE.sub(rf"\1{OR}\2{OR}\1", name) for name in by_gene.column_names]
    file.notes.append(f"its {len(ids):,} columns of genes turned into rows")
    file.rows_read = len(ids)
    samples = distinct_names(["protein"], rows["protein"].to_pylist())
    return pa.table([ids, *values, np.arange(1, len(ids) + 1)], ["protein", *samples, LINE])


def pivoted(file: File, rows: pa.Table) -> pa.Table:
    """A profile from rows of `protein`, `sample` and `value`."""
    for name in ("protein", "sample"):
        rows = file.drop_faulty(rows, is_empty(rows[name]), f"no {name}")
    if not len(rows := parse_numbers(file, rows, ["value"], gaps=True)):
        raise file.error("it has no rows with a protein and a sample. Check its columns.")
    (genes, proteins), (samples, names) = encode(rows["protein"]), encode(rows["sample"])
    refuse_too_many_samples(file, len(names))
    size = len(proteins) * len(names)
    if size > min(MAX_PROFILE_VALUES, 10**6 + 100 * len(rows)):
        raise file.error("under 1% of its proteins and samples have a value. Check its columns.")
    values = rows["value"].to_numpy()
    cells = (samples.astype(np.int64) * len(proteins) + genes)[~np.isnan(values)]
    counts = np.bincount(cells, minlength=size)
    sums = np.bincount(cells, values[~np.isnan(values)], size)
    means = np.divide(sums, counts, out=np.full(size, np.nan), where=counts > 0)
    matrix = means.astype(np.float32).reshape(len(names), len(proteins))
    order = sorted(range(len(names)), key=names.__getitem__)
    averaged = ", averaging repeats" if counts.max(initial=0) > 1 else ""
    file.notes.append(f"{len(rows):,} lines turned into a row for each gene{averaged}")
    file.rows_read = len(proteins)
    lines = rows[LINE].take(np.unique(genes, return_index=True)[1])
    headers = distinct_names(["protein"], [names[i] for i in order])
    arrays = [pa.array(proteins, pa.string()), *(matrix[i] for i in order), lines]
    return pa.table(arrays, ["protein", *headers, LINE])


_GENE = "Gene|protein"
_LONG = Layout(
    [_GENE, _SAMPLE, _VALUE],
    {"protein": (_GENE, _GENE, "Gene name"), "sample": _SAMPLE, "value": _VALUE},
    then=pivoted,
)


def _fits_long(file: File) -> bool:
    return (sheet := _LONG.sheet(file)) is not None and len(sheet.names) <= 8


def _starts(*marks: str) -> Callable[[File], bool]:
    return lambda file: any(line.lstrip('"').lower().startswith(marks) for line in file.head[:2])


FORMATS = [
    Format(
        "gct", lambda file: re.match(r"#1\.[23]\s*$", "".join(file.head[:1])), {"expression": _gct}
    ),
    Format(
        "geo-soft",
        _starts("^database", "^dataset", "^annotation", "^platform", "^series"),
        {"expression": _dataset, "platform": _platform},
    ),
    Format("geo-matrix", _starts("!series_"), {"expression": _series_matrix}),
    Format("pcl", has_header("GWEIGHT", "NAME"), {"expression": _pcl}),
    Format("long", _fits_long, {"expression": _LONG}),
    Format("depmap", _depmap_sheet, {"expression": _depmap}, by_shape=True),
]
