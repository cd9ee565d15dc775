"""Training's two steps. Between them the engine builds the predicted network, if one is wanted."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ppidask.arrays import Floats, Ids
from ppidask.errors import InputError
from ppidask.model.scorer import ModelCard, Scorer

T = TypeVar("T")
U = TypeVar("U")


class Map(Protocol):
    """Like `map`, but eager, and free to use threads."""

    def __call__(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]: ...


def in_turn(function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    return [function(item) for item in items]


@dataclass(frozen=True)
class NetworkPlan:
    """The pairs with a `preliminary` score above `cutoff`: all, or each protein's best `partners`.

    Training wants the transitive score of the pairs `a`, `b`.
    """

    preliminary: Scorer
    cutoff: float
    partners: int | None
    a: Ids
    b: Ids


@dataclass(frozen=True)
class Trained:
    """`model` is what was learned, apart from any protein: all that `model.reuse` loads."""

    scorer: Scorer
    model: Any = None
    card: ModelCard | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Draft:
    """`finish` takes the transitive scores of the plan's pairs, or None if there is no plan."""

    plan: NetworkPlan | None
    finish: Callable[[Floats | None], Trained]


def nothing_shared(modules: Iterable[str]) -> InputError:
    return InputError(
        "model.reuse: this job has none of the evidence that the model can carry over "
        f"({', '.join(dict.fromkeys(modules))}). Add one of them, or train on `known` instead."
    )
