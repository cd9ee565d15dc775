"""Tables and charts of the shapes in which `metrics.json` holds its results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ppidask.evaluation.measures import Results
from ppidask.report import Axis, Bar, BarChart, Line, LineChart, Table, number


def interval(spread: Results) -> str:
    margin = "" if spread["high"] is None else f" ± {spread['high'] - spread['mean']:.2g}"
    return number(spread["mean"]) + margin


def rows_table(
    rows: Sequence[Results], titles: Mapping[str, str], title: str = "", caption: str = ""
) -> Table:
    return Table([*titles.values()], [[row[key] for key in titles] for row in rows], title, caption)


def bars(title: str, models: Mapping[str, Results], key: str, caption: str = "") -> BarChart:
    """One measure's mean and interval over folds. None of them can be negative."""
    drawn = []
    for name, each in models.items():
        low = each[key]["low"]
        drawn.append(Bar(name, each[key]["mean"], low and max(low, 0), each[key]["high"]))
    return BarChart(title, drawn, caption=caption)


def curve_chart(
    title: str, models: Mapping[str, Results], x: str, y: str, across: Axis, up: Axis
) -> LineChart:
    lines = [Line(name, each["curves"][x], each["curves"][y]) for name, each in models.items()]
    return LineChart(title, lines, across, up)
