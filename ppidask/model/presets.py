"""Which modules a job uses, whether it can be trained, and by which preset."""

from __future__ import annotations

from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from ppidask.errors import InputError
from ppidask.evidence.go import has_safe_terms
from ppidask.evidence.modules import MODULES
from ppidask.inputs import Inputs
from ppidask.model import default, paper
from ppidask.model.sampling import evidence_of, negative_pools
from ppidask.model.training import Draft, Map, in_turn
from ppidask.settings import ModelSettings
from ppidask.topology.transitive import TRANSITIVE

LEAST_KNOWN_PAIRS = 10

_PAPER_NEEDS = {
    "expression": ("expression",),
    "orthology": ("orthologs", "paralogs"),
    "combined": ("localization", "domains", "ptm"),
    "disorder": ("disorder",),
    "triangle": ("categories",),
}


def _has(inputs: Inputs, field: str) -> bool:
    value = getattr(inputs, field)
    return value is not None and not (hasattr(value, "__len__") and len(value) == 0)


def _has_unsafe_go(inputs: Inputs) -> bool:
    return inputs.go is not None and not has_safe_terms(inputs.go)


def unused_evidence(inputs: Inputs) -> list[str]:
    """A note on evidence that the job gives and no model may use."""
    note = (
        "evidence.go is not used. Without evidence.ontology, terms for complexes and for protein "
        "binding, which restate known interactions, cannot be told from the others. Add the "
        "ontology, or an `aspect` column that marks the processes."
    )
    return [note] if _has_unsafe_go(inputs) else []


def choose_modules(inputs: Inputs, settings: ModelSettings) -> list[str]:
    """The modules asked for or, by default, all that have inputs, in the preset's order."""
    is_paper = settings.preset == "paper"
    needs = _PAPER_NEEDS if is_paper else {name: m.needs for name, m in MODULES.items()}
    usable = evidence_of(inputs, settings)
    possible = [name for name, of in needs.items() if any(_has(usable, field) for field in of)]
    chosen = [name for name in possible if settings.modules is None or name in settings.modules]
    predicts_network = not is_paper or set(chosen) & set(paper.PRELIMINARY)
    if settings.modules is None:
        if not possible and not settings.reuse:
            raise InputError(
                f"The {settings.preset} preset has no evidence to work with. Add some under "
                "[evidence], or use the default preset, which can learn from `known` alone."
            )
        return chosen + ([TRANSITIVE] if predicts_network and inputs.between is None else [])
    for name in settings.modules:
        if name not in needs and name != TRANSITIVE:
            every = [*needs, TRANSITIVE]
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, every, 1))
            raise InputError(
                f"model.modules: the {settings.preset} preset has no module {name!r}.{hint} "
                f"Its modules are {', '.join(every)}."
            )
        if name not in possible and name != TRANSITIVE:
            keys = " or ".join(f"evidence.{field}" for field in needs[name])
            if any(_has(inputs, field) for field in needs[name]):
                keys = "evidence.ontology" if _has_unsafe_go(inputs) else "random negatives"
            raise InputError(f"model.modules: {name} needs {keys}. Add that, or leave {name} out.")
    if not chosen or (TRANSITIVE in settings.modules and not predicts_network):
        raise InputError(
            "model.modules: name a module of evidence, such as expression. The transitive "
            "module cannot stand alone, since it reads the network that the others predict."
        )
    return chosen + ([TRANSITIVE] if TRANSITIVE in settings.modules else [])


def check_trainable(inputs: Inputs, settings: ModelSettings) -> None:
    """Raise what training would, without training."""
    if settings.reuse:
        return
    if len(inputs.known) < LEAST_KNOWN_PAIRS:
        raise InputError(
            f"Too few known pairs to train on: `known` has {len(inputs.known)} usable, and a model "
            f"needs at least {LEAST_KNOWN_PAIRS} (a good one, some hundreds). Add more, or set "
            "model.reuse to a run trained on another organism."
        )
    choose_modules(inputs, settings)
    negative_pools(inputs, settings)


def begin(
    inputs: Inputs,
    settings: ModelSettings,
    map_: Map = in_turn,
    reused: Any = None,
    predicts: bool = True,
) -> Draft:
    """Start training, or start applying a `reused` model, whose own preset then counts.

    `predicts` says that the caller can predict a network for a reused model that reads one.
    """
    if reused is None:
        check_trainable(inputs, settings)
        start = paper.begin if settings.preset == "paper" else default.begin
        return start(inputs, settings, choose_modules(inputs, settings), map_)
    settings = settings.model_copy(update={"preset": reused.preset})
    reuse = paper.reuse if reused.preset == "paper" else default.reuse
    # The saved model decides whether a network is predicted, with or without `between`.
    modules = choose_modules(replace(inputs, between=None) if predicts else inputs, settings)
    return reuse(reused, inputs, settings, modules, map_)
