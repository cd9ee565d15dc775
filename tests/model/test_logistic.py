"""Both logistic solvers against a general optimiser, given the loss written out."""

import numpy as np
import pytest
from scipy.optimize import minimize

from ppidask.kernels.logistic import fit_logistic
from ppidask.labels import Labels
from ppidask.model.logistic import fit_ratios

RIDGE, SMOOTHNESS = 0.3, 2.0


def log_loss(log_odds, positive, weight=1):
    return (weight * np.logaddexp(0, np.where(positive, -log_odds, log_odds))).sum()


@pytest.mark.parametrize("neutral_missing", [True, False])
def test_the_joint_ratios_minimise_the_penalised_loss(neutral_missing):
    """The second feature nearly repeats the first, and only positives reach the third's top bin."""
    random, sizes = np.random.default_rng(0), [5, 5, 4]
    positive, weight = random.random(1500) < 0.15, random.choice([0.2, 1, 3], 1500)
    prior = np.log(weight[positive].sum() / weight[~positive].sum())
    first = random.binomial(4, np.where(positive, 0.7, 0.4))
    second = np.where(random.random(1500) < 0.8, first, random.integers(5, size=1500))
    bins = [first, second, random.integers(np.where(positive, 4, 3))]

    def tables_of(weights):
        tables = np.split(weights, np.cumsum(sizes)[:-1])
        return [np.r_[0, table[1:]] for table in tables] if neutral_missing else tables

    def loss(weights):
        tables = tables_of(weights)
        log_ratio = sum(table[of] for table, of in zip(tables, bins, strict=True))
        roughness = sum((np.diff(table[1:]) ** 2).sum() for table in tables)  # bin 0 is "missing"
        penalty = RIDGE * (weights**2).sum() + SMOOTHNESS * roughness
        return log_loss(log_ratio + prior, positive, weight) + penalty / 2

    expected = np.concatenate(tables_of(minimize(loss, np.zeros(sum(sizes))).x))
    labels = Labels.of(np.arange(1500), np.arange(1500) + 1, positive, weight)
    found = fit_ratios([of.astype(np.uint8) for of in bins], sizes, labels, neutral_missing)
    assert np.ptp(expected) > 3
    np.testing.assert_allclose(np.log(np.concatenate(found)), expected, atol=0.02)


@pytest.mark.parametrize("noise", [1, 0], ids=["overlapping", "separable"])
def test_the_dense_fit_minimises_the_penalised_loss(noise):
    random = np.random.default_rng(0)
    terms = np.vstack([np.ones(500), random.normal(size=500), 30 * random.random(500)])
    offset = random.normal(size=500)
    positive = [-3, 2, 0.1] @ terms + offset > noise * random.logistic(size=500)

    def loss(weights):
        return log_loss(weights @ terms + offset, positive) + RIDGE * (weights**2).sum() / 2

    found = fit_logistic(terms, positive, ridge=RIDGE, offset=offset)
    np.testing.assert_allclose(found, minimize(loss, np.zeros(3)).x, atol=1e-3)
