"""Fill Numba's cache by running both presets on a small simulated proteome."""

import tempfile

import ppidask
from ppidask.simulator import simulate

with tempfile.TemporaryDirectory() as folder:
    job = simulate(folder, 1500)
    for preset in ("default", "paper"):
        settings = {"model.preset": preset, "output.min_score": 10, "cluster.block_size": 500}
        ppidask.run(job, f"{folder}/{preset}", settings=settings)
