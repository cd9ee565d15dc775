"""A run's report.html: what it found, how far to trust it, and what went in."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from ppidask.locations import list_files
from ppidask.model.scorer import ModelCard, RatioTable
from ppidask.proteome import Proteome
from ppidask.report.blocks import (
    Block,
    Details,
    Page,
    Panels,
    Section,
    Table,
    input_blocks,
    render_page,
    settings_table,
)
from ppidask.report.charts import Axis, Bar, BarChart
from ppidask.report.explorer import explorer
from ppidask.report.run_summary import calibration, summary
from ppidask.store.snapshot import Tables
from ppidask.store.state import State, load_card, load_state
from ppidask.store.tables import values
from ppidask.text import number, percent

BEST_PAIRS = 10_000
FEW_PAIRS = 5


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
    partners = tables.whole("partners", ["protein", "partner", "score", "known", "reported"])
    ranked = tables.whole("ranking", ["score", "known", "reported"])
    sections = [Section("Summary", summary(manifest, ranked, card, state.between is None))]
    if len(best) or len(partners):
        sections.append(Section("Best pairs", [explorer(best, partners, proteome, state.scorer)]))
    if card is not None:
        sections.append(Section("Evidence", _evidence(card, best)))
    sections.append(Section("Inputs", input_blocks(manifest["inputs"], counts["proteins"])))
    sections.append(Section("Settings", _settings(manifest)))
    kind = "an untrained score" if manifest["prior_odds"] is None else "a trained model"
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
        blocks.append(calibration(card))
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
