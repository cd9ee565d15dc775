"""Rank every protein pair of a proteome by how likely it is to interact, and say why."""

from importlib import import_module
from typing import Any

from ppidask.errors import InputError

__version__ = "0.1.0"

# Verbs load on first use, so that `ppidask --help` waits for no numerical library.
VERBS = {
    "check": "checking",
    "convert": "converting",
    "demo": "simulating",
    "evaluate": "evaluating",
    "explain": "results",
    "filter": "filtering",
    "init": "starting",
    "network": "networks",
    "open_run": "results",
    "query": "results",
    "run": "running",
    "score": "results",
}
__all__ = ["InputError", "__version__", *VERBS]


def __getattr__(name: str) -> Any:
    if name not in VERBS:
        raise AttributeError(f"module 'ppidask' has no attribute {name!r}")
    return getattr(import_module(f"ppidask.api.{VERBS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
