"""Logistic regression on one-hot states, without building the one-hot matrix."""

import numpy as np

from ppidask.arrays import Array
from ppidask.kernels import kernel


@kernel
def newton_terms(
    columns: Array, n_positives: int, offset: float, weights: Array, gradient: Array, hessian: Array
) -> float:
    """Add up the loss, its gradient and half its Hessian.

    Row r has ones in `columns[r]`, which ascend. The first `n_positives` rows are the positives.
    """
    loss = 0.0
    for r in range(len(columns)):
        row, logit = columns[r], offset
        for column in row:
            logit += weights[column]
        p = 1 / (1 + np.exp(-logit))
        loss -= np.log(p if r < n_positives else 1 - p)
        error, curvature = p - (r < n_positives), p * (1 - p)
        for i in range(len(row)):
            gradient[row[i]] += error
            line = hessian[row[i]]
            for j in range(i + 1):
                line[row[j]] += curvature
    return loss
