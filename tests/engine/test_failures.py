"""Whole runs on real Dask processes and a real S3 server, with things going wrong."""

import io
import multiprocessing
import os
import random
import resource
import secrets
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import dask
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client

import ppidask
from ppidask.errors import InputError, RunError
from ppidask.locations import list_files, read_bytes, write_bytes
from ppidask.simulator import simulate
from ppidask.store.manifest import current
from tests.support.servers import CREDENTIALS, Cluster, s3_server, wait_until

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

SETTINGS = {
    "model.preset": "paper",
    "model.negatives.ratio": 10,
    "cluster.block_size": 150,
    "output.top": 5000,
    "output.partners": 10,
    "output.min_score": 0,
}
OLD = SETTINGS | {"model.seed": 1, "output.top": 20_000}


def tables(out):
    """Every table of the run that a reader sees, once all of its files have proved whole."""
    manifest, root = current(out)
    files = {name: read_bytes(f"{root}/{name}") for name in manifest["files"]}
    assert {name: len(data) for name, data in files.items()} == manifest["files"]
    found = {}
    for table in ("ranking", "partners", "pairs"):
        parts = [pq.read_table(io.BytesIO(files[name])) for name in files if name.startswith(table)]
        whole = pa.concat_tables(parts)
        found[table] = whole.sort_by([(name, "ascending") for name in whole.column_names[:2]])
    return found


def leftovers(out):
    return list_files(out).keys() - current(out)[0]["files"].keys() - {"manifest.json"}


def start(job, out, *options, settings=SETTINGS, **process):
    sets = [f"--set={key}={value}" for key, value in settings.items()]
    return subprocess.Popen(
        [sys.executable, "-m", "ppidask", "run", job, "--out", out, "--overwrite", *sets, *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=os.environ | {"DASK_PPIDASK__CHECKPOINT_AFTER": "0s"},
        **process,
    )


def survivors(process):
    """The live processes of the session that `process` led."""
    found = []
    for each in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(each.pid) == process.pid and each.status() != psutil.STATUS_ZOMBIE:
                found.append(each)
    return found


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("inputs"), 600)


@pytest.fixture(scope="module")
def expected(job, client):
    ppidask.run(job, job.parent / "new", client, settings=SETTINGS)
    return tables(job.parent / "new")


@pytest.fixture(scope="module")
def old(job, client):
    ppidask.run(job, job.parent / "old", client, settings=OLD)
    return job.parent / "old"


@pytest.fixture(scope="module")
def store():
    with s3_server() as store:
        yield store


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, store, expected):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def remote(cluster):
    """A client of the cluster, with its lost workers replaced."""
    with Client(cluster.address, set_as_default=False) as client:
        for _ in range(2 - len(client.nthreads())):
            cluster.add_worker()
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def bucket(store):
    yield f"s3://runs/{secrets.token_hex(4)}"
    store.refuses = lambda method, path: False


@pytest.mark.usefixtures("remote")
def test_a_clusters_run_on_s3_equals_the_local_one(job, expected, cluster, bucket):
    process = start(job, bucket, "--scheduler", cluster.address)
    messages = process.communicate()[1]
    assert process.returncode == 0, messages
    assert tables(bucket) == expected
    assert not leftovers(bucket)
    shown = messages.encode() + b"".join(
        read_bytes(f"{bucket}/{name}") for name in ("manifest.json", "report.html")
    )
    assert not [secret for secret in CREDENTIALS.values() if secret.encode() in shown]


def test_the_default_model_from_inputs_on_s3_equals_the_local_one(
    job, client, remote, bucket, store, tmp_path
):
    for path in job.parent.glob("*.t*"):
        write_bytes(f"{bucket}/inputs/{path.name}", path.read_bytes())
    settings = {
        "output.min_score": 1,
        "output.partners": 599,
        "model.modules": "expression,domains,transitive",
    }
    local = ppidask.run(job, tmp_path, client, settings=settings)
    ppidask.run(f"{bucket}/inputs/job.toml", f"{bucket}/run", remote, settings=settings)
    assert tables(f"{bucket}/run") == tables(tmp_path)

    # A query reads the run in place, and only the row groups that hold its answer.
    files = current(f"{bucket}/run")[0]["files"]
    protein = local.query(top=1)["protein_a"][0]
    for proteins, table in [([protein], "partners/"), ([], "ranking/")]:
        store.requests.clear()
        answer = ppidask.query(f"{bucket}/run", proteins, top=5)
        assert answer.equals(local.query(proteins, top=5))
        fetched = sum(size for _, path, size in store.requests if path.endswith(".parquet"))
        assert 0 < fetched < sum(files[name] for name in files if name.startswith(table)) / 5


