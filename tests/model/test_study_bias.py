"""The ranking follows the evidence, and not which proteins were studied or how pairs were filed."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support.planted import COMPLEXES, NAMES, TRUE, among, new_pairs, profile, within

pytestmark = pytest.mark.slow


def test_removing_study_bias_finds_more_true_pairs_of_unstudied_proteins(rank):
    """A third of the complexes were studied: only they have known pairs, and a modification."""
    studied = COMPLEXES[:33]
    known = within(studied).sample(frac=0.7, random_state=0)
    marks = pd.DataFrame({"protein": NAMES, "modification": "glycosylation"})
    marks.loc[: studied.size - 1, "modification"] = "phosphorylation"
    evidence = {"expression": profile(1), "ptm": marks}
    removed, kept = (
        among(new_pairs(rank(known, evidence, settings))[:800], within(COMPLEXES[33:])).sum()
        for settings in ({}, {"model.study_bias": "keep"})
    )
    assert removed > 1.1 * kept > 200


def test_complexes_and_their_pairs_give_the_same_ranking(rank):
    members = pd.DataFrame({"complex": np.arange(360) // 6, "protein": NAMES[:360]}).astype(str)
    evidence = {"expression": profile(1)}
    from_members, from_pairs = (new_pairs(rank(k, evidence)) for k in (members, TRUE[:900]))
    assert_frame_equal(from_members, from_pairs)
