"""Get at the table inside a zip archive, a workbook, Parquet or a data frame."""

import csv
import io
import zipfile
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pyarrow as pa

from ppidask.readers.limits import MAX_UNPACKED_BYTES, MAX_WORKBOOK_BYTES


class Unreadable(Exception):
    """Why a container cannot be used, and how to mend it. The caller adds which file it is."""


def _choose(names: Sequence[str], pattern: str | None, what: str) -> str:
    chosen = [
        name
        for name in names
        if pattern in (None, name)
        or any(fnmatch(part, pattern or "") for part in (name, name.rpartition("/")[2]))
    ]
    if len(chosen) == 1:
        return chosen[0]
    listed = ", ".join((chosen or names)[:8]) + (", ..." if len(chosen or names) > 8 else "")
    found = f"{len(chosen)} {what}s" + (f" named {pattern!r}" if pattern else "")
    raise Unreadable(
        f'it holds {found} ({listed}). Choose one with {{path = "...", member = "NAME"}}.'
    )


def zip_member(archive: zipfile.ZipFile, pattern: str | None) -> str:
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not name.rpartition("/")[2].startswith(".")
    ]
    data = [name for name in names if not any(w in name.lower() for w in ("readme", "licen"))]
    name = _choose(names if pattern else data, pattern, "file")
    if archive.getinfo(name).file_size > MAX_UNPACKED_BYTES:
        raise Unreadable(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GiB.")
    if archive.getinfo(name).flag_bits & 1:
        raise Unreadable("it has a password. Unpack it first.")
    return name


def workbook_text(path: Path, archive: zipfile.ZipFile, pattern: str | None) -> tuple[bytes, str]:
    """One sheet as tab-separated text, a line per row, and a note if it was one of several."""
    import openpyxl

    if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise Unreadable(
            f"it unpacks to over the limit of {MAX_WORKBOOK_BYTES >> 30} GiB. Save it as text."
        )
    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            titles = [sheet.title for sheet in book.worksheets]
            names = [_choose(titles, pattern, "sheet")] if pattern else titles
            texts = {name: text for name in names if (text := _sheet_text(book[name])).strip()}
        except Unreadable:
            raise
        except Exception as error:  # openpyxl passes on whatever its XML and zip parsers raise
            raise Unreadable(f"the workbook is damaged ({error}). Save it again.") from None
    name = max(texts, key=lambda name: texts[name].count("\n"), default="")
    note = f"read sheet {name!r}, the longest of {len(texts)}; choose another with `member`"
    return texts.get(name, "").encode(), note if len(texts) > 1 else ""


def _sheet_text(sheet: Any) -> str:
    sheet.reset_dimensions()  # some writers state a wrong size
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in sheet.iter_rows(values_only=True)
    )
    return text.getvalue()


def parquet_table(path: Path) -> pa.Table:
    """A Parquet file, or all those under a folder, such as a run's `ranking`."""
    import pyarrow.parquet as pq

    files = [path]
    if path.is_dir():
        files = sorted(path.rglob("*.parquet"), key=lambda file: (len(str(file)), file))
        if not files or (path / "manifest.json").exists():
            raise Unreadable("it is a folder. Give a file, or a folder of one Parquet table.")
    parts = [pq.ParquetFile(file) for file in files]
    groups = (part.metadata.row_group(i) for part in parts for i in range(part.num_row_groups))
    if sum(group.total_byte_size for group in groups) > MAX_UNPACKED_BYTES:
        raise Unreadable(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GiB.")
    table = pa.concat_tables([part.read() for part in parts])
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    index = [name for name in index if name in table.column_names]
    first = [name for name in index if not pa.types.is_integer(table[name].type) or name[0] != "_"]
    return table.select([*first, *(name for name in table.column_names if name not in index)])


def frame_table(frame: Any) -> pa.Table:
    """A pandas, Dask, Polars or Arrow table. A pandas index of ids becomes the first column."""
    if hasattr(type(frame), "compute"):
        frame = frame.compute()
    if not hasattr(type(frame), "iloc"):
        return pa.table(frame)
    if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
        unnamed = frame.index.names == [None]
        frame = frame.reset_index(names="" if unnamed else None, allow_duplicates=True)
    columns = []
    for _, column in frame.items():
        mixed = column.dtype == object
        columns.append(pa.array(column.astype("string") if mixed else column, from_pandas=True))
    return pa.Table.from_arrays(columns, [str(name) for name in frame.columns])
