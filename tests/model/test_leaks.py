"""Under the default model no pair's score draws on its own label."""

import pytest
from pytest import approx

from tests.support.leaks import Leaks
from tests.support.simulated import simulated_job

pytestmark = pytest.mark.slow


@pytest.fixture(params=["remove", "keep"])
def job(request, tmp_path):
    return simulated_job(
        tmp_path / "inputs", 500, negatives={"ratio": 20}, study_bias=request.param
    )


def test_with_labels_shuffled_accuracy_falls_to_chance(job, tmp_path, client):
    assert Leaks(job, tmp_path, client).shuffled_folds()["auroc"] == approx(0.5, abs=0.04)


def test_with_labels_shuffled_known_pairs_score_little_more_than_others(job, tmp_path, client):
    """Not exactly as much: the ratio tables are fitted to these very pairs."""
    assert Leaks(job, tmp_path, client).shuffled()["lift"] < 1.5


def test_planted_pairs_score_like_unknown_pairs_of_equal_degrees(job, tmp_path, client):
    assert Leaks(job, tmp_path, client).planted(share=0.4)["auroc"] == approx(0.5, abs=0.05)


def test_the_checks_catch_a_model_that_memorises_its_labels(tmp_path, client):
    job = simulated_job(tmp_path / "inputs", 500, negatives={"ratio": 20})
    job["model"] |= {"preset": "paper", "modules": ["combined"], "leave_one_out": False}
    leaks = Leaks(job, tmp_path, client)
    assert leaks.shuffled()["lift"] > 2
    assert leaks.planted(share=0.4)["auroc"] > 0.7
