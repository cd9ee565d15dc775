"""Boosted trees: grown by LightGBM, then kept and run as small arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from ppidask.arrays import Array, Flags, Floats, States
from ppidask.kernels.lookups import forest_at
from ppidask.storable import storable

_LEAF = 128


@storable("forest")
class Forest:
    """See `kernels.lookups.forest_at`."""

    splits: States
    leaves: Floats

    def ratio(self, states: States) -> Floats:
        """The factor for each column of `states`, features × pairs."""
        out = np.empty(states.shape[1], np.float32)
        forest_at(states, self.splits, self.leaves, out)
        return out


def grow_forest(
    states: States, positive: Flags, offset: Array, seed: int, n_threads: int
) -> Forest:
    """Learn what to add to `offset`, each pair's log odds before the trees."""
    import lightgbm

    n_positives = int(positive.sum())
    settings = {
        "objective": "binary",
        "learning_rate": 0.1,
        "num_leaves": int(np.clip(n_positives // 200, 4, 32)),
        "min_sum_hessian_in_leaf": 10,
        "lambda_l2": 30,
        "min_gain_to_split": 4,
        "feature_fraction": 0.4,
        "deterministic": True,
        "force_col_wise": True,  # with the line above: the same trees on any number of threads
        "num_threads": n_threads,
        "seed": seed,
        "bin_construct_sample_cnt": 30_000,
        "min_data_in_bin": 1,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(states.T.astype(np.float32), positive, init_score=offset)
    booster = lightgbm.train(settings, data, num_boost_round=settings.pop("rounds", 150))
    trees = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    trees = [tree for tree in trees if "split_index" in tree]
    splits = np.zeros((len(trees), settings["num_leaves"] - 1, 4), np.uint8)
    leaves = np.zeros((len(trees), _LEAF), np.float32)
    for index, tree in enumerate(trees):
        _flatten(tree, splits[index], leaves[index])
    return Forest(splits, leaves)


def _flatten(node: dict[str, Any], splits: States, leaves: Floats) -> int:
    if "split_index" not in node:
        leaves[node["leaf_index"]] = node["leaf_value"]
        return _LEAF + int(node["leaf_index"])
    left, right = (_flatten(node[side], splits, leaves) for side in ("left_child", "right_child"))
    splits[node["split_index"]] = node["split_feature"], int(node["threshold"]), left, right
    return int(node["split_index"])
