"""The summary of `filter`: as text, and with charts as a page."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ppidask.evaluation.metrics import share
from ppidask.inputs import Inputs
from ppidask.job import Job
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
    render_page,
    settings_table,
)
from ppidask.report.charts import Axis, Bar, BarChart, Line, LineChart
from ppidask.screens.gold import N_FOLDS, Gold
from ppidask.screens.hits import ScoredHits
from ppidask.screens.result import tested_scores
from ppidask.text import escape_controls, number, percent, text_table

TITLE = "Filtered screens"

Summary = Mapping[str, Any]


def _auc(value: float) -> str:
    return f"{value:.3f}" if value == value else number(value)


def _rates(row: Summary) -> list[str]:
    return [percent(row["sensitivity"]), percent(row["specificity"])]


def _accepted(a: Summary) -> str:
    false = a["expected_false"]
    return (
        f"Of the accepted, {a['known']:,} are known and {a['new']:,} new; {a['apart']:,} of the "
        f"new share no compartment. They come from {a['baits']:,} of {a['all_baits']:,} baits."
    ) + (f" Expect about {false:,.0f} to be false." if false == false else "")


def _sentences(s: Summary) -> list[str]:
    sentences = [
        f"{s['rows']:,} rows give {s['distinct']:,} distinct pairs. {s['pairs']:,} are scored, and "
        f"{s['accepted']:,} accepted. Marked and not scored: {s['self_pairs']:,} self-pairs, and "
        f"{s['unmatched']:,} with an unknown protein.",
        *([_accepted(s["of_accepted"])] if s["accepted"] else []),
        f"Gold standard: {s['positives']:,} positives (in `known`) and {s['negatives']:,} "
        "negatives (no shared compartment in evidence.localization).",
        *s["notes"],
    ]
    if s["positives"] and s["negatives"]:
        how = f"{N_FOLDS}-fold cross-validation" if s["cross_validated"] else "On the gold standard"
        sensitivity, specificity = _rates(s)
        sentences.append(
            f"{how}: AUC {_auc(s['auc'])}, and specificity {percent(s['specificity_at_90'])} at "
            f"90% sensitivity. At the cut-off, sensitivity is {sensitivity} and specificity "
            f"{specificity}. That describes the gold pairs alone, not the new ones."
        )
    return sentences


def _groups(what: str, groups: Mapping[str, Summary]) -> Table:
    rows = [
        [
            *(name, g["pairs"], g["accepted"], percent(float(share(g["accepted"], g["pairs"])))),
            *(g["positives"], g["negatives"], _auc(g["auc"])),
        ]
        for name, g in groups.items()
    ]
    columns = (what, "Pairs", "Accepted", "Share", "Positives", "Negatives", "AUC")
    return Table(columns, rows, f"By {what.lower()}")


def _tables(s: Summary) -> list[Table]:
    tables = [
        _groups("Screen", s["screens"]),
        _groups("Confidence class", s["classes"]),
        Table(
            ("Error rate", "Pairs", "Sensitivity", "Specificity"),
            [[f"{r['rate']:g}", r["pairs"], *_rates(r)] for r in s.get("error_rates", ())],
            "By false discovery rate",
        ),
        Table(
            ("Features", "Ratio", "Pairs", "Sensitivity", "Specificity"),
            [
                [r["features"], r["ratio"], r["pairs"], *_rates(r)]
                for r in s.get("combinations", ())
            ],
            "By feature combination, accepting it and those above",
        ),
        Table(
            ("Features", "Pairs", "r", "t", "p"),
            [list(row.values()) for row in s.get("independence", ())],
            "Independence of the features, on random pairs",
        ),
        Table(("Score", "Pairs"), list(s["decades"].items()), "By score"),
    ]
    return [table for table in tables if table.rows and s["pairs"]]


def as_text(summary: Summary) -> str:
    """The summary that `filter` logs."""
    tables = [
        f"\n{table.title}\n{text_table(table.columns, table.rows)}" for table in _tables(summary)
    ]
    return escape_controls("\n".join([*_sentences(summary), *tables]))


def _charts(gold: Gold, scored: ScoredHits) -> list[Block]:
    curve = Line("score", *gold.score_counts(tested_scores(scored)).roc())
    chance = Line("chance", (0, 1), (0, 1), reference=True)
    across, up = (
        Axis(label, limits=(0, 1), percent=True) for label in ("1 − specificity", "Sensitivity")
    )
    alone = {name: gold.score_counts(values).auroc() for name, values in scored.features.items()}
    bars = [Bar(name, alone[name]) for name in sorted(alone, key=lambda k: -abs(alone[k] - 0.5))]
    caption = "0.5 is chance. Under 0.5, low values mark the true pairs."
    return [
        LineChart("ROC curve", [curve, chance], across, up),
        BarChart("Each feature alone", bars, Axis("AUC", limits=(0, 1)), caption),
    ]


def as_html(summary: Summary, gold: Gold, scored: ScoredHits, inputs: Inputs, job: Job) -> str:
    """The page that `filter` writes."""
    figures = [
        Figure(summary["pairs"], "pairs scored"),
        Figure(summary["accepted"], "accepted"),
        Figure(summary["of_accepted"]["new"], "of them new"),
        Figure(_auc(summary["auc"]), "AUC", "on the gold standard"),
        Figure(percent(summary["specificity_at_90"]), "specificity", "at 90% sensitivity"),
    ]
    sections = [
        Section("Summary", [Figures(figures), Notes(_sentences(summary))]),
        Section("Accepted pairs", _tables(summary)),
    ]
    if all(gold.sizes):
        sections.append(Section("Accuracy", [Panels(_charts(gold, scored))]))
    readings = input_blocks([asdict(reading) for reading in inputs.readings], inputs.n_proteins)
    described = job.describe()
    settings = settings_table({key: described[key] for key in ("filter", "model")})
    sections.append(Section("Inputs", [*readings, Details("Settings", [settings])]))
    return render_page(Page(TITLE, ", ".join(summary["screens"]), sections))
