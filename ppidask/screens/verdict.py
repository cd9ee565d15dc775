"""What a method says about the screened pairs."""

from __future__ import annotations

from dataclasses import dataclass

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
