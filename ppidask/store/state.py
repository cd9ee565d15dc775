"""What a run keeps besides its tables, so that it can score and explain any pair."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ppidask.arrays import Ids
from ppidask.errors import InputError
from ppidask.features.neighbours import Neighbours
from ppidask.model.scorer import ModelCard, Scorer
from ppidask.pairs import Pairs
from ppidask.storable import storable
from ppidask.store import objects
from ppidask.store.files import verify
from ppidask.store.manifest import current
from ppidask.urls import redact

STATE = "state/scorer.npz"
MODEL = "model/model.npz"
CARD = "model/card.npz"


@storable("state")
class State:
    """The scorer is stored without its `n_blocks` neighbour blocks: workers write those."""

    scorer: Scorer
    names: tuple[str, ...]
    known: Pairs
    reported: Pairs
    between: tuple[Ids, Ids] | None
    n_blocks: int = 0


def neighbours_file(block: int) -> str:
    return f"state/neighbours/part-{block:05d}.npz"


def load_state(root: str) -> State:
    state: State = objects.load(f"{root}/{STATE}")
    blocks = tuple(objects.load(f"{root}/{neighbours_file(i)}") for i in range(state.n_blocks))
    return replace(state, scorer=state.scorer.over(Neighbours(blocks)))


def load_card(root: str) -> ModelCard | None:
    """None for a run that trained nothing."""
    try:
        card: ModelCard = objects.load(f"{root}/{CARD}")
    except FileNotFoundError:
        return None
    return card


def load_model(run: str) -> Any:
    manifest, root = current(run)
    if MODEL not in manifest["files"]:
        raise InputError(
            f"model.reuse: {redact(run)} holds an untrained score, not a model. "
            "Name a folder that `ppidask run` wrote."
        )
    verify(url := f"{root}/{MODEL}", manifest["files"][MODEL], manifest.get("tails", {}).get(MODEL))
    return objects.load(url)
