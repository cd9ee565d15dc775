"""Likelihood ratios for binned features, fitted jointly so that shared evidence counts once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ppidask.arrays import Array, Floats, States
from ppidask.kernels.algebra import solve_positive
from ppidask.kernels.logistic import newton_terms
from ppidask.labels import Labels
from ppidask.model.lookups import Bins

_RIDGE = 0.3
_SMOOTHNESS = 2.0  # neighbouring bins borrow from each other, which matters with few known pairs
_LEAST_PER_BIN = 15


def bins_for(feature: str, of_positives: Floats, of_negatives: Floats, most: int) -> Bins:
    """Edges at quantiles of both classes, finer in the positives' upper tail, where ranking is."""
    positives, negatives = (np.sort(v[np.isfinite(v)]) for v in (of_positives, of_negatives))
    if not len(positives):
        return Bins(feature, np.empty(0, np.float32))
    least = min(positives[0], negatives.min(initial=np.inf))
    above = positives[positives > least]
    count = int(np.clip(len(above) // _LEAST_PER_BIN, 1, most))
    levels = 1 - (rest := 1 - np.arange(count) / count) * np.sqrt(rest)
    edges = [above[(levels * len(above)).astype(int)]] if len(above) else []
    if len(low := negatives[negatives > least]):
        edges.append(low[: 1 + len(low) // 2 : max(len(low) // 2, 1)] if count > 4 else low[:1])
    return Bins(feature, np.unique(np.concatenate([np.empty(0, np.float32), *edges])))


def _penalty(sizes: Sequence[int]) -> Array:
    penalty = _RIDGE * np.eye(sum(sizes))
    for start, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
        steps = np.diff(np.eye(size)[1:], axis=0)  # the missing state has no neighbour
        penalty[start : start + size, start : start + size] += _SMOOTHNESS * steps.T @ steps
    return penalty


def fit_ratios(
    states: Sequence[States], sizes: Sequence[int], labels: Labels, neutral_missing: bool = True
) -> list[Floats]:
    """A table of ratios by state for each feature, whose product is the likelihood ratio.

    `states` has an array for each feature, with a value for each row of `labels`.
    """
    starts = np.cumsum([0, *sizes])
    columns = np.column_stack(states).astype(np.uint16) + starts[:-1].astype(np.uint16)
    false, true = np.bincount(labels.positive, labels.weight, 2)
    rows = columns, labels.positive, labels.weight, float(np.log(true / false))
    free = np.setdiff1d(np.arange(starts[-1]), starts[:-1] if neutral_missing else [])
    penalty, weights, step = _penalty(sizes), np.zeros(starts[-1]), np.zeros(starts[-1])
    best = np.inf
    for _ in range(40):
        trial = weights - step
        gradient, half = (penalty * trial).sum(axis=1), np.zeros_like(penalty)
        loss = (trial * gradient).sum() / 2 + newton_terms(*rows, trial, gradient, half)
        if not loss <= best:
            step /= 2
            continue
        weights, best = trial, loss
        hessian = half.T + penalty
        step[free] = solve_positive(hessian[np.ix_(free, free)], gradient[free])
        if (step * gradient).sum() < 1e-3 * loss:
            weights = weights - step
            break
    return np.split(np.exp(weights).astype(np.float32), starts[1:-1])
