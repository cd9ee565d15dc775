"""Scott & Barton's studies of a model's predictions: the pairs that it calls likelier than not."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations, pairwise, permutations

import numpy as np

from ppidask.arrays import Floats
from ppidask.evaluation.fits import ODDS, Trial
from ppidask.evaluation.metrics import Tally, share
from ppidask.evaluation.splits import without
from ppidask.evaluation.statistics import Spread, false_discovery_rate, independence, prior_odds
from ppidask.evaluation.summary import Results
from ppidask.model.negatives import draw_pairs, informative
from ppidask.pairs import Pairs, ScoredPairs

RATIO_CUTOFFS = (1, 10, 100, 400, 1000)
N_SAMPLES, SAMPLE_SIZE = 150, 10_000


def study_predictions(
    trial: Trial, others: Tally, best: ScoredPairs, seed: int
) -> tuple[Results, Pairs]:
    """`others` counts the pairs outside training, of which `best` are the best.

    Returns the results and the predicted pairs, with their scores.
    """
    assert trial.prior_odds is not None
    split, cutoff = trial.split, 1 / trial.prior_odds
    known = split.in_scope(split.inputs.known)
    scores = trial.ranker.scores(known)
    scored = ScoredPairs.joined([best, ScoredPairs(known.a, known.b, scores)])
    predicted = Pairs.of(*scored.take(scored.score > cutoff))
    above = [
        np.array([others.above(least)[1], np.count_nonzero(scores > least)])
        for least in np.divide([*ODDS[ODDS.index(1) :], np.inf], trial.prior_odds)
    ]
    bands = []
    for odds, (these, higher) in zip(ODDS[ODDS.index(1) :], pairwise(above), strict=True):
        new, trained_on = these - higher
        band = {"odds_above": odds, "pairs": new + trained_on, "in_training": trained_on}
        bands.append(band | {"share_in_training": share(trained_on, new + trained_on)})
    results = {
        "count": above[0].sum(),
        "studied": len(predicted),
        "overlap_with_training": bands,
        "contribution": _contribution(trial.ranker.ratios(predicted)),
        "independence": _independence(trial, seed),
    }
    return results, predicted


def _contribution(ratios: Mapping[str, Floats]) -> list[Results]:
    """How many predictions each module, and each product of two, lifts above each ratio."""
    rows = []
    for modules in [*combinations(ratios, 1), *combinations(ratios, 2)]:
        product = np.prod([ratios[module] for module in modules], axis=0)
        above = {str(cutoff): np.count_nonzero(product > cutoff) for cutoff in RATIO_CUTOFFS}
        rows.append({"modules": modules, "above": above})
    return rows


def _independence(trial: Trial, seed: int) -> list[Results]:
    proteins = informative(trial.split.inputs)
    if proteins.sum() < 3:
        proteins = np.ones_like(proteins)
    pairs = draw_pairs(proteins, None, Pairs.of(), N_SAMPLES * SAMPLE_SIZE, seed)
    size = min(SAMPLE_SIZE, len(pairs))
    order = np.random.default_rng(seed).permutation(len(pairs))
    samples = order[: len(pairs) // size * size].reshape(-1, size)
    every = trial.ranker.ratios(pairs)
    ratios = {module: every[module][samples] for module in trial.trained.scorer.modules}
    return [
        {"first": first, "second": second, "r": independence(ratios[first], ratios[second])}
        for first, second in combinations(ratios, 2)
    ]


def _members(pairs: Pairs) -> set[int]:
    return set(np.unique(np.r_[pairs.a, pairs.b]).tolist())


def estimate_priors(sets: Mapping[str, Pairs], n_proteins: int) -> list[Results]:
    """The prior odds that each set implies, among its own proteins and in the whole proteome."""
    rows = []
    for name, pairs in sets.items():
        size = len(_members(pairs))
        row = {"set": name, "pairs": len(pairs), "proteins": size}
        whole = prior_odds(len(pairs), n_proteins)
        rows.append(row | {"odds": prior_odds(len(pairs), size), "odds_in_proteome": whole})
    return rows


def _shared(first: Pairs, second: Pairs) -> Pairs:
    return first[second.holds(first.a, first.b)]


def overlaps(sets: Mapping[str, Pairs]) -> list[Results]:
    members = {name: _members(pairs) for name, pairs in sets.items()}
    return [
        {
            "first": first,
            "second": second,
            "pairs": len(_shared(sets[first], sets[second])),
            "members": len(members[first] & members[second]),
        }
        for first, second in combinations(sets, 2)
    ]


def dhaeseleer_church(
    predictions: Mapping[str, Pairs], references: Mapping[str, Pairs], training: Pairs
) -> list[Results]:
    """Each predictor's false-discovery rate outside training, averaged over two more sets."""
    sets = {name: without(pairs, training) for name, pairs in {**predictions, **references}.items()}
    rows = []
    for name in predictions:
        own, rates = sets[name], []
        shared = {other: _shared(pairs, own) for other, pairs in sets.items() if other != name}
        for other, reference in permutations(shared, 2):
            if reference in references and (other in predictions or other < reference):
                both = _shared(shared[other], shared[reference])
                counts = map(len, (own, shared[other], shared[reference], both))
                rates.append(false_discovery_rate(*counts))
        if rates:
            row = {"set": name, "pairs": len(own), "choices": np.count_nonzero(~np.isnan(rates))}
            rows.append(row | {"false_discovery_rate": Spread.of(rates).mean})
    return rows
