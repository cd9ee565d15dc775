import sys

from ppidask.cli.options import JobArgument, Settings


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _size(size_bytes: int) -> str:
    return (
        f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{max(size_bytes / 1e6, 1):.0f} MB"
    )


def check(job: JobArgument, settings: Settings = None) -> None:
    """Read every input. Report coverage, unmatched ids, and a run's time, memory and disk."""
    from ppidask.api import checking
    from ppidask.cli.output import print_table
    from ppidask.progress import log

    checked = checking.check(job, settings=settings or ())
    inputs, cost = checked.inputs, checked.estimate
    table = inputs.assign(
        unmatched_examples=inputs["unmatched_examples"].map(", ".join),
        notes=inputs["notes"].map("; ".join),
    )
    columns = ["key", "format", "rows_read", "rows_used", "rows_unmatched", "proteins_covered"]
    if sys.stdout.isatty():
        short = {name: name.removeprefix("rows_").removesuffix("_covered") for name in columns}
        print_table(table[columns].rename(columns=short))
        for row in table.itertuples():
            unmatched = row.unmatched_examples and f"unmatched: {row.unmatched_examples}"
            if remarks := "; ".join(filter(None, [unmatched, row.notes])):
                log.info("%s (%s): %s.", row.key, row.location.rpartition("/")[2], remarks)
    else:
        print_table(table[[*columns, "unmatched_examples", "notes", "location", "sha256"]])
    log.info(
        f"\n{checked.n_proteins:,} proteins, {checked.n_pairs:,} pairs to score, "
        f"{checked.n_known:,} known.\nExpected on {cost.n_threads} threads: "
        f"time {_duration(cost.seconds)}, memory {_size(cost.memory_bytes)}, "
        f"disk {_size(cost.disk_bytes)}."
    )
