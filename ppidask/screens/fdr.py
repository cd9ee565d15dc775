"""q-values: for each pair, the least false discovery rate at which it is accepted."""

from __future__ import annotations

import numpy as np

from ppidask.arrays import Array, Floats
from ppidask.screens.gold import Gold

_MARGIN = 2
"""False pairs that score well share compartments more often than other false pairs, so the plain
estimate is too low: by up to half, on yeast screens mixed with shuffled pairs."""


def _at_least(among: Array, scores: Array) -> Array:
    return np.asarray(len(among) - np.searchsorted(np.sort(among), scores))


def _q_values(scores: Array, n_false: Array) -> Floats:
    """`n_false` estimates the false pairs that score at least as much as each pair."""
    order, q_values = np.argsort(scores), np.empty(len(scores))
    q_values[order] = np.minimum.accumulate((n_false / _at_least(scores, scores))[order])
    return q_values


def from_decoys(scores: Array, decoys: Array) -> Floats:
    """Storey's estimate, given the scores of pairs made up to be false. Ties count against."""
    p_values = (_at_least(decoys, scores) + 1) / (len(decoys) + 1)
    # Half of the false pairs, and hardly a true one, score under the decoys' median.
    n_false = min(2 * (np.count_nonzero(p_values > 0.5) + 1), len(scores))
    return _q_values(scores, p_values * n_false)


def from_compartments(scores: Array, gold: Gold) -> Floats:
    """Estimate from how often the pairs above each score share no compartment.

    True pairs do so too, as often as the positives; false ones as often as the worse half of the
    open pairs. Where the share lies between the two tells how they are mixed.
    """
    tested = gold.localized & ~gold.positive
    worse = tested & (scores <= np.median(scores[tested]))
    if_false = (gold.negative[worse].sum() + 1) / (worse.sum() + 1)
    positives = gold.localized & gold.positive
    # If compartments hardly tell true from false, the difference below would be mostly noise.
    if_true = min(gold.apart[positives].sum() / max(positives.sum(), 1), if_false / 2)
    n_tested = np.maximum(_at_least(scores[tested], scores), 1)
    excess = np.maximum(_at_least(scores[gold.negative], scores) - if_true * n_tested, 0) + 1
    false_share = np.minimum(_MARGIN * excess / n_tested / (if_false - if_true), 1)
    return _q_values(scores, false_share * np.maximum(_at_least(scores[~gold.positive], scores), 1))
