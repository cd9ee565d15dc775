"""Boosted trees that correct a score: grown by LightGBM, then kept and run as small arrays."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ppidask.arrays import Array, Floats, States, logarithm
from ppidask.kernels.logistic import fit_logistic
from ppidask.kernels.simd import LANES
from ppidask.kernels.trees import add_credits, forest_at
from ppidask.labels import Labels
from ppidask.model.lookups import Bins, Values

_LEAF = 128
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

    The trees read the states of `bins`. A missing value takes its feature's `neutral` state, which
    is also the one that says nothing for or against a pair. `splits` is trees × splits × (feature,
    threshold, left, right), parents before children. A child c < 0 is the leaf −1 − c, and `leaves`
    (trees × leaves) has its value.
    """

    bins: tuple[Bins, ...]
    neutral: States
    intercept: float
    slope: float
    splits: Array
    leaves: Floats
    ceiling: float = np.inf

    @cached_property
    def _for_kernel(self) -> tuple[Array, Floats]:
        splits = np.where(self.splits < 0, _LEAF + ~self.splits, self.splits).astype(np.uint16)
        return splits, np.pad(self.leaves, [(0, 0), (0, _LEAF - self.leaves.shape[1])])

    def states(self, values: Values, size: int) -> States:
        """The trees' input, features × pairs. Features that no tree reads are not worked out."""
        states = np.zeros((len(self.bins), size), np.uint8)
        for feature in np.unique(self.splits[..., 0]):
            bins = self.bins[feature]
            states[feature] = bins.states(values(bins.feature), int(self.neutral[feature]))
        return states

    def correct(self, score: Floats, states: States) -> Floats:
        """The corrected scores of pairs whose features are in `states`."""
        out = np.minimum(score, self.ceiling)
        forest_at(states, *self._for_kernel, self.intercept, self.slope, out)
        return out

    def leaf_credits(self, group_of_feature: Sequence[int], n_groups: int) -> Floats:
        """How much each group of features adds to each leaf's value: trees × leaves × groups.

        A node is worth the leaf that a pair with only neutral states would reach from it. A split
        that sends a pair the other way is credited with the difference. So a neutral feature gets
        nothing, and a leaf's credits add up to its value less that of the neutral pair's leaf.
        """
        width = LANES * -(-n_groups // LANES)
        credits = np.zeros((*self.leaves.shape, width), np.float32)

        def worth(tree: int, node: int) -> float:
            while node >= 0:
                feature, threshold, left, right = splits[tree][node]
                node = left if self.neutral[feature] <= threshold else right
            return float(self.leaves[tree, ~node])

        def descend(tree: int, node: int, so_far: Array) -> None:
            if node < 0:
                credits[tree, ~node] = so_far
                return
            feature, _, *children = splits[tree][node]
            for child in children:
                added = so_far.copy()
                added[group_of_feature[feature]] += worth(tree, child) - worth(tree, node)
                descend(tree, child, added)

        splits = self.splits.tolist()
        for tree in range(len(splits)):
            descend(tree, 0, np.zeros(width))
        return credits

    def credits(self, states: States, leaf_credits: Floats) -> Floats:
        """The sum of the `leaf_credits` of each pair's leaves: pairs × groups."""
        out = np.zeros((states.shape[1], leaf_credits.shape[2]), np.float32)
        add_credits(states, self._for_kernel[0], leaf_credits, out)
        return out


def fit_line(score: Floats, labels: Labels, offset: Array) -> tuple[float, float]:
    """The intercept and slope that make a line in log `score` the log likelihood ratio.

    This is Platt's scaling, drawn toward no change, which is all that a few pairs can support. The
    rows' log odds are that log ratio plus `offset`.
    """
    x = logarithm(score).astype(np.float64)
    centre = x.mean()
    terms = np.array([np.ones_like(x), x - centre])
    change = fit_logistic(terms, labels.positive, 2, offset + x, labels.weight)
    slope = max(1 + change[1], 0.1)  # never reverse the order
    return float(change[0] + (1 - slope) * centre), float(slope)


def grow_trees(
    states: States, labels: Labels, start: Array, n_trees: int, settings: dict[str, Any]
) -> tuple[Array, Floats]:
    """A `Forest`'s splits and leaves, which LightGBM boosts from the log odds `start`."""
    n_leaves, trees = settings["num_leaves"], []
    if n_trees:
        # OpenMP's threads wait by spinning, so long that a busy machine takes ten times the time.
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
        import lightgbm

        rows = states.T.astype(np.float32)
        data = lightgbm.Dataset(rows, labels.positive, weight=labels.weight, init_score=start)
        booster = lightgbm.train(_SETTINGS | settings, data, n_trees)
        trees = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        trees = [tree for tree in trees if "split_index" in tree]
    splits = np.zeros((len(trees), n_leaves - 1, 4), np.int32)
    leaves = np.zeros((len(trees), n_leaves), np.float32)
    for index, tree in enumerate(trees):
        _flatten(tree, splits[index], leaves[index])
    return splits, leaves


def _flatten(node: dict[str, Any], splits: Array, leaves: Floats) -> int:
    if "split_index" not in node:
        leaves[node["leaf_index"]] = node["leaf_value"]
        return ~int(node["leaf_index"])
    left, right = (_flatten(node[side], splits, leaves) for side in ("left_child", "right_child"))
    splits[node["split_index"]] = node["split_feature"], int(node["threshold"]), left, right
    return int(node["split_index"])
