"""The `network` command."""

from typing import Annotated

from typer import Argument, Option

from ppidask.cli.options import Overwrite, Scheduler, Settings, Workers
from ppidask.errors import InputError


def network(
    edges: Annotated[str, Argument(metavar="EDGES", help="The network's interactions.")],
    method: Annotated[
        str, Option("--method", metavar="M[,M]", help="See above. --pairs takes several.")
    ],
    out: Annotated[str | None, Option(help="Write a run of the best missing edges here.")] = None,
    pairs: Annotated[
        str | None, Option(metavar="FILE", help="Score these pairs. Give EDGES to weigh the edges.")
    ] = None,
    top: Annotated[int | None, Option(min=0, help="How many missing edges to keep.")] = None,
    cutoff: Annotated[
        float | None, Option(help="With --pairs, drop rows that score worse (iterative-cd: 0.2).")
    ] = None,
    categories: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="A characteristic for Chen's rates. Once or twice."),
    ] = None,
    settings: Settings = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank a network's missing edges, or score given pairs, from its topology.

    \b
    To find missing edges:  learned, l3, mps, pagerank-affinity, degree-product
    From shared partners:   common-neighbours, jaccard, dice, cosine, adamic-adar,
                            resource-allocation, transitive
    To weigh the edges:     iterative-cd, adjust-cd, cd-distance, fs-weight,
                            collaborative
    With --categories:      triangle-rate, pair-rate, logistic-rate
    With other evidence:    domain-em, homology
    """
    from ppidask.api import networks
    from ppidask.cli.output import print_table, summarise

    if out is None and pairs is None and top is None:
        networks.method_names(method)
        raise InputError(
            "Say what to do: --out RUN ranks the missing edges, --top N prints the best of them, "
            "and --pairs FILE scores given pairs."
        )
    result = networks.network(
        edges,
        method,
        out,
        pairs,
        top=top,
        categories=_by_name(categories or []),
        cutoff=cutoff,
        settings=settings or (),
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
    )
    (print_table if out is None else summarise)(result)


def _by_name(categories: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for given in categories:
        name, _, file = given.partition("=")
        if not (name and file) or name in files:
            raise InputError(
                "--categories: write NAME=FILE, such as function=groups.tsv, with each NAME once."
            )
        files[name] = file
    return files
