"""What a format declares, and helpers for recognising one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from ppidask.readers.delimited import DelimitedText, split_cells, squash
from ppidask.readers.files import File


@dataclass(frozen=True)
class Format:
    """`readers` gives a tidy table, with `files.LINE`, for each kind that the format holds.

    Other tables may look like one known `by_shape`, so it is tried only for the kinds that it
    holds. With `keeps_columns`, a screen in this format keeps all its columns, as a plain table.
    """

    name: str
    fits: Callable[[File], object]
    readers: dict[str, Callable[[File], pa.Table]]
    by_shape: bool = False
    keeps_columns: bool = False


def keeps_proximity(file: File) -> bool:
    """Proximity labelling (BioID, APEX) does not show binding, but its pairs are not new."""
    return file.label == "reported"


def first_rows(file: File, comment: str = "#") -> list[str]:
    rows = (line for line in file.head if line.strip() and not line.startswith(comment))
    return list(islice(rows, 5))


def rows_match(pattern: str, comment: str = "#") -> Callable[[File], bool]:
    """Recognise a format by one of its first rows."""
    return lambda file: any(re.match(pattern, row) for row in first_rows(file, comment))


def has_header(*names: str) -> Callable[[File], DelimitedText | None]:
    return lambda file: find_header(file, *names)


def under_header(file: File, *choices: tuple[str, ...]) -> DelimitedText:
    """The table under the first of these sets of headers."""
    for names in choices:
        if sheet := find_header(file, *names):
            return sheet
    raise file.error(f"it lacks the header {', '.join(choices[0])}. Check its `format`.")


def by_position(file: File, width: int, delimiter: str = "\t", needed: int = 0) -> DelimitedText:
    """A table with no header, whose rows must have `needed` fields."""
    skip = next((i for i, line in enumerate(file.head) if line.strip() and line[0] != "#"), 0)
    return DelimitedText(
        file, [""] * width, delimiter, skip, long_rows="keep", min_fields=needed or width
    )


def find_header(file: File, *names: str, quoted: bool = False) -> DelimitedText | None:
    """The table under the first line that has all these headers, if there is one."""
    wanted = set(map(squash, names))
    if file.table is not None:
        found = wanted <= set(map(squash, file.table.column_names))
        return DelimitedText(file, file.table.column_names) if found else None
    clue = re.split(r"[\W_]", names[0])[0].lower()
    for number, line in enumerate(file.head[:60], 1):
        if clue not in line[:10_000].lower():
            continue
        for delimiter in "\t,; ":
            cells = split_cells(line, delimiter)
            if wanted <= set(map(squash, cells)) and (delimiter != " " or "\t" not in line):
                in_quotes = quoted or delimiter != "\t" or '"' in line
                return DelimitedText(file, cells, delimiter, number, in_quotes)
    return None
