"""Boosted trees that correct a score: grown by LightGBM, then kept and run as small arrays."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ppidask.arrays import Array, Flags, Floats, States, logarithm
from ppidask.kernels.logistic import fit_logistic
from ppidask.kernels.lookups import forest_at

_LEAF = 128
_N_TREES = 250
_LEAST_POSITIVES_FOR_TREES = 200
_CEILING = 0.4  # a quantile of the positives
_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.12,
    "extra_trees": True,  # random thresholds: smoother, and less able to learn a pair by heart
    "feature_fraction": 0.4,
    "bagging_fraction": 0.4,
    "bagging_freq": 5,
    "min_sum_hessian_in_leaf": 5,
    "lambda_l2": 30,
    "min_gain_to_split": 0.2,
    "min_data_in_bin": 1,
    "bin_construct_sample_cnt": 30_000,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 2,  # fixed, so that the trees cannot depend on the machine
    "verbosity": -1,
}


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees whose leaves add to a line in the log of a score, which is first cut to `ceiling`.

    `splits` is trees × splits × (feature, threshold, left, right), parents before children. A child
    c < 0 is the leaf −1 − c, and `leaves` (trees × leaves) has its value.
    """

    intercept: float
    slope: float
    splits: Array
    leaves: Floats
    ceiling: float = np.inf

    @cached_property
    def _for_kernel(self) -> tuple[Array, Floats]:
        splits = np.where(self.splits < 0, _LEAF + ~self.splits, self.splits).astype(np.uint16)
        return splits, np.pad(self.leaves, [(0, 0), (0, _LEAF - self.leaves.shape[1])])

    def correct(self, score: Floats, states: States) -> Floats:
        """The corrected scores of pairs whose features are in `states` (features × pairs)."""
        out = np.minimum(score, self.ceiling)
        forest_at(states, *self._for_kernel, self.intercept, self.slope, out)
        return out


def grow_forest(
    score: Floats, states: States, positive: Flags, offset: Array, seed: int, capped: bool = False
) -> Forest:
    """Learn the likelihood ratio from pairs whose log odds are its log plus `offset`.

    `capped` leaves the order of the best pairs to the trees alone. That suits a `score` made of
    features that measure nearly one thing, whose product overshoots at the top.
    """
    has_trees = min(positive.sum(), (~positive).sum()) >= _LEAST_POSITIVES_FOR_TREES
    ceiling = float(np.quantile(score[positive], _CEILING)) if capped and has_trees else np.inf
    log_score = logarithm(np.minimum(score, ceiling)).astype(np.float64)
    intercept, slope = _fit_line(log_score, positive, offset)
    n_leaves, trees = int(np.clip(positive.sum() // 200, 4, 32)), []
    if has_trees:
        # OpenMP's threads wait by spinning, so long that a busy machine takes ten times the time.
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
        import lightgbm

        start = offset + intercept + slope * log_score
        data = lightgbm.Dataset(states.T.astype(np.float32), positive, init_score=start)
        settings = _SETTINGS | ({"min_gain_to_split": 0} if capped else {})
        n_trees = _N_TREES if capped else int(np.clip(positive.sum() // 40, 120, _N_TREES))
        booster = lightgbm.train(settings | {"num_leaves": n_leaves, "seed": seed}, data, n_trees)
        trees = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        trees = [tree for tree in trees if "split_index" in tree]
    splits = np.zeros((len(trees), n_leaves - 1, 4), np.int32)
    leaves = np.zeros((len(trees), n_leaves), np.float32)
    for index, tree in enumerate(trees):
        _flatten(tree, splits[index], leaves[index])
    return Forest(intercept, slope, splits, leaves, ceiling)


def _fit_line(x: Array, positive: Flags, offset: Array) -> tuple[float, float]:
    """Platt's scaling, drawn toward no change, which is all that a few pairs can support."""
    centre = x.mean()
    terms = np.array([np.ones_like(x), x - centre])
    change = fit_logistic(terms, positive, ridge=2, offset=offset + x)
    slope = max(1 + change[1], 0.1)  # never reverse the order
    return float(change[0] + (1 - slope) * centre), float(slope)


def _flatten(node: dict[str, Any], splits: Array, leaves: Floats) -> int:
    if "split_index" not in node:
        leaves[node["leaf_index"]] = node["leaf_value"]
        return ~int(node["leaf_index"])
    left, right = (_flatten(node[side], splits, leaves) for side in ("left_child", "right_child"))
    splits[node["split_index"]] = node["split_feature"], int(node["threshold"]), left, right
    return int(node["split_index"])
