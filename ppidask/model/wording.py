"""A module's findings for one pair, as a reader wants them."""

from collections.abc import Sequence

from ppidask.model.scorer import Finding


def evidence_lines(findings: Sequence[Finding]) -> list[str]:
    """Features often rest on the same facts, so say each once. Say which of them lack data."""
    features: dict[str, list[str]] = {}
    for finding in findings:
        features.setdefault(finding.evidence, []).append(finding.feature.rpartition(": ")[2])
    return [
        f"{text} ({', '.join(names)})"
        if len(features) > 1 and text.startswith("no data") and " in " not in text
        else text
        for text, names in features.items()
    ]
