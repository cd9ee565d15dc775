"""Mark the classes that a run may store. Opening a run builds these and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")

STORABLE: dict[str, type] = {}


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def storable(name: str) -> Callable[[type[T]], type[T]]:
    """Make a frozen dataclass that `store.objects` writes under `name`.

    The name and the fields are part of the run's format. A field holds a number, a string, None,
    a numeric array, a sparse matrix, another storable, or a tuple or string-keyed dict of these.
    Derive anything else in a `cached_property`.
    """

    def register(cls: type[T]) -> type[T]:
        STORABLE[name] = dataclass(frozen=True, eq=False)(cls)
        return cls

    return register
