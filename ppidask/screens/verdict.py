"""What a method says about the screened pairs, and how an error rate becomes a cut-off."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ppidask.arrays import Array, Flags, Floats
from ppidask.job.filter import Ratios


@dataclass(frozen=True)
class Verdict:
    """Each array has a value for each pair. `notes` say how the scores came about.

    `held_out` scores come from a fit that saw neither the pair's label nor the rest of its fold.
    """

    method: str
    notes: list[str]
    features: dict[str, Array]
    score: Floats
    accepted: Flags
    held_out: Floats | None = None
    q_value: Floats | None = None
    ratios: Ratios | None = None


def q_values(scores: Array, decoys: Array) -> Floats:
    """The least false discovery rate at which each pair is accepted (Storey's q-value).

    `decoys` are the scores of pairs taken to be false. Ties count against a pair.
    """

    def at_least(among: Array, levels: Array) -> Array:
        return len(among) - np.searchsorted(np.sort(among), levels)

    levels, level = np.unique(scores, return_inverse=True)
    p_values = (at_least(decoys, levels) + 1) / (len(decoys) + 1)
    # Half of the false pairs, and hardly a true one, score under the decoys' median.
    n_false = min(2 * (np.count_nonzero(p_values[level] > 0.5) + 1), len(scores))
    rates = np.minimum.accumulate(p_values * n_false / at_least(scores, levels))
    return np.asarray(rates[level], np.float64)
