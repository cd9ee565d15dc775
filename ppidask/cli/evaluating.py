"""The `evaluate` command."""

from ppidask.cli.options import JobArgument, Out, Overwrite, Scheduler, Settings, Workers


def evaluate(
    job: JobArgument,
    out: Out,
    settings: Settings = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Cross-validate a job's model beside its baselines, and write metrics.json and a report.

    Add methods with --set evaluate.methods=l3,mps, an outside set with --set
    evaluate.validation.NAME=FILE, and studies with --set evaluate.studies=ablation,negatives.
    """
    from ppidask.api import evaluating
    from ppidask.cli.output import log_readings, print_table
    from ppidask.locations import redact
    from ppidask.progress import log

    done = evaluating.evaluate(
        job, out, settings=settings or (), overwrite=overwrite, workers=workers, scheduler=scheduler
    )
    log_readings(done.manifest["inputs"])
    log.info("\nThe evaluation is in %s, with metrics.json and report.html.\n", redact(done.url))
    print_table(done.summary)
