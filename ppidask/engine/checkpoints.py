"""Keep finished work in the staged run, for a rerun after a crash.

The first seconds' work is cheaper to repeat than to keep, so a short run writes none of this.
Every file is written whole or not at all: one that exists is finished.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dask
from dask.utils import parse_timedelta

from ppidask.locations import list_files, read_bytes, write_bytes
from ppidask.progress import log
from ppidask.store import objects
from ppidask.store.commit import WORK, Staging

_TILES = f"{WORK}/tiles"


@dataclass(frozen=True)
class Checkpoints:
    """`found` lists what earlier attempts finished. Work is kept from the time `keep_from`."""

    root: str
    found: frozenset[str]
    keep_from: float

    @classmethod
    def of(cls, staging: Staging) -> Checkpoints:
        found = frozenset(list_files(staging.root) if staging.resumed else ())
        if staging.resumed:
            n_tiles = sum(name.startswith(_TILES) for name in found)
            log.info("Going on from an unfinished run, with %d finished tiles", n_tiles)
        delay = parse_timedelta(dask.config.get("ppidask.checkpoint-after", "20s"))
        return cls(staging.root, found, time.time() + delay)

    @property
    def are_due(self) -> bool:
        return time.time() >= self.keep_from

    def has(self, url: str) -> bool:
        return url.removeprefix(f"{self.root}/") in self.found

    def same_as_before(self, name: str, value: int) -> int:
        """The first attempt's value: its tiles fit no other."""
        if self.has(url := f"{self.root}/{WORK}/{name}"):
            return int(read_bytes(url))
        write_bytes(url, str(value).encode())
        return value

    def tile(self, stage: str, i: int, j: int, restore: Callable[[Any], Any]) -> Kept:
        return Kept(f"{self.root}/{_TILES}/{stage}-{i}-{j}.npz", self.keep_from, restore)


@dataclass(frozen=True)
class Kept:
    """One task's result. It is stored as plain tuples, from which `restore` builds it again."""

    url: str
    keep_from: float
    restore: Callable[[Any], Any]

    def load_or(self, compute: Callable[[], Any]) -> Any:
        """Also spares the work that a lost worker had finished."""
        try:
            return self.restore(objects.load(self.url))
        except FileNotFoundError:
            result = compute()
        if time.time() >= self.keep_from:
            objects.save(result, self.url)
        return result
