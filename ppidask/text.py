"""Text and numbers as a reader sees them, on a terminal or a page."""

import math
import re
from numbers import Integral, Real
from typing import Any

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
MISSING = "–"


def escape_controls(text: str) -> str:
    r"""Spell out, as in \x1b, the characters that a terminal would obey or XML cannot hold."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def number(value: Any) -> str:
    """Three significant digits, or every digit before the point. Text passes through."""
    if value is None or value != value:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return f"{value:,.0f}" if 100 <= abs(float(value)) < 1e10 else f"{value:.3g}"
    return str(value)


def percent(share: float | None) -> str:
    """A share of 1, never rounded to none or all."""
    if share is None or math.isnan(share):
        return MISSING
    if 0.999 < share < 1:
        return ">99.9%"
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0 < share < 0.01:
        return f"{share:.2%}"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"
