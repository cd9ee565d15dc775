"""What training is given to compute with, and what it gives back."""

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
    """The `Map` that uses one thread."""
    return [function(item) for item in items]


class PredictNetwork(Protocol):
    """The stage that predicts a network, and returns the transitive score of any pairs in it.

    Its edges are the pairs that `preliminary` scores above `cutoff`: all of them, or each
    protein's best `partners`.
    """

    def __call__(
        self, preliminary: Scorer, cutoff: float, partners: int | None
    ) -> Callable[[Ids, Ids], Floats]: ...


@dataclass(frozen=True)
class Compute:
    """Where training runs. Without `predict_network`, the transitive module is left out."""

    map: Map = in_turn
    predict_network: PredictNetwork | None = None


@dataclass(frozen=True)
class Trained:
    """The result of training.

    `scorer` scores this proteome's pairs. `model` is what was learned, apart from any protein,
    which is all that `model.reuse` loads. `card` and `notes` are for the user.
    """

    scorer: Scorer
    model: Any = None
    card: ModelCard | None = None
    notes: tuple[str, ...] = ()


def nothing_shared(modules: Iterable[str]) -> InputError:
    """The error for a reused model that the job has no evidence for."""
    return InputError(
        "model.reuse: this job has none of the evidence that the model can carry over "
        f"({', '.join(dict.fromkeys(modules))}). Add one of them, or train on `known` instead."
    )
