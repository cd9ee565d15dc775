"""What a job will cost, by a formula in its numbers of proteins, pairs and rows.

The rates were fitted to the runs in docs/performance.md and docs/clusters.md, so they describe that
machine. benchmarks/scaling.py compares the formula with real runs.
"""

from __future__ import annotations

from dataclasses import dataclass

from dask.system import CPU_COUNT

from ppidask.engine.disk import count_pairs, count_ranked
from ppidask.inputs import Inputs
from ppidask.job import Job

_SHARE_ABOVE = 0.27
"""Of all pairs, about this over r have a likelihood ratio above r."""


@dataclass(frozen=True)
class Estimate:
    """The rough cost of `run` on this machine's `n_threads`, with the kernels already compiled."""

    seconds: float
    memory_bytes: int
    disk_bytes: int
    n_threads: int


def estimate(job: Job, inputs: Inputs, reading_seconds: float = 0) -> Estimate:
    """Estimate a run without training. `reading_seconds` is the time that the inputs took."""
    n, n_pairs, model = inputs.n_proteins, count_pairs(inputs), job.model
    n_rows, n_known = count_ranked(inputs, job.output), len(inputs.known)
    n_samples = sum(profile.values.shape[1] for profile in inputs.expression)
    # `serial` seconds pass on the client, and `parallel` ones are shared among the threads.
    if model.preset == "paper":
        n_negatives = min(model.negatives.ratio * n_known, n * n / 2)
        n_edges = 0 if inputs.between else n_pairs * _share_above(model.network_cutoff)
        n_paths = 2 * n_edges**2 / n
        serial = 3e-7 * n_negatives
        parallel = (2e-8 + 7e-11 * n_samples) * n_pairs + 1e-9 * n_paths + 8e-7 * n_rows
        memory = 60 * n_negatives + 80 * n_edges + 20 * n * n_samples
        disk = n * (300 + 4 * n_samples) + 16 * n_edges + 16 * n_rows
    else:
        serial = 1e-3 * min(n, 5000) + 2.2e-4 * n + 4e-5 * n_known
        parallel = 3.3e-8 * n_pairs + 3e-6 * n_rows
        memory = 1e5 * min(n, 5000) + 2.3e4 * n + 2000 * n_known
        disk = 5400 * n + 45 * n_rows
    if job.output.min_score is not None:
        n_streamed = n_pairs * _share_above(job.output.min_score)
        parallel += 2e-7 * n_streamed
        disk += 14 * n_streamed
    seconds = 2 + reading_seconds + serial + parallel / CPU_COUNT
    memory += 250e6 + 80e6 * CPU_COUNT + 100 * min(job.output.top, n_pairs)
    return Estimate(seconds, int(memory), int(disk + 600e3), CPU_COUNT)


def _share_above(ratio: float) -> float:
    return _SHARE_ABOVE / max(ratio, _SHARE_ABOVE)
