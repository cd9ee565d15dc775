"""What several files of known pairs, their weights, and known negatives teach the default model."""

import numpy as np
import pandas as pd
import pytest

from tests.support.planted import (
    COMPLEXES,
    NAMES,
    SIZE,
    false_pairs,
    hits,
    profile,
    within,
)

pytestmark = pytest.mark.slow


def test_a_small_good_file_is_not_drowned_by_a_large_random_one(rank):
    good, noise = within(COMPLEXES[:20]), false_pairs(6000, seed=0)
    evidence, settings = {"expression": profile(1)}, {"output.top": 12_000}
    alone, beside, outweighed = (
        rank(known, evidence, settings)
        for known in (good, [good, noise], [good, {"path": noise, "weight": 1000}])
    )
    assert hits(beside, 1000) > 0.9 * hits(alone, 1000) > 400
    assert hits(outweighed, 1000) < 0.5 * hits(beside, 1000)


def test_known_negatives_lower_the_pairs_that_are_like_them(rank):
    """Decoys are expressed together like a complex, but are in different compartments."""
    groups = np.arange(len(NAMES)) // SIZE
    places = np.array(["nucleus", "cytoplasm", "golgi", "endosome", "mitochondrion", "secreted"])
    place = np.where(groups < 60, groups, np.arange(len(NAMES))) % SIZE
    place = np.where(np.random.default_rng(0).random(len(NAMES)) < 0.3, np.arange(600) % 6, place)
    evidence = {
        "expression": profile(0.8),
        "localization": pd.DataFrame({"protein": NAMES, "compartment": places[place]}),
    }
    known, tested = within(COMPLEXES[:40]), within(COMPLEXES[60:85])
    real, decoys = within(COMPLEXES[40:60]), within(COMPLEXES[85:])
    without, told = (
        run.score(decoys).score.median() / run.score(real).score.median()
        for run in (rank(known, evidence), rank(known, evidence, known_negatives=tested))
    )
    assert told < 0.7 * without
