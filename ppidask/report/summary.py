"""The opening of a run's report: how many new pairs, how far to trust them, and what went wrong."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from ppidask.model.scorer import ModelCard
from ppidask.report import Block, Figure, Figures, Notes, Panels, Table, number, percent
from ppidask.report.inputs import input_problems
from ppidask.report.quality import Recovery
from ppidask.store.columns import values

PROBABILITIES = (0.9, 0.5, 0.1, 0.01)


def summary(
    manifest: dict[str, Any], ranked: pa.Table, card: ModelCard | None, all_pairs: bool
) -> list[Block]:
    """`ranked` has the ranking's score and flags. `all_pairs` is false under `between`."""
    counts = manifest["counts"]
    notes = [*manifest["notes"], *input_problems(manifest["inputs"])]
    problems: Block = "Nothing stood out in the inputs; the Inputs section has each file's counts."
    if notes:
        problems = Notes(list(dict.fromkeys(notes)), "Worth checking", warning=True)
    if manifest["prior_odds"] is None:
        figures = [
            Figure(counts["ranked"], "missing edges ranked", f"by {manifest['method']}"),
            Figure(counts["proteins"], "proteins"),
            Figure(counts["known"], "known edges", "left out of the ranking"),
        ]
        caveat = (
            "This score is untrained: it orders pairs but gives no probability, and no known pair "
            "was held out to test it. “ppidask evaluate” measures that."
        )
        return [Figures(figures), caveat, problems]

    rows = [_confidence(probability, ranked, manifest) for probability in PROBABILITIES]
    figures = [
        Figure(rows[0][1], "very likely new pairs", "probability 90% or more"),
        Figure(rows[1][1], "likely new pairs", "probability 50% or more"),
    ]
    shown = (0, 1, 2, 3) if counts["reported"] else (0, 1, 3)
    headings = ("Probability", "New", "Reported", "Known")
    table = Table(
        [headings[at] for at in shown],
        [[row[at] for at in shown] for row in rows],
        "Pairs by confidence",
        "New pairs are neither known (the model learned from those) nor listed as reported "
        f"elsewhere. Probabilities assume odds of 1 to {number(1 / manifest['prior_odds'])} that a "
        "random pair interacts, and move with that guess (model.prior_odds); ranks do not."
        + " A + marks a count that the end of the ranking cuts short."
        * rows[-1][1].endswith("+"),
    )
    if card is None or not len(card.known_scores) or not len(card.random_scores):
        return [Figures(figures), problems, table]

    n_others = counts["proteins"] * (counts["proteins"] - 1) // 2 - counts["known"]
    others = values(ranked["score"])[~values(ranked["known"]) & all_pairs]
    recovery = Recovery(card, others, max(n_others, 1))
    figures.append(_recovered(recovery))
    trust = (
        "Each known pair was held out of its own evidence, so its score shows how an undiscovered "
        "interaction like it would fare. The weighing of that evidence was learned from all known "
        "pairs; “ppidask evaluate” holds them out of that too."
        if card.cross_fitted
        else "These known pairs were not held out: they trained the model that scored them, so "
        "recovery and calibration are optimistic. “ppidask evaluate” gives held-out figures."
    )
    return [Figures(figures), problems, Panels([table, recovery.chart()]), trust]


def _confidence(probability: float, ranked: pa.Table, manifest: dict[str, Any]) -> list[str]:
    """A row of counts, which are lower bounds if the ranking ends above this probability."""
    reached = values(ranked["score"]) >= probability / (1 - probability) / manifest["prior_odds"]
    known, reported = (values(ranked[flag])[reached] for flag in ("known", "reported"))
    cut_short = reached.all() and len(ranked) < manifest["counts"]["pairs"]
    counts = [(~known & ~reported).sum(), (~known & reported).sum(), known.sum()]
    return [f"{probability:.0%} or more", *(f"{n:,}{'+' * bool(cut_short)}" for n in counts)]


def _recovered(recovery: Recovery) -> Figure:
    """At a power of ten near the number of known pairs, which is a list of a fitting length."""
    depth = min(10 ** int(np.log10(2 * len(recovery.card.known_scores))), recovery.n_others)
    who = "held-out known pairs" if recovery.card.cross_fitted else "training pairs (not held out)"
    return Figure(
        percent(recovery.share(np.array([depth]))[0]),
        f"of {who} recovered",
        f"among the best {depth:,} other pairs; by chance, {percent(depth / recovery.n_others)}",
    )
