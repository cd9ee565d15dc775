"""One model fitted to one split, and ranked against all its candidates."""

from __future__ import annotations

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from ppidask.arrays import Array
from ppidask.engine.histogram import N_GROUPS, Ranker
from ppidask.engine.session import Session
from ppidask.engine.tiles import Blocks
from ppidask.evaluation.metrics import ScoreCounts
from ppidask.evaluation.models import ComparedModel
from ppidask.evaluation.splits import Split
from ppidask.model.training import Trained
from ppidask.pairs import ScoredPairs
from ppidask.progress import log, stage
from ppidask.store.commit import WORK
from ppidask.store.files import delete_folder

ODDS = (0.01, 0.1, 1, 2, 5, 10, 100, 1000)
"""The posterior odds above which pairs are counted exactly."""

# A likelihood ratio that is no edge stands for the middle of its step, at most 1.2% away.
_STEPS = 10.0 ** (np.arange(-1200, 2001) / 100)


@dataclass(frozen=True)
class TestRanks:
    """Where one test set ranks among the candidates.

    `by_seen[n]` counts only the pairs of which n proteins (0, 1 or 2) have a training pair.
    """

    overall: ScoreCounts
    by_seen: tuple[ScoreCounts, ...]


@dataclass(frozen=True)
class Fit:
    """One model, fitted to a split's training pairs and shared with the workers."""

    split: Split
    trained: Trained
    ranker: Ranker

    @property
    def prior_odds(self) -> float | None:
        return self.trained.scorer.prior_odds

    def rank(self, top: int) -> tuple[dict[str, TestRanks], ScoreCounts, ScoredPairs]:
        """Rank all candidates, without keeping them.

        Returns each test set's ranks, all candidates counted as negatives, and the best `top`.
        The test pairs' own scores are edges of the histogram, so their ranks are exact.
        """
        split = self.split
        scores = {name: self.ranker.scores(pairs) for name, pairs in split.positives.items()}
        fixed = [] if self.prior_odds is None else [_STEPS, np.divide(ODDS, self.prior_odds)]
        edges = np.unique(np.concatenate([[0.0], *fixed, *scores.values()]))
        edges = edges[~np.isnan(edges)]
        histogram = self.ranker.histogram(edges, split.seen, top)
        # Pairs without a score come last, in a slot of their own.
        counts = np.c_[split.n_candidates - histogram.counts.sum(axis=1), histogram.counts]
        levels = _levels(edges)[::-1]

        def score_counts(positives: Array, candidates: Array) -> ScoreCounts:
            negatives = np.maximum(candidates - positives, 0)
            return ScoreCounts(levels, positives[::-1].astype(float), negatives[::-1].astype(float))

        ranks = {}
        for name, found in scores.items():
            slots = np.where(np.isnan(found), 0, 2 * np.searchsorted(edges, found) + 2)
            true = np.zeros_like(counts)
            np.add.at(true, (split.n_seen(split.positives[name]), slots), 1)
            by_seen = tuple(score_counts(true[group], counts[group]) for group in range(N_GROUPS))
            ranks[name] = TestRanks(score_counts(true.sum(axis=0), counts.sum(axis=0)), by_seen)
        return ranks, score_counts(np.zeros(len(levels)), counts.sum(axis=0)), histogram.top


def _levels(edges: Array) -> Array:
    """A score for each slot, from the unscored one upwards."""
    levels = np.full(2 * len(edges) + 2, -np.inf)
    levels[2::2] = edges
    levels[3:-1:2] = edges[:-1] / 2 + edges[1:] / 2
    levels[[1, -1]] = np.nextafter(edges[[0, -1]], [-np.inf, np.inf])
    return levels


@dataclass
class Fitter:
    """Fits models on one cluster. Each fit is one stage, and a warning is given only once."""

    session: Session
    blocks: Blocks
    _warned: set[str] = field(default_factory=set)

    def _is_news(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return record.levelno == logging.DEBUG  # progress bars
        is_new = record.getMessage() not in self._warned
        self._warned.add(record.getMessage())
        return is_new

    @contextmanager
    def start(self, model: ComparedModel, split: Split) -> Iterator[Fit]:
        """Fit a model to a split. The files that the workers are handed are removed afterwards."""
        where = "all known" if split.fold is None else f"fold {split.fold + 1}"
        root = f"{self.session.root}/{WORK}/{secrets.token_hex(8)}"
        session = replace(self.session, root=root, timings={})
        with stage(f"{where}: {model.name}", self.session.timings):
            log.addFilter(self._is_news)
            try:
                fitted = model.fit(session, split.inputs, self.blocks, split.fold)
                yield Fit(split, fitted.trained, Ranker.start(session, fitted, split.scope))
            finally:
                log.removeFilter(self._is_news)
            delete_folder(root)
