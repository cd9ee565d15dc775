"""For a screen with too little gold of its own: the model that `run` trains on all known pairs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ppidask.evidence.localization import without_places
from ppidask.inputs import Inputs
from ppidask.job import Job
from ppidask.model.negatives import never_negative
from ppidask.model.presets import train
from ppidask.model.scorer import Scorer
from ppidask.model.training import Compute, T, U
from ppidask.pairs import Pairs
from ppidask.progress import advance
from ppidask.screens import default
from ppidask.screens.fdr import from_decoys
from ppidask.screens.hits import Hits, ScoredHits
from ppidask.settings import Negatives
from ppidask.store.state import load_model
from ppidask.urls import redact

_DECOYS = 50_000
_LEAST_DECOYS = 1000


def _in_threads(function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(function, items))


def _scorer(inputs: Inputs, job: Job) -> Scorer:
    """The model predicts no network, and so needs no cluster."""
    settings, reused = job.model, load_model(job.model.reuse) if job.model.reuse else None
    modules = None if reused else tuple(default.usable_modules(inputs, settings))
    if settings.negatives.kind == "localization":
        settings = settings.model_copy(update={"negatives": Negatives()})
    settings = settings.model_copy(update={"modules": modules})
    advance("train the proteome model", 0, 1)
    return train(without_places(inputs), settings, Compute(_in_threads), reused).scorer


def _decoys(hits: Hits, inputs: Inputs, seed: int) -> Pairs:
    """Baits with other baits' preys, which are as abundant and as well studied as their own.

    A few baits make too few of those, and are then paired with any protein.
    """
    random, pairs = np.random.default_rng(seed), hits.pairs
    preys = np.where(pairs.a == hits.baits, pairs.b, pairs.a)
    baits = random.choice(pairs.a + pairs.b - preys, _DECOYS)
    barred = never_negative(inputs)
    for pool in (preys, np.arange(hits.n_proteins)):
        drawn = Pairs.of(baits, random.choice(pool, _DECOYS))
        drawn = drawn[~pairs.holds(drawn.a, drawn.b) & ~barred.holds(drawn.a, drawn.b)]
        if len(drawn) >= _LEAST_DECOYS:
            break
    return drawn


def score_hits(hits: Hits, inputs: Inputs, job: Job) -> ScoredHits:
    """Score the pairs with the proteome model, and estimate error rates from decoys."""
    scorer, pairs, rate = _scorer(inputs, job), hits.pairs, job.filter.error_rate
    decoys = _decoys(hits, inputs, job.model.seed)
    score = scorer.at(pairs.a, pairs.b)
    q_value = from_decoys(score, scorer.at(decoys.a, decoys.b))
    ratios = scorer.ratios(pairs.a, pairs.b, score)
    features = {f"lr_{module}": ratio for module, ratio in ratios.items()}
    notes = [
        f"Scored by the proteome model of {redact(job.model.reuse)} (model.reuse), as far as this "
        f"job has its evidence: {', '.join(scorer.modules)}."
        if job.model.reuse
        else f"Too little gold to train on ({default.LEAST_POSITIVES} positives and "
        f"{default.LEAST_NEGATIVES} negatives are needed, each from {default.LEAST_BAITS} baits), "
        f"so the pairs are scored by the proteome model, trained on all {len(inputs.known):,} "
        "known pairs.",
        f"Pairs are accepted up to a false discovery rate of {rate:g} (filter.error_rate), "
        f"estimated with {len(decoys):,} decoys: baits paired with proteins they did not catch.",
    ]
    accepted = q_value <= rate
    if hits.contaminated is not None:
        accepted &= ~hits.contaminated
        notes.append("No pair whose prey is a listed contaminant is accepted.")
    if hits.screens.evidence:
        notes.append("filter.evidence plays no part, since it takes gold to weigh a column.")
    features = default.screen_features(hits) | features
    return ScoredHits("proteome", notes, dict(features), score, accepted, q_value=q_value)
