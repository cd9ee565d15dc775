"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

JobArgument = Annotated[str, Argument(metavar="JOB", help="The job file.", show_default=False)]
RunArgument = Annotated[str, Argument(metavar="RUN", help="A run's folder or URL.")]
Out = Annotated[str, Option("--out", help="The folder or URL to write.", show_default=False)]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace what ppidask wrote there, once the new one is whole.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key of the job. Repeatable."),
]
Workers = Annotated[
    int | None,
    Option(min=1, help="Local worker processes. Default: one threaded worker on every core."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Compute on this Dask scheduler's workers.")
]
