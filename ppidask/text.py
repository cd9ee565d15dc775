"""Users' text, made safe to show."""

import re

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def escape_controls(text: str) -> str:
    r"""Spell out, as in \x1b, the characters that a terminal would obey or XML cannot hold."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
