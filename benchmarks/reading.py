"""Read a large simulated MITAB file, beside a bare pyarrow scan of it; and a job's inputs.

python benchmarks/reading.py [--megabytes 1000] [--job JOB]
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from measure import measure

N_PROTEINS = 20_000
# Each script prints its own time, so that starting Python and importing do not count.
TIMED = """
import sys, time
{setup}
wall, cpu = time.perf_counter(), time.process_time()
{work}
print(f"{{time.perf_counter() - wall:.2f}} s, {{time.process_time() - cpu:.2f}} CPU-s")
"""
OURS = "import pandas, scipy.sparse.csgraph; from ppidask import job"
SCAN = """
options = csv.ParseOptions(delimiter="\\t", quote_char=False)
for batch in csv.open_csv(sys.argv[1], parse_options=options): pass
"""


def interactor(number: int) -> list[str]:
    others = "|".join(f"uniprotkb:A{i}A{number:05}" for i in range(6))
    synonyms = "|".join(f"uniprotkb:SYN{number}-{i}(gene name synonym)" for i in range(5))
    return [
        f"uniprotkb:P{number:05}",
        f"intact:EBI-{number}|{others}|ensembl:ENSP{number:011}.1",
        f"psi-mi:g{number}_human(display_long)|uniprotkb:G{number}(gene name)|{synonyms}",
        "|".join(f'go:"GO:{number + i:07}"(a simulated term)' for i in range(30)),
    ]


def write_mitab(path: Path, megabytes: int) -> int:
    """MITAB 2.7 with cells about as long as IntAct's. Returns the number of rows."""
    rng, proteins = random.Random(0), [interactor(i) for i in range(N_PROTEINS)]
    human, protein = "taxid:9606(human)|taxid:9606(Homo sapiens)", 'psi-mi:"MI:0326"(protein)'
    n_rows = 0
    with path.open("w") as file:
        file.write("#ID(s) interactor A\t" + "\t".join(f"column {i}" for i in range(2, 43)) + "\n")
        while file.tell() < megabytes * 1e6:
            a, b = rng.choices(proteins, k=2)
            cells = [cell for pair in zip(a[:3], b[:3], strict=True) for cell in pair]
            cells += ['psi-mi:"MI:0018"(two hybrid)', "Simulated (2020)", f"pubmed:{n_rows // 99}"]
            cells += [human, human, 'psi-mi:"MI:0915"(physical association)', "-"]
            cells += [f"intact:EBI-{n_rows}", f"intact-miscore:{rng.random():.2f}", *"-----"]
            cells += [protein, protein, a[3], b[3], *"-" * 11, "false", *"-" * 6]
            file.write("\t".join(cells) + "\n")
            n_rows += 1
    return n_rows


def report(name: str, setup: str, work: str, path: Path) -> None:
    done = measure([sys.executable, "-c", TIMED.format(setup=setup, work=work), path])
    print(f"{name:<22}{done.stdout.strip()}, peak {done.peak_gib:.2f} GiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--job", type=Path, help="also time the reading of this job's inputs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated.mitab")
        print(f"{write_mitab(path, arguments.megabytes):,} rows, {arguments.megabytes:,} MB")
        report("bare pyarrow scan", "from pyarrow import csv", SCAN, path)
        report("read_table", OURS, "job.read_table(sys.argv[1], 'interactions')", path)
        load = "job.load_inputs(job.load_job({'known': sys.argv[1]}))"
        report("load_inputs", OURS, load, path)
    if arguments.job:
        report("job", OURS, "job.load_inputs(job.load_job(sys.argv[1]))", arguments.job)


if __name__ == "__main__":
    main()
