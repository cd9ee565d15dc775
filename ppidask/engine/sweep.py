"""Run a function over the scores of every tile, on the workers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dask.delayed import Delayed

from ppidask.engine.checkpoints import Kept
from ppidask.engine.session import tasks
from ppidask.engine.tiles import Blocks, Scope, strips
from ppidask.features.neighbours import NeighbourBlock, Neighbours
from ppidask.model.scorer import Scorer


@dataclass(frozen=True)
class Sweep:
    """A `Scorer`, a `Scope` and each block's `NeighbourBlock` (or none), all on the workers."""

    blocks: Blocks
    scorer: Delayed
    scope: Delayed | None = None
    neighbours: Sequence[Delayed] = ()

    def around(self, i: int, j: int) -> list[Delayed]:
        """The only neighbour lists that tile (i, j) needs."""
        return [self.neighbours[block] for block in sorted({i, j}) if self.neighbours]

    def tasks(
        self,
        name: str,
        reduce: Callable[..., Any],
        arguments: Callable[[int, int], Sequence[Any]] = lambda i, j: (),
        tiles: Sequence[tuple[int, int]] | None = None,
        keep: Callable[[int, int], Kept] | None = None,
    ) -> list[Delayed]:
        """For each tile, `reduce(its strips, its rows, its columns, *arguments(i, j))`."""
        scorer, scope, blocks = self.scorer, self.scope, self.blocks
        calls = [
            (
                keep(i, j) if keep else None,
                reduce,
                scorer,
                scope,
                self.around(i, j),
                blocks.span(i),
                blocks.span(j),
                *arguments(i, j),
            )
            for i, j in (blocks.tiles() if tiles is None else tiles)
        ]
        return tasks(name, _reduce_tile, calls)


def _reduce_tile(
    kept: Kept | None,
    reduce: Callable[..., Any],
    scorer: Scorer,
    scope: Scope | None,
    neighbours: list[NeighbourBlock],
    rows: slice,
    cols: slice,
    *arguments: Any,
) -> Any:
    scorer = scorer.over(Neighbours(tuple(neighbours)))
    work = partial(reduce, strips(scorer, scope or Scope(), rows, cols), rows, cols, *arguments)
    return kept.load_or(work) if kept else work()
