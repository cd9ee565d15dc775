"""Chen's comparison of priors: do other organisms' networks teach the same triangle rates?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ppidask.arrays import Array
from ppidask.evaluation.contenders import Contender, method
from ppidask.evaluation.measures import Results
from ppidask.evaluation.statistics import homogeneity_test
from ppidask.inputs import Inputs
from ppidask.job import Job
from ppidask.kernels.triplets import LINES, TRIANGLES
from ppidask.topology.methods import find_method
from ppidask.topology.priors import SELF, Prior, choose_organisms
from ppidask.topology.triangles import TriangleRate

TRIANGLE_RATE = "triangle-rate"


def _pools(job: Job, inputs: Inputs) -> dict[str, Sequence[str]]:
    pools: dict[str, Sequence[str]] = {SELF: [SELF]}
    pools |= job.evaluate.priors or {name: (name,) for name in inputs.organisms}
    for organisms in pools.values():
        choose_organisms(inputs.organisms, organisms)
    return pools


def prior_contenders(job: Job, inputs: Inputs) -> list[Contender]:
    """The triangle rate, counted on each pool of organisms, on all, and on shuffled annotations."""
    choices: Results = {name: {"prior": pool} for name, pool in _pools(job, inputs).items()}
    if inputs.organisms:
        choices["all"] = {"prior": None}
    choices["shuffled"] = {"prior": [SELF], "shuffle": True}
    return [
        method(TRIANGLE_RATE, job.method.model_copy(update=choice), f"{name} prior")
        for name, choice in choices.items()
    ]


def pattern_counts(prior: Prior) -> dict[str, Array]:
    """Each triangle and line once. The table has an entry for each order of alike vectors."""
    table, size = prior.triplets, prior.vectors.shape[1]
    first, second = np.tril_indices(size)
    alike_ends = (first == second).astype(np.int8)
    ends, centre = np.nonzero(np.arange(size) <= second[:, None])
    orders = np.array([1, 2, 6])[alike_ends[ends] + (centre == second[ends])]
    lines = table[:, :, LINES] // (1 + alike_ends[:, None])
    return {"triangles": table[ends, centre, TRIANGLES] // orders, "lines": lines.ravel()}


def homogeneity(job: Job, inputs: Inputs) -> list[Results]:
    """A test between every two pools, for triangles and lines under each annotation."""
    everything = job.method.model_copy(update={"prior": None, "partial": True, "shuffle": False})
    rate = find_method(TRIANGLE_RATE).fit(inputs, everything)
    assert isinstance(rate, TriangleRate)
    organisms, pools = [SELF, *sorted(inputs.organisms)], _pools(job, inputs)
    from_go = len(inputs.categories) < rate.priors[-1].kind.bit_length()
    names = sorted([*inputs.categories, *["function"] * from_go])

    def counts(prior: Prior, pool: str) -> dict[str, Array]:
        own = [organisms.index(name) for name in pools[pool]]
        networks, annotations = zip(
            *((prior.networks[i], prior.annotations[i]) for i in own), strict=True
        )
        return pattern_counts(replace(prior, networks=networks, annotations=annotations))

    rows = []
    for first, second in combinations(pools, 2):
        for prior in rate.priors if not {*pools[first]} & {*pools[second]} else ():
            annotation = " and ".join(n for bit, n in enumerate(names) if prior.kind >> bit & 1)
            theirs = counts(prior, second)
            for pattern, ours in counts(prior, first).items():
                chi_square, freedom, p = homogeneity_test(ours, theirs[pattern])
                row = {
                    "first": first,
                    "second": second,
                    "annotation": annotation,
                    "pattern": pattern,
                }
                rows.append(row | {"chi_square": chi_square, "degrees_of_freedom": freedom, "p": p})
    return rows
