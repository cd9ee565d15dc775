"""Results go to stdout; progress and summaries go to stderr."""

from __future__ import annotations

import csv
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from ppidask.errors import with_flags
from ppidask.progress import log
from ppidask.text import escape_controls

if TYPE_CHECKING:
    from ppidask.results.run import Run

_MOST_TERMINAL_ROWS = 2000  # Rich takes a millisecond for each
_SUMMARY_COLUMNS = ["rank", "protein_a", "protein_b", "score", "probability"]


def print_table(table: Any, tsv: bool = False) -> None:
    """An Arrow table or a data frame: TSV with a header when piped, a table on a terminal."""
    import pyarrow as pa

    if not isinstance(table, pa.Table):
        table = pa.Table.from_pandas(table, preserve_index=False)
    if sys.stdout.isatty() and not tsv and len(table) <= _MOST_TERMINAL_ROWS:
        _draw(table, sys.stdout)
    else:
        _write_tsv(table)


def _write_tsv(table: Any) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow.csv import WriteOptions, write_csv

    header = io.StringIO()
    csv.writer(header, delimiter="\t", lineterminator="\n").writerow(table.column_names)
    texts = [
        c for c in table.columns if pa.types.is_string(c.type) or pa.types.is_large_string(c.type)
    ]
    quoted = any(pc.any(pc.match_substring_regex(text, '["\t\r\n]')).as_py() for text in texts)
    options = WriteOptions(
        include_header=False, delimiter="\t", quoting_style="needed" if quoted else "none"
    )
    if sys.stdout.isatty():
        write_csv(table, rows := io.BytesIO(), options)
        print_bytes(header.getvalue().encode() + rows.getvalue())
    else:
        print_bytes(header.getvalue().encode())
        write_csv(table, sys.stdout.buffer, options)
    sys.stdout.flush()


def print_bytes(data: bytes) -> None:
    """A file's bytes as they are, or as text that a terminal will show and not obey."""
    if sys.stdout.isatty():
        sys.stdout.write(escape_controls(data.decode()))
    else:
        sys.stdout.buffer.write(data)


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"
    return "".join(char if char.isprintable() else " " for char in str(value))


def _draw(table: Any, stream: TextIO) -> None:
    """Show as many columns as fit, and name the rest: squeezed ones cannot be read."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from ppidask.text import percent

    console = Console(file=stream)
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    room, shown, hidden = console.width + 2, list[list[str]](), []
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.to_pylist()
        cells = list(map(percent if name == "probability" else _cell, values))
        room -= min(max(map(len, [name, *cells])), 40) + 2
        if room < 0 and len(shown) >= 3:
            hidden.append(name)
            continue
        is_text = any(isinstance(value, str) for value in values)
        drawn.add_column(Text(name), justify="left" if is_text else "right", overflow="fold")
        shown.append(cells)
    for row in zip(*shown, strict=True):
        drawn.add_row(*map(Text, row))
    console.print(drawn)
    if hidden:
        log.info(
            "Not shown: %s. Widen the terminal, or send the output to a file.", ", ".join(hidden)
        )


def log_readings(readings: list[dict[str, Any]]) -> None:
    log.info("\n%-34s %11s %11s %10s", "Input", "rows read", "used", "unmatched")
    for reading in readings:
        rows = (f"{reading[f'rows_{what}']:,}" for what in ("read", "used", "unmatched"))
        examples = ", ".join(reading["unmatched_examples"][:3])
        log.info(
            "%-34s %11s %11s %10s%s", reading["key"], *rows, examples and f"  such as {examples}"
        )
        if reading["notes"]:
            log.info(
                "  %s: %s", reading["location"].rpartition("/")[2], "; ".join(reading["notes"])
            )


def summarise(run: Run) -> None:
    """What was read and scored, and the best new pairs."""
    from ppidask.urls import redact

    counts = run.manifest["counts"]
    log_readings(run.manifest["inputs"])
    log.info(f"\nScored {counts['pairs']:,} pairs of {counts['proteins']:,} proteins.")
    if "likelier_than_not" in counts:
        log.info(f"{counts['likelier_than_not']:,} have a probability above 0.5.")
    log.info("The run is in %s, with report.html. Its best new pairs:\n", redact(run.url))
    best = run.query_table(top=min(10, counts["ranked"]), novel=True)
    print_table(best.select(_SUMMARY_COLUMNS) if sys.stdout.isatty() else best)


class _Progress(logging.Handler):
    """A line per message and, on a terminal, a bar for the stage at work."""

    def __init__(self) -> None:
        super().__init__()
        self._bar_is_up = False

    def emit(self, record: logging.LogRecord) -> None:
        progress = getattr(record, "progress", None)
        if progress is None and record.levelno > logging.DEBUG:
            self.clear()
            print(escape_controls(with_flags(record.getMessage())), file=sys.stderr, flush=True)
        elif progress and sys.stderr.isatty():
            name, done, total = progress
            filled = min(20 * done // max(total, 1), 20)
            bar = f" [{'#' * filled:<20}] {5 * filled}%" if total > 1 else " ..."
            print(f"\r\x1b[K{name[:40]:<28}{bar}", end="", file=sys.stderr, flush=True)
            self._bar_is_up = True

    def clear(self) -> None:
        if self._bar_is_up:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._bar_is_up = False


@contextmanager
def showing_progress() -> Iterator[None]:
    handler = _Progress()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        handler.clear()
        log.removeHandler(handler)
