"""The evaluation's report, drawn from its metrics alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ppidask.evaluation import paper_sections
from ppidask.evaluation.drawing import bars, curve_chart, interval, rows_table
from ppidask.evaluation.measures import CLASSES, Results
from ppidask.report import (
    Axis,
    Block,
    Figure,
    Figures,
    Folded,
    Line,
    LineChart,
    Notes,
    Page,
    Panels,
    Section,
    Table,
    number,
    percent,
    render_page,
    settings_table,
)

_ENOUGH_TO_JUDGE = 50
_PRECISION = Axis("Precision", percent=True)


def render(metrics: Results, manifest: Mapping[str, Any]) -> str:
    sections = [Section("Summary", list(_summary(metrics)))]
    if models := metrics.get("models"):
        sections += [_ranking(models), _classes(models), _calibration(models)]
    sections += [_validation(name, each) for name, each in metrics.get("validation", {}).items()]
    sections += paper_sections.sections(metrics)
    columns = {"key": "Input", "location": "File", "rows_read": "Rows", "rows_used": "Used"}
    inputs = rows_table(manifest["inputs"], columns | {"rows_unmatched": "Unmatched"})
    settings = Folded("Settings", [settings_table(manifest["settings"])])
    sections.append(Section("Inputs", [inputs, settings]))
    subtitle = f"{metrics['proteins']:,} proteins and {metrics['known']:,} known pairs"
    return render_page(Page(f"Evaluation: {metrics['model']}", subtitle, sections))


def _depths(results: Results) -> list[int]:
    return [int(key.split("_")[-1]) for key in results if key.startswith("hits_at_")]


def _summary(metrics: Results) -> Iterator[Block]:
    if models := metrics.get("models"):
        ours = models[metrics["model"]]
        yield Figures(
            [Figure(each["auprc"]["mean"], name, "AUPRC") for name, each in models.items()]
        )
        yield (
            f"Each of {metrics['folds']} folds hides about {number(ours['positives']['mean'])} "
            "known pairs, fits everything again without them, and ranks them among "
            f"{number(ours['negatives']['mean'])} other pairs. True pairs that nobody has found "
            "yet count as mistakes, so real precision is higher."
        )
        titles = {"auprc": "AUPRC"} | {f"precision_at_{d}": f"P@{d:,}" for d in _depths(ours)}
        titles |= {"roc50": "ROC50", "roc100": "ROC100", "auroc": "AUROC"}
        rows = [
            [t, *(interval(each[key]) for each in models.values())] for key, t in titles.items()
        ]
        gaps = (interval(each["auprc_minus_model"]) for each in list(models.values())[1:])
        yield Table(
            ["Measure", *models],
            [*rows, [f"AUPRC minus {metrics['model']}", None, *gaps]],
            caption="Means over folds, with 95% intervals. ROC50 and ROC100 weigh the other pairs "
            "as 100 for each hidden one. AUROC rewards degree alone: judge by AUPRC and precision.",
        )
    yield Notes(metrics["notes"], warning=True)


def _curves(models: Mapping[str, Results]) -> list[Block]:
    return [
        curve_chart(
            "Precision and recall (P-ROC)",
            models,
            "recall",
            "precision",
            Axis("Recall", log=True, percent=True),
            _PRECISION,
        ),
        curve_chart(
            "Precision at k",
            models,
            "depth",
            "precision_at_depth",
            Axis("Best pairs taken", log=True),
            _PRECISION,
        ),
        curve_chart(
            "ROC",
            models,
            "false_positive_rate",
            "true_positive_rate",
            Axis("False positive rate", log=True),
            Axis("True positive rate", percent=True),
        ),
    ]


def _ranking(models: Mapping[str, Results]) -> Section:
    compared = [bars(title, models, title.lower()) for title in ("AUPRC", "ROC50", "AUROC")]
    return Section("Against all pairs", [Panels([*_curves(models), *compared])])


def _classes(models: Mapping[str, Results]) -> Section:
    charts = []
    for name, n_seen in CLASSES.items():
        within = {model: each["classes"][name] for model, each in models.items()}
        size = next(iter(within.values()))["positives"]["mean"]
        title = f"{name}: {('neither protein', 'one protein', 'both proteins')[n_seen]} seen"
        caption = f"AUPRC within the class. Hidden pairs per fold: {number(size)}."
        charts.append(bars(title, within, "auprc", caption))
    text = "A protein is seen if it has a training pair. The network says nothing of one without."
    return Section("Proteins seen in training", [text, Panels(charts)])


def _calibration(models: Mapping[str, Results]) -> Section:
    lines, details = [], []
    for name, each in models.items():
        if "calibration" not in each:
            continue
        bands = each["calibration"]
        judged = [b for b in bands if max(b["claimed"], b["found"]) >= _ENOUGH_TO_JUDGE]
        claimed, found = ([b[key] / b["pairs"] for b in judged] for key in ("claimed", "found"))
        lines.append(Line(name, claimed, found, points=True))
        columns = {"from_score": "Score from", "pairs": "Pairs", "claimed": "Claimed"}
        columns |= {"found": "Found", "overconfidence": "Overconfidence"}
        rates = {"odds_above": "Posterior odds above", "pairs_per_fold": "Pairs per fold"}
        rates |= {"true_positive_rate": "TPR", "false_positive_rate": "FPR"}
        tables = [rows_table(bands, columns), rows_table(each["thresholds"], rates)]
        details.append(Folded(f"{name}: by decade and by threshold", tables))
    ends = np.concatenate([line.x for line in lines])
    chart = LineChart(
        "Claimed and found",
        [*lines, Line("calibrated", np.sort(ends), np.sort(ends), reference=True)],
        Axis("Share of pairs claimed", log=True),
        Axis("Share found", log=True),
        f"A point for each decade of score with {_ENOUGH_TO_JUDGE} or more pairs claimed or found.",
    )
    text = (
        "Read as a likelihood ratio, a score says how many hidden pairs there should be among the "
        "pairs that have it. A model below the line promises more than it finds."
    )
    return Section("Calibration", [text, Panels([chart]), *details])


def _validation(name: str, models: Mapping[str, Results]) -> Section:
    first = next(iter(models.values()))
    depths: Sequence[int] = _depths(first)
    rows = [["AUPRC", *(each["auprc"] for each in models.values())]]
    rows += [[f"Hits in {d:,}", *(m[f"hits_at_{d}"] for m in models.values())] for d in depths]
    rows.append(
        ["Recall per protein", *(percent(m["recall_per_protein"]) for m in models.values())]
    )
    recalls = {model: each["curves"]["recall_by_partners"] for model, each in models.items()}
    per_protein = LineChart(
        "Recall per protein",
        [Line(model, np.arange(len(y)) + 1, y) for model, y in recalls.items()],
        Axis("Best partners taken"),
        Axis("Mean share of its partners found", percent=True),
    )
    text = (
        f"{number(first['positives'])} pairs of {number(first['proteins'])} proteins that are not "
        "known, sought by models that were trained on all known pairs."
    )
    table, charts = Table(["Measure", *models], rows), Panels([*_curves(models), per_protein])
    return Section(f"Validation: {name}", [text, table, charts])
