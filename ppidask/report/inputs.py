"""What became of each input, from `Reading`s as dicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from ppidask.report import Block, Notes, Table, percent

Readings = Sequence[Mapping[str, Any]]

NOTABLE_SHARE = 0.05


def _file(reading: Mapping[str, Any]) -> str:
    return str(reading["location"]).rpartition("/")[2]


def input_problems(readings: Readings) -> list[str]:
    """The inputs that were of no use, or lost a notable share of their rows to unknown ids."""
    problems = []
    for reading in readings:
        which = f"{reading['key']} ({_file(reading)})"
        lost = reading["rows_unmatched"] / max(reading["rows_read"], 1)
        if lost >= NOTABLE_SHARE:
            examples = ", ".join(reading["unmatched_examples"][:3])
            problems.append(
                f"{which}: {percent(min(lost, 1))} of rows name no protein of the proteome, such "
                f"as {examples}."
            )
        elif not reading["rows_used"]:
            problems.append(f"{which}: no row was used.")
    return problems


def input_blocks(readings: Readings, n_proteins: int) -> list[Block]:
    rows = [
        [
            reading["key"],
            _file(reading),
            *(reading[count] for count in ("rows_read", "rows_used", "rows_unmatched")),
            percent(reading["proteins_covered"] / n_proteins or None),
            ", ".join(reading["unmatched_examples"][:3]),
        ]
        for reading in readings
    ]
    columns = ("Input", "File", "Rows", "Used", "Unmatched", "Coverage", "Unmatched ids include")
    caption = "Coverage is the share of the proteome that the input says something about."
    notes = [f"{_file(reading)}: {note}" for reading in readings for note in reading["notes"]]
    return [Table(columns, rows, caption=caption), Notes(notes, "Notes from reading")]
