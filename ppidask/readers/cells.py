"""Single cells and headers, as people type them."""

import csv
import re
from unicodedata import normalize

import pyarrow.compute as pc

from ppidask.readers.columns import Column, per_value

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
