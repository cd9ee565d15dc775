"""The commands that ask a finished run."""

import atexit
import gc
import json
import shutil
import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from ppidask.cli.options import RunArgument
from ppidask.errors import InputError


class QueryFormat(StrEnum):
    TSV = "tsv"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"
    GRAPHML = "graphml"
    COLABFOLD = "colabfold"
    ALPHAFOLD_SERVER = "alphafold-server"


class ExplainFormat(StrEnum):
    TEXT = "text"
    TSV = "tsv"
    JSON = "json"


def _collect_less() -> None:
    """These commands mostly load libraries, and searching those for garbage only slows them."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def query(
    run: RunArgument,
    proteins: Annotated[
        list[str] | None,
        Argument(metavar="[PROTEIN]...", help="Names or aliases. Default: the best pairs overall."),
    ] = None,
    top: Annotated[
        int | None,
        Option(help="Pairs to list, for each protein. Default: 20, or all of --min-probability."),
    ] = None,
    novel: Annotated[bool, Option("--novel", help="Leave out known and reported pairs.")] = False,
    min_probability: Annotated[
        float | None, Option(help="Leave out pairs less likely than this, from 0 to 1.")
    ] = None,
    max_per_protein: Annotated[
        int | None, Option(help="List no protein more often, so that hubs do not fill the list.")
    ] = None,
    doubtful: Annotated[
        bool, Option("--doubtful", help="List the known pairs that score worst.")
    ] = False,
    proteins_file: Annotated[
        str | None, Option(metavar="FILE", help="More proteins, one on each line.")
    ] = None,
    format: Annotated[
        QueryFormat | None,
        Option(
            metavar="FORMAT",
            help=f"{', '.join(QueryFormat)}. Default: a table on a terminal, tsv when piped.",
        ),
    ] = None,
    sequences: Annotated[
        str | None,
        Option(
            metavar="FASTA", help="For colabfold and alphafold-server, if the run has no sequences."
        ),
    ] = None,
    max_residues: Annotated[
        int | None,
        Option(min=1, help="Leave out pairs longer than this in all, before --top applies."),
    ] = None,
) -> None:
    """List the best pairs, overall or of these proteins."""
    _collect_less()
    from ppidask.api.results import QueryOptions, ask
    from ppidask.cli.output import print_bytes, print_table

    options = QueryOptions(
        top=top,
        novel=novel,
        min_probability=min_probability,
        max_per_protein=max_per_protein,
        doubtful=doubtful,
        proteins_file=proteins_file,
        sequences=sequences,
        max_residues=max_residues,
    )
    if format is QueryFormat.PARQUET and sys.stdout.isatty():
        raise InputError("Parquet is binary. Send it to a file: add > pairs.parquet")
    if format is None or format is QueryFormat.TSV:
        table = ask(run, lambda opened: opened.query_table(proteins or None, **options))
        print_table(table, tsv=format is not None)
    else:
        print_bytes(ask(run, lambda opened: opened.export(format, proteins or None, **options)))


def score(
    run: RunArgument,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A file with protein_a and protein_b.")],
) -> None:
    """Score any pairs with a run's model: a row for each of yours, in order."""
    _collect_less()
    from ppidask.api.results import ask
    from ppidask.cli.output import print_table

    print_table(ask(run, lambda opened: opened.score_table(pairs)))


def explain(
    run: RunArgument,
    a: Annotated[str, Argument(metavar="A", help="A protein's name or alias.")],
    b: Annotated[str, Argument(metavar="B", help="Another's.")],
    format: Annotated[
        ExplainFormat | None, Option(help="Default: text on a terminal, tsv when piped.")
    ] = None,
) -> None:
    """Say why a pair has its score, module by module, with the evidence."""
    _collect_less()
    from ppidask.api import results
    from ppidask.cli.output import print_table
    from ppidask.progress import log

    why = results.explain(run, a, b)
    match format or (ExplainFormat.TEXT if sys.stdout.isatty() else ExplainFormat.TSV):
        case ExplainFormat.TEXT:
            print(why.to_text(shutil.get_terminal_size().columns))
        case ExplainFormat.JSON:
            print(json.dumps(why.to_dict(), indent=1))
        case ExplainFormat.TSV:
            log.info("%s", why.headline)
            print_table(why.to_table(), tsv=True)
