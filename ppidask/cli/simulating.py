"""The `demo` command."""

from typing import Annotated

from typer import Option

from ppidask.cli.options import Overwrite, Scheduler, Workers


def demo(
    out: Annotated[
        str | None, Option(metavar="RUN", help="The run to write. Default: ppidask-demo.")
    ] = None,
    proteins: Annotated[int, Option(metavar="N", help="How many proteins to simulate.")] = 2000,
    seed: Annotated[int, Option(metavar="S", help="Another seed gives another proteome.")] = 0,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate a proteome, run the job and show the best pairs. Needs no network.

    The input files and the job file go to RUN-inputs, for you to copy.
    """
    from ppidask.api import simulating
    from ppidask.cli.output import summarise
    from ppidask.progress import log

    run = simulating.demo(
        out, proteins=proteins, seed=seed, overwrite=overwrite, workers=workers, scheduler=scheduler
    )
    summarise(run)
    held_out, found = simulating.held_out_found(run)
    counts = run.manifest["counts"]
    by_chance = held_out**2 / (counts["pairs"] - counts["known"])
    log.info(
        f"\n{held_out:,} true pairs of the simulated proteome were held out. The best "
        f"{held_out:,} new pairs hold {found:,} of them; chance would give {by_chance:.1f}."
    )
    log.info("To try your own data, copy %s and edit its job.toml.", simulating.inputs_of(run))
