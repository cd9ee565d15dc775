"""What a job will cost on this machine, found by rehearsing it.

The run's own code trains the model, scores a few strips of pairs and writes a few rows. The rest
is multiplication. The predicted network is not built: a sample gives its degrees, and a random
block with those degrees stands in for it.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil
from numba.core.event import TimingListener, install_listener

from ppidask.arrays import Array
from ppidask.engine.room import count_pairs, count_ranked, pairs_bytes, parquet_bytes
from ppidask.engine.session import Session
from ppidask.features.neighbours import Neighbours
from ppidask.inputs import Inputs
from ppidask.job import Job
from ppidask.kernels.sparse import from_cells
from ppidask.model import presets
from ppidask.model.scorer import Scorer
from ppidask.model.training import NetworkPlan
from ppidask.pairs import ScoredPairs
from ppidask.store import objects
from ppidask.store.state import State, load_model
from ppidask.store.tables import ROW_GROUP_ROWS, pair_table
from ppidask.topology.transitive import Transitive
from ppidask.tuning import one_blas_thread

T = TypeVar("T")

_N_PATCHES, _PATCH = 6, (512, 4096)
_N_PROTEINS_SAMPLED, _N_PARTNERS_SAMPLED = 1500, 400
_STAND_IN_EDGES = 2_000_000

# What is not rehearsed. benchmarks/scaling.py compares the result with real runs.
_START_SECONDS = 3.0
_SELECT_SECONDS_PER_PAIR = 1.5e-9
_SHUFFLE_SECONDS_PER_EDGE = 2e-7
_STREAM_SECONDS_PER_PAIR = 2e-7
_BASE_BYTES = 150e6
_THREAD_BYTES = 80e6
_HEAPS_AT_ONCE = 6  # of each protein's partners: a wave's four, and the merged ones
_EDGE_BYTES = 80
_RANKED_BYTES = 100
_REPORT_BYTES = 600e3
_PROTEIN_BYTES = 100


@dataclass(frozen=True)
class Estimate:
    """For `run` on this machine's `n_threads`, with the kernels already compiled."""

    seconds: float
    memory_bytes: int
    disk_bytes: int
    n_threads: int


def estimate(job: Job, inputs: Inputs, reading_seconds: float = 0) -> Estimate:
    """This takes about as long as the job's training. Add the time that the inputs took to read."""
    with one_blas_thread():
        return _rehearse(job, inputs, Session(), _START_SECONDS + reading_seconds)


def _rehearse(job: Job, inputs: Inputs, session: Session, serial: float) -> Estimate:
    n, output = inputs.n_proteins, job.output
    all_pairs, n_pairs = n * (n - 1) // 2, count_pairs(inputs)
    blocks = session.choose_blocks(n, job.cluster.block_size)

    reused = load_model(job.model.reuse) if job.model.reuse else None
    draft, beginning = _timed(lambda: presets.begin(inputs, job.model, session.map, reused))
    trained, finishing = _timed(lambda: draft.finish(None))
    held_bytes = psutil.Process().memory_info().rss
    serial += beginning + finishing

    n_ranked = count_ranked(inputs, output)
    sample, per_pair = _score_patches(trained.scorer, n, n_ranked / max(n_pairs, 1))
    parallel = all_pairs * per_pair
    if inputs.between is not None:  # a few pairs are scored one by one, at the price of `at`
        _, seconds = _timed(lambda: trained.scorer.at(*_random_pairs(n)))
        per_listed = seconds / (_N_PROTEINS_SAMPLED * _N_PARTNERS_SAMPLED)
        parallel = min(parallel, n_pairs * per_listed + all_pairs * _SELECT_SECONDS_PER_PAIR)

    n_edges, n_partners = 0.0, output.partners
    if plan := draft.plan:
        parallel += all_pairs * _score_patches(plan.preliminary, n, 0)[1]
        if plan.partners is None:
            degrees = _degrees(plan, n)
            n_edges = degrees.mean() * n / 2
            per_cell, per_listed = _transitive_seconds(degrees, n)
            parallel += n_pairs * per_cell + len(plan.a) * per_listed
        else:
            n_edges, n_partners = n * min(plan.partners, n), max(n_partners, plan.partners)
        parallel += n_edges * _SHUFFLE_SECONDS_PER_EDGE

    state = State(trained.scorer, tuple(inputs.proteome.names), inputs.known, inputs.reported, None)
    state_bytes, saving = _timed(lambda: _stored_bytes(state))
    serial += 3 * saving  # written, then read by the workers and for the summary
    table, describing = _timed(lambda: pair_table(state, state.names, *sample))
    table_bytes, writing = _timed(lambda: parquet_bytes(table, ROW_GROUP_ROWS))
    n_samples = n_ranked / max(len(table), 1)
    parallel += n_samples * (describing + writing)
    disk = _REPORT_BYTES + _PROTEIN_BYTES * n + state_bytes + 16 * n_edges + n_samples * table_bytes
    if output.min_score is not None:
        disk += (streamed := pairs_bytes(n_pairs, output.min_score, state, trained.card))
        parallel += streamed / 10 * _STREAM_SECONDS_PER_PAIR

    n_busy = min(session.n_threads, len(blocks.tiles()))
    heaps = 8 * n * min(n_partners, n) * min(len(blocks), _HEAPS_AT_ONCE)
    memory = held_bytes + _BASE_BYTES + n_busy * _THREAD_BYTES + 2 * state_bytes + heaps
    memory += _EDGE_BYTES * n_edges + _RANKED_BYTES * min(output.top, n_pairs)
    return Estimate(float(serial + parallel / n_busy), int(memory), int(disk), session.n_threads)


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    """Leave out the time in which Numba compiles or loads kernels."""
    started = time.perf_counter()
    with install_listener("numba:compiler_lock", TimingListener()) as compiling:
        result = work()
    return result, time.perf_counter() - started - (compiling.duration if compiling.done else 0)


