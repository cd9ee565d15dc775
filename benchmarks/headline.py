"""The whole human job against the NumPy/SciPy baseline, side by side, whole process.

python benchmarks/headline.py ../shared

The folder holds data/human and yardsticks/pips_numpy.py. Run it on an idle machine.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import PPIDASK, measure

import ppidask

REPEATS = 3


def matrix_product_seconds(n_proteins: int, n_samples: int) -> float:
    """The floor: one correlation for every pair, on all cores, with the result thrown away."""
    vectors = np.random.default_rng(0).standard_normal((n_proteins, n_samples), np.float32)
    out = np.empty(512 * n_proteins, np.float32)

    def once() -> float:
        started = time.perf_counter()
        for top in range(0, n_proteins, 512):
            rows, cols = vectors[top : top + 512], vectors[top:]
            np.matmul(rows, cols.T, out=out[: len(rows) * len(cols)].reshape(len(rows), -1))
        return time.perf_counter() - started

    return min(once() for _ in range(REPEATS))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("shared", type=Path)
    shared = parser.parse_args().shared
    human = shared / "data/human"
    with tempfile.TemporaryDirectory() as scratch:
        script = [sys.executable, shared / "yardsticks/pips_numpy.py", shared / "data"]
        baseline = measure([*script, human / "interactions/hprd.tsv.gz", f"{scratch}/base.parquet"])
        print(f"baseline: {baseline}; {baseline.stdout.strip()}")
        for job, n_samples in [("paper.toml", 84), ("job.toml", 288)]:
            out, cache = f"{scratch}/{job}", {"NUMBA_CACHE_DIR": f"{scratch}/cache-{job}"}
            command = [*PPIDASK, "run", human / job, "--out", out, "--overwrite"]
            first, *runs = (measure(command, env=cache) for _ in range(1 + REPEATS))
            median = sorted(runs, key=lambda run: run.wall_seconds)[REPEATS // 2]
            manifest, seconds = ppidask.open_run(out).manifest, median.wall_seconds
            floor = matrix_product_seconds(manifest["counts"]["proteins"], n_samples)
            print(
                f"{job}: {median}; {baseline.wall_seconds / seconds:.1f} times as fast; "
                f"{seconds / floor:.0f} times the matrix product ({floor:.2f} s); "
                f"{manifest['counts']['network_edges']:,} network edges; "
                f"compiling adds {first.wall_seconds - seconds:.1f} s\n  {manifest['timings']}"
            )


if __name__ == "__main__":
    main()
