"""Delimited text as Arrow columns, a block at a time, with each row's line number.

Arrow parses regular blocks. A block with ragged rows or line breaks in cells goes row by row.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Literal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ppidask.errors import InputError
from ppidask.readers.arrow import Column, as_text, from_rows, per_value
from ppidask.readers.files import BLOCK_BYTES, LINE, File, split_lines

SPACES = " \t\xa0\u200b\u202f\u3000\ufeff"


def squash(name: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


def split_cells(line: str, delimiter: str) -> list[str]:
    """One line's cells, for looking at a file's first lines."""
    if '"' not in line:
        cells = line.split(None if delimiter == " " else delimiter)
    else:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    return [cell.strip(SPACES) for cell in cells]


def plain(column: Column) -> Column:
    """Text without stray spaces, and with one spelling of each accent."""
    if pc.all(pc.string_is_ascii(column), min_count=0).as_py():
        return pc.ascii_trim_whitespace(column)
    return per_value(column, lambda cell: normalize("NFC", cell).strip(SPACES).replace("\xa0", " "))


_LINE_END = re.compile(rb"\r\n|\r|\n")
STREAM_ERROR = "Error encountered when streaming"


@dataclass
class DelimitedText:
    """`names` gives the width. `skip` lines come before the rows; `comment` matches other lines."""

    file: File
    names: list[str]
    delimiter: str = "\t"
    skip: int = 0
    quoted: bool = False
    comment: str | None = "#"
    long_rows: Literal["refuse", "drop", "keep"] = "refuse"
    min_fields: int = 0
    """A row with fewer is reported and left out. Other short rows end in empty cells."""
    stop: int | None = None
    """The line below the last row, where other text follows the table."""

    def find(self, *names: str) -> int | None:
        """The position of the first of these headers, whatever its case and spacing."""
        squashed = [squash(name) for name in self.names]
        return next((squashed.index(key) for key in map(squash, names) if key in squashed), None)

    def need(self, *names: str) -> int:
        position = self.find(*names)
        if position is None:
            raise self.file.error(f"it has no column {names[0]!r}. Download it with that column.")
        return position

    def chosen(self, name: str) -> int:
        """The position that the source's `columns` gives."""
        self.file.columns_taken.add(name)
        choice = self.file.source.columns[name]
        position = choice - 1 if isinstance(choice, int) else self.find(choice)
        if position is None or position >= len(self.names):
            listed = ", ".join(filter(None, self.names[:12])) or f"1 to {len(self.names)}"
            raise self.file.error(f"it has no column {choice!r}. Its columns are {listed}.")
        return position

    def read(self, columns: Mapping[str, int | None], numeric: Collection[str] = ()) -> pa.Table:
        """These columns, trimmed, and LINE. A position of None gives an empty column.

        `numeric` columns come as float32 where that is plain, and otherwise as text.
        """
        choices = self.file.source.columns
        columns = {
            name: self.chosen(name) if name in choices else at for name, at in columns.items()
        }
        if self.file.table is not None:
            return self._from_table(self.file.table, columns, numeric)
        parts = list(self.batches(columns, numeric))
        parts = [part for part in parts if len(part)] or parts[:1]
        if any(part.schema != parts[0].schema for part in parts):
            text = pa.schema([(name, pa.string()) for name in columns] + [(LINE, pa.int64())])
            parts = [part.cast(text) for part in parts]
        return pa.concat_tables(parts)

    def batches(
        self, columns: Mapping[str, int | None], numeric: Collection[str] = (), trim: bool = True
    ) -> Iterator[pa.Table]:
        kinds = {0: pa.string()} | {
            position: pa.float32() if name in numeric else pa.string()
            for name, position in columns.items()
            if position is not None
        }
        line, misfits = self.skip + 1, list[int]()
        for block in self._blocks():
            within = {at: kind for at, kind in kinds.items() if at < len(self.names)}
            table = self._parse_regular(block, within, line)
            irregular = table is None  # Arrow also turns down cells that are not UTF-8
            if table is None:
                lines = split_lines(block.decode(errors="replace"))
                table = self._parse_rows(lines, list(kinds), line, misfits)
                line += len(lines)
            else:
                line += len(table)
            if self.stop is not None:
                table = table.filter(pc.field(LINE) < self.stop)
            table = self._clean(table, trim)
            self.file.rows_read += len(table)
            empty = pa.repeat("", len(table))
            found = dict(zip(table.column_names, table.columns, strict=True))
            chosen = [found.get(str(at), empty) for at in columns.values()]
            batch = pa.Table.from_arrays([*chosen, table[LINE]], [*columns, LINE])
            if irregular:  # a number that is not UTF-8 is reported as no number
                numbers = [name for name in columns if name in numeric or name == "value"]
                self.file.decoded(batch.drop_columns(numbers))
            yield batch
        if misfits:
            self.file.rows_read += len(misfits)
            self.file.warn_of_lines(misfits, f"left out: not {len(self.names)} fields")

    def _from_table(
        self, table: pa.Table, columns: Mapping[str, int | None], numeric: Collection[str]
    ) -> pa.Table:
        self.file.rows_read += len(table)
        chosen = []
        for name, position in columns.items():
            column = pa.repeat("", len(table)) if position is None else table.column(position)
            if name in numeric and pa.types.is_floating(column.type):
                chosen.append(column.cast(pa.float32()))
            else:
                chosen.append(plain(as_text(column)))
        return pa.Table.from_arrays([*chosen, np.arange(1, len(table) + 1)], [*columns, LINE])

    def _blocks(self) -> Iterator[bytes]:
        """Blocks after the skipped lines, none of which ends inside quotes."""
        skip, held = self.skip, b""
        for block in self.file.blocks():
            if skip:
                ends = [found.end() for found in islice(_LINE_END.finditer(block), skip)]
                skip -= len(ends)
                block = b"" if skip else block[ends[-1] :]
            held = held + block if held else block
            inside = self.quoted and b'"' in held and held.count(b'"') % 2
            if held and not (inside and len(held) < 3 * BLOCK_BYTES):
                yield held
                held = b""
        yield held

    def _parse_regular(
        self, block: bytes, kinds: dict[int, pa.DataType], line: int
    ) -> pa.Table | None:
        has_quotes = self.quoted and b'"' in block
        if not block or (has_quotes and f'{self.delimiter} "'.encode() in block):
            return None
        if self.delimiter == " " and any(gap in block for gap in (b"  ", b"\t", b"\n ")):
            return None
        types = {str(position): kind for position, kind in kinds.items()}
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(
                    column_names=list(map(str, range(len(self.names)))), block_size=4 << 20
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char='"' if has_quotes else False,
                    ignore_empty_lines=False,
                ),
                arrow_csv.ConvertOptions(column_types=types, include_columns=list(types)),
            )
        except pa.ArrowInvalid:
            text = dict.fromkeys(kinds, pa.string())
            return None if text == kinds else self._parse_regular(block, text, line)
        if has_quotes and (len(table) != len(block.splitlines()) or block.count(b'"') % 2):
            return None
        return table.append_column(LINE, pa.array(np.arange(line, line + len(table))))

    def _parse_rows(
        self, lines: list[str], positions: list[int], first: int, misfits: list[int]
    ) -> pa.Table:
        width, rows = len(self.names), []
        padding = [""] * (max(positions) + 1)
        for line, cells in self._split(lines, first):
            if self.stop is not None and line >= self.stop:
                break
            if cells and STREAM_ERROR in cells[-1]:
                raise self._cut_off()
            if len(cells) < self.min_fields or (self.long_rows == "drop" and len(cells) > width):
                if "".join(cells).strip(SPACES):
                    misfits.append(line)
                continue
            if self.long_rows == "refuse" and "".join(cells[width:]).strip(SPACES):
                raise self.file.error(
                    f"{len(cells)} fields, but the table has {width} columns. Remove the extra "
                    f"field, or put quotes round a value that holds {self.delimiter!r}.",
                    line,
                )
            cells += padding[len(cells) :]
            rows.append([line, *(cells[position] for position in positions)])
        return from_rows([LINE, *map(str, positions)], rows)

    def _cut_off(self) -> InputError:
        return self.file.error(
            f'it ends in the server\'s message "{STREAM_ERROR} data", so rows are missing. '
            "Download it again."
        )

    def _split(self, lines: list[str], first: int) -> Iterable[tuple[int, list[str]]]:
        if self.comment:
            is_comment = re.compile(self.comment).match
            lines = ["" if is_comment(line) else line for line in lines]
        if not (self.quoted and any('"' in line for line in lines)):
            delimiter = None if self.delimiter == " " else self.delimiter
            yield from enumerate((line.split(delimiter) for line in lines), first)
            return
        ended = (line + "\n" for line in lines)
        reader = csv.reader(ended, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        while (start := reader.line_num) < len(lines):
            try:
                cells = next(reader)
                # Two stray quotes would swallow the whole rows between them.
                stray = reader.line_num > start + 1 and all(
                    line.count(self.delimiter) == len(self.names) - 1
                    for line in lines[start : reader.line_num]
                )
            except csv.Error:
                cells = split_cells(lines[start], self.delimiter)
                stray = reader.line_num > start + 1 or lines[start].count('"') % 2 == 1
            if stray:
                raise self.file.error(
                    'a quote (") opens here and does not close. Close or remove it.', first + start
                )
            yield first + start, cells

    def _clean(self, table: pa.Table, trim: bool) -> pa.Table:
        """Trim cells, and drop blank rows and comments."""
        if trim:
            trimmed = [
                plain(column) if column.type == pa.string() else column for column in table.columns
            ]
            table = pa.Table.from_arrays(trimmed, table.column_names)
        lead = table["0"] if table["0"].type == pa.string() else as_text(table["0"])
        if len(table) and STREAM_ERROR in "".join(lead[-3:].to_pylist()):
            raise self._cut_off()
        unwanted = pc.equal(lead, "")
        for column in table.drop_columns([LINE]).columns:
            if not pc.any(unwanted).as_py():
                break
            empty = pc.equal(column, "") if column.type == pa.string() else pc.is_null(column)
            unwanted = pc.and_(unwanted, empty)
        if self.comment:
            unwanted = pc.or_(unwanted, pc.match_substring_regex(lead, f"^(?:{self.comment})"))
        return table.filter(pc.invert(unwanted)) if pc.any(unwanted).as_py() else table
