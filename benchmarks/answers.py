"""Time the questions that users ask of a finished run, whole process, best of three.

python benchmarks/answers.py out/human TP53 RB1
"""

import argparse
import tempfile
from pathlib import Path

from measure import PPIDASK, measure

import ppidask

N_PAIRS = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "run", "protein", "partner":
        parser.add_argument(name)
    args = parser.parse_args()
    run = ppidask.open_run(args.run)
    names = run.proteins.protein.sample(2 * N_PAIRS, replace=True, random_state=0).tolist()
    with tempfile.TemporaryDirectory() as folder:
        pairs = Path(folder, "pairs.tsv")
        rows = map("{}\t{}\n".format, names[::2], names[1::2])
        pairs.write_text("protein_a\tprotein_b\n" + "".join(rows))
        for title, (verb, *rest) in {
            "query": ["query", args.protein],
            "query past the stored partners": ["query", args.protein, "--top", 500],
            "explain": ["explain", args.protein, args.partner],
            f"score {N_PAIRS:,} random pairs": ["score", pairs],
        }.items():
            tries = [measure([*PPIDASK, verb, args.run, *rest]) for _ in range(3)]
            print(f"{title}: {min(tries, key=lambda one: one.wall_seconds)}")
    size, seconds = run.manifest["files"]["report.html"], run.manifest["timings"]["write report"]
    print(f"report: {size / 1e6:.2f} MB; its stage, which also saves the model, took {seconds} s")


if __name__ == "__main__":
    main()
