"""What a user is told about a pair: its probability, its files, and its reasons."""

from pathlib import Path

import pytest

import ppidask
from ppidask import InputError

SMALL = {"output.top": 2000, "output.partners": 3}


def test_a_reused_model_has_no_probability_and_says_why(runs, tmp_path, client):
    settings = SMALL | {"model.reuse": runs["default"].url}
    run = ppidask.run(runs.job, tmp_path, client, settings=settings)
    best = run.query(top=5)
    assert best.probability.isna().all() and best.lr_expression.notna().all()
    with pytest.raises(InputError, match=r"trained on another job.*top="):
        run.query(min_probability=0.5)
    page = Path(tmp_path, "report.html").read_text()
    assert "trained on another job" in page
    assert "very likely" not in page and "untrained score" not in page
    assert "probabilities" not in " ".join(run.manifest["notes"])


@pytest.mark.parametrize(
    ("preset", "words"), [("default", "was estimated from"), ("paper", "times too high")]
)
def test_a_probability_comes_with_its_meaning(runs, preset, words):
    assert words in Path(runs[preset].url, "report.html").read_text()
