"""A run's report.html: what it found, how far to trust it, and what went in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ppidask.arrays import Array, Floats, order_by
from ppidask.locations import list_files
from ppidask.model.scorer import ModelCard, RatioTable
from ppidask.proteome import Proteome
from ppidask.report.blocks import (
    Block,
    Details,
    Figure,
    Figures,
    Notes,
    Page,
    Panels,
    Section,
    Table,
    input_blocks,
    input_problems,
    render_page,
    settings_table,
)
from ppidask.report.charts import Axis, Bar, BarChart, Line, LineChart
from ppidask.report.explorer import explorer
from ppidask.results.probability import probability_note
from ppidask.store.snapshot import Tables
from ppidask.store.state import State, load_card, load_state
from ppidask.store.tables import FLAGS, is_new, values
from ppidask.text import number, percent

BEST_PAIRS = 10_000
FEW_PAIRS = 5
PROBABILITIES = (0.9, 0.5, 0.1, 0.01)
LEAST_PAIRS_PER_POINT = 10


def render(
    root: str,
    manifest: dict[str, Any],
    state: State | None = None,
    proteome: Proteome | None = None,
) -> str:
    """The page for the tables, state and card under `root`."""
    tables, card, counts = Tables(root, list_files(root)), load_card(root), manifest["counts"]
    state, proteome = state or load_state(root), proteome or tables.proteome()
    best = _head(tables)
    partners = tables.whole("partners", ["protein", "partner", "score", *FLAGS])
    ranked = tables.whole("ranking", ["score", *FLAGS])
    sections = [Section("Summary", _summary(manifest, ranked, card, state.between is None))]
    if len(best) or len(partners):
        sections.append(Section("Best pairs", [explorer(best, partners, proteome, state.scorer)]))
    if card is not None:
        sections.append(Section("Evidence", _evidence(card, best)))
    sections.append(Section("Inputs", input_blocks(manifest["inputs"], counts["proteins"])))
    sections.append(Section("Settings", _settings(manifest)))
    kind = "a trained model" if manifest["modules"] else "an untrained score"
    subtitle = (
        f"{counts['pairs']:,} pairs of {counts['proteins']:,} proteins, ranked by "
        f"{kind} ({manifest['method']}) from {counts['known']:,} known interactions."
    )
    return render_page(Page("Predicted protein interactions", subtitle, sections))


def _head(tables: Tables) -> pa.Table:
    head = tables.empty("ranking")
    for group in tables.ranking():
        head = pa.concat_tables([head, group])
        if len(head) >= BEST_PAIRS:
            break
    return head.slice(0, BEST_PAIRS)


def _evidence(card: ModelCard, best: pa.Table) -> list[Block]:
    blocks: list[Block] = [
        "A pair's score is the product of one likelihood ratio per module. A ratio above 1 speaks "
        "for the interaction, one below 1 against it, and 1 says nothing."
    ]
    new = best.filter(~values(best["known"]))
    if len(new):
        blocks.append(_contributions(new))
    blocks.append(
        "A feature's likelihood ratio in a state is how much commoner that state is among known "
        "pairs than among others; n counts the known pairs in it, and grey means few."
    )
    if card.preset != "paper":
        blocks.append("The model weighs a module's features together, and does not multiply these.")
    charts: dict[str, list[BarChart]] = {}
    for table in card.tables:
        charts.setdefault(table.module, []).append(_ratios(table, card.preset == "paper"))
    for module, panels in charts.items():
        ratios = [bar.value for chart in panels for bar in chart.bars if bar.value] or [1]
        title = f"{module}: ratios from {number(min(ratios))} to {number(max(ratios))}"
        blocks.append(Details(title, [Panels(panels)]))
    if len(card.known_scores) and len(card.random_scores):
        blocks.append(_calibration(card))
    return blocks


def _ratios(table: RatioTable, as_learned: bool) -> BarChart:
    """Ratios that were fitted jointly mean little one by one, so give each state's own instead."""
    positives, negatives, ratios = table.positives, table.negatives, table.ratios
    if not as_learned:
        odds = positives.sum() / negatives.sum()
        ratios = (positives + 0.5) / (negatives * odds + 0.5)  # a thin state stays near 1
    bars = [
        Bar(
            state,
            float(ratios[at]),
            note=f"n = {positives[at]:,.0f}",
            muted=positives[at] < FEW_PAIRS,
        )
        for at, state in enumerate(table.states)
        if positives[at] or negatives[at]
    ]
    return BarChart(table.feature, bars, Axis("Likelihood ratio", log=True))


def _contributions(new: pa.Table) -> Table:
    ratios = {name[3:]: values(new[name]) for name in new.column_names if name.startswith("lr_")}
    strongest = np.argmax(list(ratios.values()), axis=0)
    rows = [
        [
            module,
            np.median(ratio),
            *(percent(holds.mean()) for holds in (ratio < 1, ratio > 1, ratio > 10)),
            percent((strongest == index).mean()),
        ]
        for index, (module, ratio) in enumerate(ratios.items())
    ]
    return Table(
        ("Module", "Median ratio", "Below 1", "Above 1", "Above 10", "Strongest module"),
        rows,
        f"What each module contributes to the best {len(new):,} pairs that are not known",
        "The adjustment corrects for modules whose evidence overlaps."
        if "adjustment" in ratios
        else "",
    )


def _settings(manifest: dict[str, Any]) -> list[Block]:
    timings = [Bar(stage, seconds) for stage, seconds in manifest["timings"].items()]
    return [
        BarChart("Time by stage", timings, Axis("Seconds")),
        Details("The job's settings, with defaults", [settings_table(manifest["settings"])]),
        Details("Library versions", [settings_table(manifest["versions"])]),
    ]


