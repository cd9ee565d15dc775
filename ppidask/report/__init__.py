"""Offline HTML reports. Describe a `Page` with these dataclasses, and `render_page` it.

All text is escaped. Numbers may be given as they are: `number` formats them.
"""

from ppidask.report.charts import Axis, Bar, BarChart, Line, LineChart
from ppidask.report.numbers import number, percent
from ppidask.report.page import (
    Block,
    Figure,
    Figures,
    Folded,
    Notes,
    Page,
    Panels,
    Section,
    Table,
    render_page,
    settings_table,
)

__all__ = [
    "Axis",
    "Bar",
    "BarChart",
    "Block",
    "Figure",
    "Figures",
    "Folded",
    "Line",
    "LineChart",
    "Notes",
    "Page",
    "Panels",
    "Section",
    "Table",
    "number",
    "percent",
    "render_page",
    "settings_table",
]
