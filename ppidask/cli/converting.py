from typing import Annotated

from typer import Argument, Option

_KINDS = (
    "proteins, aliases, interactions, complexes, expression, domains, localization, ptm, disorder, "
    "domain_contacts, paralogs, orthologs, go, ontology, categories, pairs or platform."
)


def convert(
    file: Annotated[str, Argument(metavar="FILE", help="A path or URL, or - for standard input.")],
    kind: Annotated[str, Option("--as", metavar="KIND", help=_KINDS, show_default=False)],
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A file's option, as in taxon=9606. Repeatable."),
    ] = None,
) -> None:
    """Print the tidy table that ppidask reads from a file."""
    from ppidask.api import converting
    from ppidask.cli.output import print_table

    print_table(converting.convert(file, kind, settings=settings or ()))
