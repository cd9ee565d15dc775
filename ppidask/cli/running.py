"""The `run` command."""

from ppidask.cli.options import JobArgument, Out, Overwrite, Scheduler, Settings, Workers


def run(
    job: JobArgument,
    out: Out,
    settings: Settings = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Train on a job's inputs, score every pair and write a run."""
    from ppidask.api import running
    from ppidask.cli.output import summarise

    summarise(
        running.run(
            job,
            out,
            settings=settings or (),
            overwrite=overwrite,
            workers=workers,
            scheduler=scheduler,
        )
    )
