"""Judge both presets on held-out pairs and outside screens, and a human model on yeast.

python benchmarks/accuracy.py ../shared [--seed 0]

The folder holds data/human, data/yeast and yardsticks/holdout.py, a judge that shares no code with
ppidask. Each line of the output is the judge's own JSON.
"""

import argparse
import json
import sys
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from measure import PPIDASK, measure

import ppidask
from ppidask.inputs import Pairs
from ppidask.job import load_job
from ppidask.readers import load_inputs

SCREENS = ("bioplex", "opencell", "huri")
DEPTHS = (1_000, 10_000, 50_000)


def holdout(shared: Path, scratch: Path, seed: int) -> None:
    judge, data = (sys.executable, shared / "yardsticks/holdout.py"), shared / "data"
    screens = [data / f"human/interactions/{name}.tsv.gz" for name in SCREENS]
    no_transitive = ["model.modules=expression,orthology,combined"]
    for title, job, network, settings, outside in [
        ("human paper", "human/paper.toml", "hprd", [], screens),
        ("human paper without transitive", "human/paper.toml", "hprd", no_transitive, screens),
        ("human default", "human/job.toml", "hprd", [], screens),
        ("yeast paper", "yeast/job.toml", "dip_24k", ["model.preset=paper"], []),
        ("yeast default", "yeast/job.toml", "dip_24k", [], []),
    ]:
        split, out = scratch / network, scratch / title.replace(" ", "-")
        edges = (data / job).parent / f"interactions/{network}.tsv.gz"
        measure([*judge, "split", edges, split, "--seed", seed])
        changes = [word for s in [f"known={split}/train.tsv", *settings] for word in ("--set", s)]
        measure([*PPIDASK, "run", data / job, "--out", out, *changes])
        n = ppidask.open_run(out).manifest["counts"]["proteins"]
        calibration = ["--proteins", n]
        judged = measure([*judge, "measure", split, out / "ranking", *outside, *calibration])
        print(title, judged.stdout.strip(), flush=True)


def transfer(shared: Path, scratch: Path) -> None:
    """No yeast interaction reaches the human model: it is trained without its yeast orthologs."""
    human, yeast = (shared / f"data/{name}/job.toml" for name in ("human", "yeast"))
    organisms = tomllib.loads(human.read_text())["evidence"]["orthologs"]
    others = {
        name: {key: human.parent / path for key, path in files.items()}
        for name, files in organisms.items()
        if name != "yeast"
    }
    model = ppidask.run(human, scratch / "human", settings={"evidence.orthologs": others})
    run = ppidask.run(yeast, scratch / "reused", settings={"known": [], "model.reuse": model.url})
    inputs = load_inputs(load_job(yeast))
    ranking = pd.read_parquet(f"{run.url}/ranking").sort_values("rank")
    ends = (inputs.proteome.resolve(ranking[end].tolist()) for end in ("protein_a", "protein_b"))
    found = inputs.known.holds(*ends)

    homologs = inputs.orthologs["human"]
    support = (homologs.map @ homologs.network @ homologs.map.T).tocoo()
    interologs = Pairs.of(support.row, support.col, support.data)
    order = np.lexsort((np.random.default_rng(0).random(len(interologs)), -interologs.score))
    plain = inputs.known.holds(interologs.a[order], interologs.b[order])
    depths = [*DEPTHS, len(plain)]
    for title, hit in [("human model on yeast", found), ("plain interologs", plain)]:
        print(title, json.dumps({depth: int(hit[:depth].sum()) for depth in depths}))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        holdout(args.shared.resolve(), Path(scratch), args.seed)
        transfer(args.shared.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