def _stored_bytes(state: State) -> int:
    with tempfile.TemporaryDirectory() as folder:
        objects.save(state, f"{folder}/state.npz")
        return Path(folder, "state.npz").stat().st_size


def _score_patches(scorer: Scorer, n: int, share_ranked: float) -> tuple[ScoredPairs, float]:
    """Pairs like those that get ranked, and the seconds that a pair takes to score."""
    height, width = (min(size, n // 2) for size in _PATCH)
    scorer.tile(slice(0, 1), slice(0, n))  # features prepare themselves on first use
    patches = [
        (slice(top, top + height), slice(left, left + width))
        for top in range(0, n - height - width + 1, height)
        for left in range(top + height, n - width + 1, width)
    ]
    patches = patches[:: ceil(len(patches) / _N_PATCHES)]
    found, seconds = [], 0.0
    for rows, cols in patches:
        scores, took = _timed(partial(scorer.tile, rows, cols))
        seconds += took
        kept = int(np.clip(share_ranked * scores.size, 4000, 4 * ROW_GROUP_ROWS))
        cells = np.argpartition(-scores.ravel(), min(kept, scores.size) - 1)[:kept]
        a, b = np.divmod(cells.astype(np.int32), width)
        found.append(ScoredPairs(a + rows.start, b + cols.start, scores.take(cells)))
    per_pair = seconds / (len(patches) * height * width) + _SELECT_SECONDS_PER_PAIR
    return ScoredPairs.joined(found).ranked(), per_pair


def _random_pairs(n: int) -> tuple[Array, Array]:
    """Proteins spread over the proteome, each with the same number of random partners."""
    a = np.linspace(0, n - 1, _N_PROTEINS_SAMPLED).astype(np.int32).repeat(_N_PARTNERS_SAMPLED)
    return a, (a + np.random.default_rng(0).integers(1, n, len(a), np.int32)) % n


def _degrees(plan: NetworkPlan, n: int) -> Array:
    is_edge = plan.preliminary.at(*_random_pairs(n)) > plan.cutoff
    degrees: Array = is_edge.reshape(_N_PROTEINS_SAMPLED, -1).mean(axis=1) * (n - 1)
    return degrees


def _transitive_seconds(degrees: Array, n: int) -> tuple[float, float]:
    """For a pair in a tile, and for a listed pair. Paths, and so the cost, follow from degrees."""
    if not degrees.any():
        return 0, 0
    random = np.random.default_rng(0)
    size = int(np.clip(_STAND_IN_EDGES / degrees.mean(), 2, min(n, 4096)))
    own, others = random.choice(degrees, size).astype(int), random.choice(degrees, n)
    ends = random.choice(n, own.sum(), p=others / others.sum())
    weights = np.ones(len(ends), np.float32)
    lists = from_cells(np.arange(size).repeat(own), ends, (size, n), weights)
    transitive = Transitive(Neighbours.whole(lists))
    half = size // 2
    _, tile = _timed(lambda: transitive.tile(slice(0, half), slice(half, size)))
    a, b = random.integers(0, size, (2, 100_000), np.int32)
    _, listed = _timed(lambda: transitive.at(a, b))
    return tile / (half * (size - half)), listed / len(a)