@pytest.mark.parametrize(
    "task", ["shuffle-transfer", "p2pshuffle", "score-pairs", "write-partners"]
)
def test_a_killed_worker_changes_nothing(job, expected, cluster, remote, bucket, task):
    (cluster.folder / f"die-at-{task}").touch()
    ppidask.run(job, bucket, remote, settings=SETTINGS)
    assert len(remote.nthreads()) == 1
    assert tables(bucket) == expected
    assert not leftovers(bucket)


def test_a_worker_that_joins_after_all_others_died_finishes_the_run(job, expected, store, bucket):
    with Cluster(job.parent / "late") as cluster, ThreadPoolExecutor() as threads:
        (cluster.folder / "die-at-score-pairs").touch()
        first = cluster.add_worker()
        run = threads.submit(ppidask.run, job, bucket, scheduler=cluster.address, settings=SETTINGS)
        wait_until(lambda: run.done() or first.poll() is not None)
        assert not run.done(), run.result()
        cluster.add_worker()
        run.result()
    assert tables(bucket) == expected


def test_a_task_that_kills_every_worker_gets_advice(job, expected, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with Cluster(tmp_path / "cluster") as cluster:
        (cluster.folder / "die-at-predict-network").touch()
        cluster.add_worker()
        with pytest.raises(RunError, match=r"one predict-network task died.*cluster\.block_size"):
            ppidask.run(job, tmp_path / "run", scheduler=cluster.address, settings=SETTINGS)


def test_the_store_failing_for_a_while_changes_nothing(job, expected, remote, bucket, store):
    refused = []

    def refuses(method, path):
        if not refused and "/pairs/" in path:
            refused.append(time.monotonic())
        return bool(refused) and time.monotonic() < refused[0] + 2

    store.status, store.refuses = "503 ServiceUnavailable", refuses
    ppidask.run(job, bucket, remote, settings=SETTINGS)
    assert refused
    assert tables(bucket) == expected


def test_a_write_that_the_stores_client_gives_up_on_is_retried(
    job, expected, remote, bucket, store
):
    refused = set()

    def refuses_once(method, path):
        is_first = "/partners/" in path and method == "PUT" and "_staging" in path
        return is_first and path not in refused and not refused.add(path)

    store.status, store.refuses = "403 AccessDenied", refuses_once
    ppidask.run(job, bucket, remote, settings=SETTINGS)
    assert len(refused) == 4
    assert tables(bucket) == expected


@pytest.mark.parametrize("lost", ["/pairs/part-0000300", "/ranking/"], ids=["scoring", "writing"])
def test_a_rerun_does_only_what_is_left(job, expected, remote, bucket, store, lost):
    def written():
        puts = {path for method, path, _ in store.requests if method == "PUT"}
        store.requests.clear()
        return {path for path in puts if "_staging" in path and path.endswith((".npz", ".parquet"))}

    store.requests.clear()
    store.status, store.refuses = "403 AccessDenied", lambda _, path: lost in path
    with dask.config.set({"ppidask.checkpoint-after": "0s"}):
        with pytest.raises(RunError, match="Repeat the command"):
            ppidask.run(job, bucket, remote, settings=SETTINGS)
        with pytest.raises(InputError, match="unfinished"):
            ppidask.open_run(bucket)
        wait_until(lambda: not any(remote.processing().values()))
        store.refuses = lambda method, path: False
        before = written()
        run = ppidask.run(job, bucket, remote, settings=SETTINGS)
    repeated = {Path(path).parent.name for path in before & written()}
    assert any("score-pairs" in path for path in before)
    assert not repeated & {"tiles", "partners"}
    assert not run.manifest["timings"].keys() & {"train", "predict network"}
    assert tables(bucket) == expected
    assert not leftovers(bucket)


def test_a_walk_over_whole_rows_resumes_on_fewer_threads(job, client, tmp_path, monkeypatch):
    def rank(out, **where):
        edges, settings = job.parent / "known.tsv", {"output.min_score": 0}
        return tables(ppidask.network(edges, "l3", tmp_path / out, settings=settings, **where).url)

    with dask.config.set({"ppidask.checkpoint-after": "0s"}):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("ppidask.store.commit.Staging.commit", lambda *_: 1 / 0)
            rank("run", client=client)
        assert list(tmp_path.glob("run/_staging/*/_work/tiles/*"))
        assert rank("run", workers=1) == rank("clean", client=client)


def test_changed_inputs_or_settings_reuse_nothing(job, client, old, tmp_path, monkeypatch):
    def crash(job, settings):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("ppidask.store.commit.Staging.commit", lambda *_: 1 / 0)
            ppidask.run(job, tmp_path / "run", client, settings=settings, overwrite=True)

    copy = shutil.copytree(job.parent, tmp_path / "inputs", ignore=lambda *_: ["new", "old"])
    known = (copy / "known.tsv").read_text()
    with dask.config.set({"ppidask.checkpoint-after": "0s"}):
        for settings, rows in [(SETTINGS, known), (OLD, known[: known.index("\n", 5000)])]:
            (copy / "known.tsv").write_text(rows)
            crash(copy / "job.toml", settings)
            (copy / "known.tsv").write_text(known)
            ppidask.run(copy / "job.toml", tmp_path / "run", client, settings=OLD, overwrite=True)
            assert tables(tmp_path / "run") == tables(old)


def test_a_client_killed_at_any_moment_leaves_a_whole_run(
    job, expected, old, client, tmp_path, monkeypatch
):
    monkeypatch.setenv("DASK_PPIDASK__CHECKPOINT_AFTER", "0s")
    forks = multiprocessing.get_context("forkserver")  # so that the imports are paid for once
    forks.set_forkserver_preload(["ppidask.api.run", "dask.dataframe", "numba.np.linalg"])

    def staging(out):
        options = {"settings": SETTINGS, "overwrite": True}
        process = forks.Process(None, ppidask.run, None, (job, shutil.copytree(old, out)), options)
        process.start()
        wait_until(lambda: not process.is_alive() or (out / "_staging").exists())
        return process

    process, started = staging(tmp_path / "timed"), time.monotonic()
    process.join()
    seconds = time.monotonic() - started
    either, moments, n_interrupted = (tables(old), expected), random.Random(0), 0
    for attempt in range(20):
        process = staging(out := tmp_path / str(attempt))
        time.sleep(seconds * (attempt + moments.random()) / 20)
        process.kill()
        process.join()
        n_interrupted += (out / "_staging").exists()
        whole = either[either.index(tables(out))]
        assert list(ppidask.query(out, top=9)["score"]) == whole["ranking"]["score"][:9].to_pylist()
        ppidask.run(job, out, client, settings=SETTINGS, overwrite=True)
        assert tables(out) == expected
        assert not leftovers(out)
    assert n_interrupted


@pytest.mark.parametrize(
    ("stop", "options"),
    [(signal.SIGINT, ()), (signal.SIGINT, ("--workers=2",)), (signal.SIGKILL, ("--workers=2",))],
    ids=["ctrl-c", "ctrl-c with worker processes", "kill with worker processes"],
)
def test_a_stopped_client_leaves_no_process(job, expected, old, client, tmp_path, stop, options):
    out = shutil.copytree(old, tmp_path / "run")
    # A shell ignores Ctrl-C in its background jobs, and they pass that on.
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = start(job, out, *options, settings=SETTINGS | {"cluster.block_size": 60}, **heeding)
    wait_until(lambda: process.poll() is not None or list(out.glob("_staging/*/_work/tiles/*")))
    # Ctrl-C reaches every process of the terminal; a kill, only the one.
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    messages = process.communicate()[1]
    wait_until(lambda: not survivors(process))
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "Traceback" not in messages, messages
        assert not list(out.glob("_staging/*.lock"))
    assert tables(out) == tables(old)
    ppidask.run(job, out, client, settings=SETTINGS, overwrite=True)
    assert tables(out) == expected


@pytest.fixture
def small_disk(tmp_path):
    def mount(*options):
        return subprocess.run(["mount", *options, tmp_path], capture_output=True).returncode

    if sys.platform != "linux" or mount("-t", "tmpfs", "-o", "size=64m", "tmpfs"):
        pytest.skip("needs the right to mount a tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_disk_that_fills_up_loses_nothing(job, expected, old, client, small_disk):
    out = shutil.copytree(old, small_disk / "run")
    process = start(job, out, settings=SETTINGS | {"cluster.block_size": 60})
    wait_until(lambda: process.poll() is not None or list(out.glob("_staging/*/pairs/*")))
    with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(2**20))
    messages = process.communicate()[1]
    assert process.returncode == 1
    assert "A disk is full" in messages and "Traceback" not in messages, messages
    assert tables(out) == tables(old)

    os.truncate(small_disk / "filler", (small_disk / "filler").stat().st_size - 50_000)
    with pytest.raises(InputError, match="tables need at least"):
        ppidask.run(job, small_disk / "other", client, settings=SETTINGS)
    assert not (small_disk / "other").exists()

    (small_disk / "filler").unlink()
    ppidask.run(job, out, client, settings=SETTINGS, overwrite=True)
    assert tables(out) == expected


def test_a_file_size_limit_loses_nothing(job, expected, old, tmp_path):
    out = shutil.copytree(old, tmp_path / "run")
    limit = (100_000, 100_000)
    process = start(job, out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    messages = process.communicate()[1]
    assert "A disk is full" in messages and "Traceback" not in messages, messages
    assert tables(out) == tables(old)
