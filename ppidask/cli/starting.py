from typing import Annotated

from typer import Argument, Option


def init(
    organism: Annotated[str, Argument(metavar="human|yeast|custom", show_default=False)],
    out: Annotated[
        str | None, Option(metavar="FILE", help="The file to write. Default: ORGANISM.toml.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file of that name.")] = False,
) -> None:
    """Write a commented job file to start from."""
    from ppidask.api import starting
    from ppidask.progress import log

    path = starting.init(organism, out, overwrite=overwrite)
    print(path)
    log.info("Read it and change what you like, then: ppidask check %s", path)
