"""Runs and models stored by ppidask 0.1.0 give the answers that 0.1.0 gave.

0.1.0 itself made `format-1.tar.xz`, by the `make.py` inside it. Never make it again: when a test
here fails, a user's stored run has broken. The archive holds simulated `inputs/`, `runs/` of both
presets and of every network method, and the `answers/` to compare with.
"""

import hashlib
import json
import tarfile
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import ppidask
from tests.support import REPOSITORY
from tests.support.simulated import PAIR, read

ARCHIVE = REPOSITORY / "tests" / "stored_runs" / "format-1.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    FILES = [PurePosixPath(name) for name in archive.getnames()]
RUNS = [file.stem for file in FILES if file.match("answers/*.json")]
REUSES = [file.stem for file in FILES if file.match("answers/reuse/*.tsv")]
ROUNDING = 1e-5


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("format-1"), filter="data")
    return folder


@pytest.fixture(scope="module", params=RUNS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def run(stored, name):
    return ppidask.open_run(stored / "runs" / name)


@pytest.fixture(scope="module")
def answers(stored, name):
    return json.loads((stored / "answers" / f"{name}.json").read_text())


def assert_same_columns(table, expected):
    """A later version may add columns."""
    found = pd.DataFrame(table.select(list(expected)).to_pydict())
    assert_frame_equal(found, pd.DataFrame(expected), rtol=ROUNDING, atol=1e-12)


def test_the_archive_is_the_one_that_the_release_made():
    assert hashlib.sha256(ARCHIVE.read_bytes()).hexdigest()[:16] == "a4af5e64689b0f93"


def test_query(run, answers):
    for query in answers["query"]:
        assert_same_columns(run.query_table(**query["options"]), query["answer"])


def test_score_inside_and_outside_the_ranking(run, answers):
    asked = pd.DataFrame(answers["score"])[PAIR]
    assert_same_columns(run.score_table(asked), answers["score"])


def test_explain(run, answers):
    """Only the wording may change."""

    def facts(explanation):
        keys = "rank", "score", "probability", "known", "reported"
        ratios = {f"ratio of {step['module']}": step["ratio"] for step in explanation["steps"]}
        return pd.Series({key: explanation[key] for key in keys} | ratios, dtype=float)

    for expected in answers["explain"]:
        found = run.explain(expected["protein_a"], expected["protein_b"]).to_dict()
        assert_series_equal(facts(found), facts(expected), rtol=ROUNDING, atol=1e-12)


@pytest.fixture(scope="module", params=REUSES)
def case(request):
    """MODEL.ORGANISM.JOB. Each model was trained on the organism `first`."""
    return request.param


@pytest.fixture(scope="module")
def reused(stored, case, tmp_path_factory, client):
    """Some pairs' scores under a reused model, over those that 0.1.0 gave them."""
    model, organism, job = case.split(".")
    settings = {"model.reuse": stored / "runs" / model, "output.top": 10, "output.partners": 1}
    job = stored / "inputs" / organism / f"{job}.toml"
    run = ppidask.run(job, tmp_path_factory.mktemp("reused"), client, settings=settings)
    expected = read(stored / "answers" / "reuse" / f"{case}.tsv")
    return run.score(expected[PAIR]).score / expected.score


@pytest.mark.slow
def test_a_reused_model_moves_only_rare_pairs_on_a_bins_edge(case, reused):
    if case.startswith("learned"):
        pytest.skip("0.1.0's weakest eigenvectors were rounding noise: see the changelog")
    assert np.isclose(reused, 1, rtol=ROUNDING).mean() >= 0.998


@pytest.mark.slow
def test_a_reused_model_moves_hardly_any_pair_far(reused):
    assert reused.between(0.8, 1.25).mean() >= 0.98
