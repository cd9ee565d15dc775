"""The `filter` command."""

import sys
from typing import Annotated

from typer import Argument, Option

from ppidask.cli.options import JobArgument, Settings

_ON_A_TERMINAL = ["protein_a", "protein_b", "score", "accepted", "gold", "note"]


def filter(
    job: JobArgument,
    screens: Annotated[
        list[str], Argument(metavar="SCREEN...", help="Tables with the columns bait and prey.")
    ],
    report: Annotated[
        str | None, Option(metavar="FILE", help="Also write an HTML report to this file.")
    ] = None,
    settings: Settings = None,
) -> None:
    """Tell a screen's true hits from its false ones.

    Prints each distinct pair once, in order, with its features, score and whether it is accepted.
    Set the false discovery rate with --set filter.error_rate=0.05, or use Patil & Nakamura's method
    with --set model.preset=paper.
    """
    from ppidask.api import filtering
    from ppidask.cli.output import print_table

    table = filtering.filter(job, screens, report=report, settings=settings or ())
    if sys.stdout.isatty():  # which shows only as many columns as fit
        table = table[[*_ON_A_TERMINAL, *table.columns.drop(_ON_A_TERMINAL)]]
    print_table(table)
