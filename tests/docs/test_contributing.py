"""The contributors' example adds a kind of evidence with one file and one line."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ppidask
from ppidask.evidence import modules
from tests.support.simulated import pairs_of, read, simulated_job, write

REPOSITORY = Path(__file__).parents[2]
SCRIPT = """
import os, pickle, sys
import ppidask
from ppidask.evidence.modules import MODULES
from ppidask.job import load_inputs, load_job
from tests.evidence.test_features import assert_every_feature_agrees

if __name__ == "__main__":
    job = pickle.load(open("job.pickle", "rb"))
    ppidask.run(job, "run", workers=1)
    inputs = load_inputs(load_job(job))
    assert_every_feature_agrees(MODULES["composition"].signals(inputs), inputs)
    print(os.getpid(), *ppidask.convert("sequences.tsv", "composition").columns)
"""


def install_example(folder):
    """Lay the page's file and line over the package, for every process that has `folder`."""
    page = (REPOSITORY / "docs" / "contributing.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.S)[1]
    spy = "    import os; print(os.getpid(), len(sequences), file=open('batches', 'a'))\n"
    example = re.sub(r"def count_residues.*\n", lambda found: found[0] + spy, example)
    line = re.search(r"(?m)^    \w+\.KIND,\n", page)[0]
    listed = Path(modules.__file__).read_text().replace("\n]\n", f"\n{line}]\n")
    folder.mkdir()
    (folder / "composition.py").write_text(example)
    (folder / "modules.py").write_text("from ppidask.evidence import composition\n" + listed)
    (folder / "sitecustomize.py").write_text(
        f"import ppidask.evidence\nppidask.evidence.__path__.insert(0, {str(folder)!r})\n"
    )


def simulated_sequences(go):
    """Each process gives its proteins a stretch of its own few amino acids."""
    go, rng = go[go.aspect == "P"], np.random.default_rng(0)
    stretches = {t: "".join(rng.choice([*"ACDEFGHIKLMNPQRSTVWY"], 8)) for t in go.term.unique()}
    return go.term.map(stretches).groupby(go.protein).sum().reset_index(name="sequence")


@pytest.mark.cluster
def test_the_example_is_read_derived_on_workers_trained_and_explained(tmp_path):
    from tests.evidence.test_features import N

    install_example(tmp_path / "example")
    job = simulated_job(tmp_path / "inputs", N, modules=["composition"])
    sequences = simulated_sequences(read(job["evidence"]["go"]))
    job["evidence"] = {"composition": write(sequences, tmp_path / "sequences.tsv")}
    pd.to_pickle(job, tmp_path / "job.pickle")
    (tmp_path / "script.py").write_text(SCRIPT)
    paths = os.pathsep.join(map(str, (tmp_path / "example", REPOSITORY)))
    env = os.environ | {"PYTHONPATH": paths, "PPIDASK_CACHE": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    client, *columns = done.stdout.split()
    assert columns == ["protein", "sequence"]

    processes, sizes = np.loadtxt(tmp_path / "batches", int, ndmin=2).T
    assert int(client) not in processes
    assert sizes.sum() == sequences.sequence.nunique() + (len(sequences) < N)

    run = ppidask.open_run(tmp_path / "run")  # by a package that lacks the kind
    best, known = run.ranking.compute().nlargest(100, "score"), set(pairs_of(read(job["known"])))
    assert len(known.intersection(pairs_of(best))) > 3 * 100 * len(known) / (N * (N - 1) / 2)
    first = best.iloc[0]
    assert first.lr_composition > 2
    assert "similarity" in run.explain(first.protein_a, first.protein_b).to_text(200)
