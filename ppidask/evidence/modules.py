"""The default model's modules. A new kind of evidence is one file and one line here."""

from collections.abc import Callable
from typing import NamedTuple

from ppidask.evidence import (
    disorder,
    domains,
    expression,
    go,
    homologs,
    localization,
    network,
    own,
    partners,
    ptm,
)
from ppidask.evidence.signals import Signal
from ppidask.inputs import Inputs


class Module(NamedTuple):
    """A module runs if the job has any of `needs`, which are fields of `Inputs`."""

    needs: tuple[str, ...]
    signals: Callable[[Inputs], list[Signal]]


MODULES = {
    "expression": Module(("expression",), expression.signals),
    "orthology": Module(("orthologs",), homologs.ortholog_signals),
    "paralogs": Module(("paralogs",), homologs.paralog_signals),
    "domains": Module(("domains",), domains.signals),
    "localization": Module(("localization",), localization.signals),
    "ptm": Module(("ptm",), ptm.signals),
    "disorder": Module(("disorder",), disorder.signals),
    "go": Module(("go",), go.signals),
    "network": Module(("known",), network.signals),
    "partners": Module(("domains", "go"), partners.signals),
    "triangle": Module(("categories",), own.triangle_signals),
    "pairs": Module(("pairs",), own.pair_signals),
}