def _summary(
    manifest: dict[str, Any], ranked: pa.Table, card: ModelCard | None, all_pairs: bool
) -> list[Block]:
    """The blocks of the page's first section.

    `ranked` has the ranking's `score` and flags. `between` clears `all_pairs`.
    """
    counts = manifest["counts"]
    notes = [*manifest["notes"], *input_problems(manifest["inputs"])]
    problems: Block = "Nothing stood out in the inputs; the Inputs section has each file's counts."
    if notes:
        problems = Notes(list(dict.fromkeys(notes)), "Worth checking", warning=True)
    if not manifest["modules"]:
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
    if manifest["prior_odds"] is None:
        figures = [
            Figure(counts["ranked"], "pairs ranked", "by a reused model"),
            Figure(counts["proteins"], "proteins"),
        ]
        return [Figures(figures), probability_note(manifest), problems]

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
        "New pairs are not known (the model learned from those), known negatives, or reported "
        f"elsewhere. {probability_note(manifest).replace('`', '')} Another prior would move every "
        "probability and no rank."
        + " A + marks a count that the end of the ranking cuts short."
        * rows[-1][1].endswith("+"),
    )
    if card is None or not len(card.known_scores) or not len(card.random_scores):
        return [Figures(figures), problems, table]

    n_others = counts["proteins"] * (counts["proteins"] - 1) // 2 - counts["known"]
    others = values(ranked["score"])[~values(ranked["known"]) & all_pairs]
    recovery = _Recovery(card, others, max(n_others, 1))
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
    counts = [is_new(ranked)[reached].sum(), (~known & reported).sum(), known.sum()]
    return [f"{probability:.0%} or more", *(f"{n:,}{'+' * bool(cut_short)}" for n in counts)]


def _recovered(recovery: _Recovery) -> Figure:
    """At a power of ten near the number of known pairs, which is a list of a fitting length."""
    depth = min(10 ** int(np.log10(2 * len(recovery.card.known_scores))), recovery.n_others)
    who = "held-out known pairs" if recovery.card.cross_fitted else "training pairs (not held out)"
    return Figure(
        percent(recovery.share(np.array([depth]))[0]),
        f"of {who} recovered",
        f"among the best {depth:,} other pairs; by chance, {percent(depth / recovery.n_others)}",
    )


@dataclass(frozen=True)
class _Recovery:
    """How many known pairs score as well as the best k other pairs.

    `best_others` has the exact scores of the best pairs that are not known, best first. Further
    down, the card's weighted sample stands in for all `n_others` of them.
    """

    card: ModelCard
    best_others: Floats
    n_others: int

    @cached_property
    def _sample(self) -> tuple[Floats, Array]:
        """The sampled scores, best first, and how many pairs score as well as each."""
        order = order_by(~self.card.random_scores.view(np.int32))  # positive floats order as bits
        reach = np.cumsum(self.card.random_weights[order], dtype=np.float64)
        return self.card.random_scores[order], reach * self.n_others / reach[-1]

    def share(self, depth: Array) -> Array:
        """The share of known pairs that score above the `depth`-th best other pair."""
        scores, reach = self._sample
        if len(self.best_others):  # go on from where the exact count ends
            sampled = np.searchsorted(-scores, -self.best_others[-1], "right")
            reach = reach + len(self.best_others) - (reach[sampled - 1] if sampled else 0)
        cutoff = scores[np.minimum(np.searchsorted(reach, depth), len(scores) - 1)]
        exact = depth <= len(self.best_others)
        cutoff[exact] = self.best_others[depth[exact] - 1]
        known = np.sort(self.card.known_scores)
        shares: Array = 1 - np.searchsorted(known, cutoff, "right") / len(known)
        return shares

    def chart(self) -> LineChart:
        depth = np.geomspace(1, self.n_others, 120).astype(np.int64)
        who = "held-out known pairs" if self.card.cross_fitted else "training pairs"
        return LineChart(
            f"Recovery of {who}",
            [
                Line("this run", depth, self.share(depth)),
                Line("chance", depth, depth / self.n_others, reference=True),
            ],
            Axis("Best other pairs taken (log scale)", True, (1, max(self.n_others, 10))),
            Axis("Known pairs that score as well", limits=(0, 1), percent=True),
            "The earlier the line rises, the shorter the list that holds a given share of real "
            "interactions. Known pairs favour well-studied proteins, so expect less for others.",
        )


def _calibration(card: ModelCard) -> LineChart:
    """In bins of half a decade, the mean score against the likelihood ratio observed there."""

    def binned(scores: Floats, weights: Array | None = None) -> Array:
        bins = np.clip(2 * np.log10(np.maximum(scores, 1e-30)) + 20, 0, 59).astype(np.intp)
        return np.bincount(bins, weights, 60)

    random, weights = card.random_scores, card.random_weights
    n_known = binned(card.known_scores)
    enough = np.minimum(n_known, binned(random)) >= LEAST_PAIRS_PER_POINT
    mass = binned(random, weights)[enough]
    claimed = binned(random, weights * random)[enough] / mass
    observed = n_known[enough] / len(card.known_scores) / (mass / weights.sum(dtype=np.float64))
    return LineChart(
        "Calibration",
        [
            Line("this run", claimed, observed, points=True),
            Line("score = observed", claimed, claimed, reference=True),
        ],
        Axis("Score (log scale)", log=True),
        Axis("Observed: how much commoner among known pairs than among others", log=True),
        "A score of 100 claims to be 100 times commoner among interacting pairs. Points below the "
        f"dashed line overstate it. Each has at least {LEAST_PAIRS_PER_POINT} pairs of each kind.",
    )
