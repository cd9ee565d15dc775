"""The stored trees give LightGBM's own prediction."""

import lightgbm
import numpy as np
import pytest

from ppidask.model.forest import grow_forest


@pytest.fixture
def boosters(monkeypatch):
    """What LightGBM trained."""
    trained, train = [], lightgbm.train

    def train_and_keep(*arguments, **options):
        trained.append(train(*arguments, **options))
        return trained[-1]

    monkeypatch.setattr(lightgbm, "train", train_and_keep)
    return trained


@pytest.mark.parametrize(("n_features", "capped"), [(6, False), (6, True), (260, False)])
def test_the_trees_predict_what_lightgbm_does(boosters, n_features, capped):
    random, n_pairs = np.random.default_rng(0), 4000
    bins = random.integers(30, size=(n_features, 2 * n_pairs + 3), dtype=np.uint8)
    score = np.exp(random.normal(size=bins.shape[1])).astype(np.float32)
    log_odds = np.log(score) + 3 * ((bins[-1] > 20) ^ (bins[0] < 9)) + bins[-2] / 10 - 3
    positive = random.logistic(size=len(score)) < log_odds
    seen, unseen = slice(n_pairs), slice(n_pairs, None)
    forest = grow_forest(score[seen], bins[:, seen], positive[seen], np.zeros(n_pairs), 0, capped)

    (booster,) = boosters
    assert booster.feature_importance()[-1] > 0  # beyond what one byte can number, with 260
    assert np.isfinite(forest.ceiling) == capped
    line = forest.intercept + forest.slope * np.log(np.minimum(score[unseen], forest.ceiling))
    trees = booster.predict(bins[:, unseen].T, raw_score=True, num_threads=1)
    assert trees.std() > 0.5
    found = forest.correct(score[unseen], bins[:, unseen].copy())
    np.testing.assert_allclose(np.log(found), line + trees, atol=1e-4)
