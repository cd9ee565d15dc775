"""A screen's own statistics, combined with outside evidence without a gold standard."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from ppidask.arrays import Array
from ppidask.screens.hits import Hits
from ppidask.screens.load import LOG_ODDS, PROBABILITIES

_ROUNDING = 0.005
"""SAINT prints two decimals, so its 0 and 1 stand for anything this close to them."""


@dataclass(frozen=True)
class Combined:
    """Log odds for each pair: by the screen alone, and what the outside evidence adds to them.

    `columns` are the screen's columns that counted. `calibrated` says that they were probabilities.
    """

    columns: list[str]
    calibrated: bool
    screen: Array
    evidence: Array

    @property
    def log_odds(self) -> Array:
        """Evidence only raises a pair, since a lack of it may be a lack of study."""
        return np.asarray(self.screen + np.maximum(self.evidence, 0))

    @property
    def chance_false(self) -> Array:
        """Here a lack of evidence does count, or the error rate would come out too low."""
        return np.asarray(expit(-self.screen - self.evidence))


def _stated_log_odds(columns: dict[str, Array], n_pairs: int) -> tuple[list[str], Array]:
    """The columns that state a pair's probability, and its log odds: NaN where none does."""
    used, probability = [], np.full(n_pairs, np.nan)
    for name in PROBABILITIES:
        if name in columns and (filled := np.isnan(probability) & ~np.isnan(columns[name])).any():
            used.append(name)
            probability[filled] = columns[name][filled]
    log_odds = logit(np.clip(probability, _ROUNDING, 1 - _ROUNDING))
    if used and LOG_ODDS in columns:
        # These order the rounded ends. Counts vary more than SAINT assumes, so its odds of e^50
        # are not to be believed, and the excess counts by its logarithm.
        side = np.sign(log_odds) * (np.abs(probability - 0.5) > 0.5 - _ROUNDING)
        excess = np.nan_to_num(side * (columns[LOG_ODDS] - log_odds), posinf=1000)
        log_odds += side * np.log1p(np.maximum(excess, 0))
        used.append(LOG_ODDS)
    return used, log_odds


def _standardised(values: Array) -> Array:
    """On a log scale, with a gap at the mean."""
    logs = np.ma.masked_invalid(np.arcsinh(values.astype(float)))
    return np.asarray(((logs - logs.mean()) / logs.std()).filled(0))


def combine(hits: Hits, p_values: Array | None) -> Combined:
    """Fit a mixture of true and false pairs, given each pair's p-value against decoys, if any.

    False pairs have uniform p-values, and so do the true ones that the evidence cannot see. The
    `visible` share follows Beta(shape, 1). A pair's odds of being true are those that the screen
    states, or else logistic in the screen's columns.
    """
    columns = {k: hits.per_pair(v, "mean") for k, v in hits.screens.statistics.items()}
    used, stated = _stated_log_odds(columns, len(hits.pairs))
    lacking = np.isnan(stated)
    others = [k for k, v in columns.items() if k not in used and not np.isnan(v[lacking]).all()]
    terms = np.column_stack([lacking, *(_standardised(columns[k]) * lacking for k in others)])
    log_p = np.zeros(len(stated)) if p_values is None else np.log(p_values)

    def parts(fitted: Array) -> tuple[Array, Array]:
        shape, visible, weights = fitted[0], fitted[1], fitted[2:]
        ratio = 1 - visible + visible * shape * np.exp((shape - 1) * log_p)
        return np.nan_to_num(stated) + terms @ weights, np.log(ratio)

    def loss(fitted: Array) -> float:
        screen, evidence = parts(fitted)
        likelihood = np.logaddexp(log_expit(-screen), log_expit(screen) + evidence).sum()
        return float(fitted[2:] @ fitted[2:] / 18 - likelihood)  # weights are Normal(0, 3)

    # If true pairs could look just like false ones, any weights would fit.
    shapes, visibles = (0.05, 0.5), (0.1 if lacking.any() else 0, 1)
    bounds = [shapes, visibles, *[(None, None)] * terms.shape[1]]
    fitted = minimize(loss, np.r_[0.3, 0.5, np.zeros(terms.shape[1])], bounds=bounds).x
    return Combined(used + others, not others, *parts(fitted))
