"""How time, memory, tasks and traffic grow with a simulated proteome, and with workers.

python benchmarks/scaling.py                          20,000, 63,000 and 200,000 proteins
python benchmarks/scaling.py --sizes 5000 10000 --set model.preset=paper

Each run is a whole process with the kernels already compiled. The middle size also runs on one
and on two worker processes. Run it on an idle machine.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from measure import measure


def run_once(job: str, settings: list[str], workers: int | None) -> dict:
    """Run the job, and count what the scheduler sees."""
    from dask.utils import key_split
    from distributed import SchedulerPlugin

    import ppidask
    from ppidask.engine.cluster import connect

    kinds = defaultdict(lambda: {"tasks": 0, "seconds": 0.0, "bytes": 0})

    class Count(SchedulerPlugin):
        def transition(self, key, start, finish, *_, startstops=(), nbytes=0, **__):
            if (start, finish) == ("processing", "memory"):
                kind = kinds[key_split(key)]
                kind["tasks"] += 1
                kind["bytes"] += nbytes or 0
                computing = [step for step in startstops if step["action"] == "compute"]
                kind["seconds"] += sum(step["stop"] - step["start"] for step in computing)

    with connect(workers=workers) as client:
        client.cluster.scheduler.add_plugin(Count())
        out = Path(job).with_name("run")
        run = ppidask.run(job, out, client, settings=settings, overwrite=True)
        sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return {
        "counts": run.manifest["counts"],
        "timings": run.manifest["timings"],
        "block_size": run.manifest["block_size"],
        "disk_bytes": sum(run.manifest["files"].values()),
        "kinds": kinds,
        "sent_bytes": sum(sent.values()),
    }


def estimate_once(job: str, settings: list[str]) -> dict:
    from ppidask.engine.estimate import estimate
    from ppidask.job import load_inputs, load_job

    loaded, started = load_job(job, settings), time.perf_counter()
    inputs = load_inputs(loaded)
    return asdict(estimate(loaded, inputs, time.perf_counter() - started))


def in_child(function, *arguments) -> dict:
    done = measure([sys.executable, __file__, "--child", function.__name__, json.dumps(arguments)])
    return json.loads(done.stdout) | {"wall": done.wall_seconds, "peak": done.peak_bytes}


def show(title: str, header: str, rows: list[str]) -> None:
    rule = " | ".join("---" for _ in header.split("|"))
    print(f"\n{title}\n", *(f"| {row} |" for row in [header, rule, *rows]), sep="\n", flush=True)


def total(run: dict, what: str) -> float:
    return sum(kind[what] for kind in run["kinds"].values())


def show_sizes(runs: dict[int, dict], estimates: dict[int, dict]) -> None:
    show(
        "One threaded worker on every core",
        "Proteins | Pairs | Seconds | ns per pair | Scoring alone | Peak GiB | Disk MB | Tasks",
        [
            f"{size:,} | {(pairs := run['counts']['pairs']):,} | {run['wall']:.1f} "
            f"| {run['wall'] / pairs * 1e9:.1f} "
            f"| {run['timings']['score pairs'] / pairs * 1e9:.1f} | {run['peak'] / 2**30:.2f} "
            f"| {run['disk_bytes'] / 1e6:,.0f} | {total(run, 'tasks'):,}"
            for size, run in runs.items()
        ],
    )
    show(
        "The estimate, over what was measured",
        "Proteins | Time | Memory | Disk",
        [
            f"{size:,} | {expected['seconds'] / runs[size]['wall']:.2f} "
            f"| {expected['memory_bytes'] / runs[size]['peak']:.2f} "
            f"| {expected['disk_bytes'] / runs[size]['disk_bytes']:.2f}"
            for size, expected in estimates.items()
        ],
    )
    size, run = max(runs.items())
    show(
        f"The stages at {size:,} proteins, in blocks of {run['block_size']:,}",
        "Stage | Seconds",
        [f"{name} | {seconds:.1f}" for name, seconds in run["timings"].items()],
    )
    show(
        f"The tasks at {size:,} proteins",
        "Task | Count | Seconds in all | Results, MB",
        [
            f"{name} | {kind['tasks']:,} | {kind['seconds']:.1f} | {kind['bytes'] / 1e6:,.0f}"
            for name, kind in run["kinds"].items()
        ],
    )


def show_workers(size: int, runs: dict[int, dict]) -> None:
    show(
        f"Worker processes of one thread, at {size:,} proteins. "
        "Dask's count of traffic leaves out the model and the neighbour lists",
        "Workers | Seconds | Speed-up | Peak GiB | Tasks | MB between workers",
        [
            f"{workers} | {run['wall']:.1f} | {runs[1]['wall'] / run['wall']:.2f} "
            f"| {run['peak'] / 2**30:.2f} | {total(run, 'tasks'):,} "
            f"| {run['sent_bytes'] / 1e6:,.0f}"
            for workers, run in runs.items()
        ],
    )
    show(
        "Their stages, in seconds",
        "Stage | One worker | Two",
        [
            f"{name} | {seconds:.1f} | {runs[2]['timings'].get(name, 0):.1f}"
            for name, seconds in runs[1]["timings"].items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 63_000, 200_000])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--only", choices=["sizes", "workers"], help="leave out the other half")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        name, arguments = options.child
        print(json.dumps(globals()[name](*json.loads(arguments))))
        return

    from ppidask.simulator import simulate

    sizes, settings = sorted(options.sizes), options.set
    with tempfile.TemporaryDirectory() as folder:

        def job(size: int) -> str:
            return str(simulate(f"{folder}/{size}", size))

        in_child(run_once, job(2500), settings, None)  # compiles the kernels
        if options.only != "workers":
            jobs = {size: job(size) for size in sizes}
            runs = {size: in_child(run_once, jobs[size], settings, None) for size in sizes}
            show_sizes(
                runs, {size: in_child(estimate_once, jobs[size], settings) for size in sizes}
            )
        if options.only != "sizes":
            path = job(middle := sizes[len(sizes) // 2])
            shared = {n: in_child(run_once, path, settings, n) for n in (1, 2)}
            show_workers(middle, shared)


if __name__ == "__main__":
    main()
