"""`check`: read every input of a job, and say what a run would cost."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from ppidask.engine.estimate import Estimate, estimate
from ppidask.engine.room import count_pairs
from ppidask.job import Job, load_job
from ppidask.locations import Location
from ppidask.model.presets import check_trainable
from ppidask.progress import stage
from ppidask.readers import load_inputs


@dataclass(frozen=True)
class Checked:
    """`inputs` has a row for each file, with the fields of `ppidask.inputs.Reading`."""

    inputs: pd.DataFrame
    n_proteins: int
    n_pairs: int
    n_known: int
    estimate: Estimate


def check(
    job: Location | Mapping[str, Any] | Job, *, settings: Mapping[str, Any] | Sequence[str] = ()
) -> Checked:
    """Raise what `run` would raise before it scores, or report coverage and the expected cost."""
    job, timings = load_job(job, settings), dict[str, float]()
    with stage("read inputs", timings):
        inputs = load_inputs(job)
    check_trainable(inputs, job.model)
    with stage("rehearse the run", timings):
        cost = estimate(job, inputs, timings["read inputs"])
    readings = pd.DataFrame([asdict(reading) for reading in inputs.readings])
    return Checked(readings, inputs.n_proteins, count_pairs(inputs), len(inputs.known), cost)
