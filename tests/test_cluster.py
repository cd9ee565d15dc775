"""Starting and reaching clusters, and the checks before any work."""

import logging
import os
import socket
import subprocess
import sys
import urllib.request

import dask
import psutil
import pytest
from bokeh.client import pull_session
from distributed import Client, Security
from threadpoolctl import threadpool_info

from ppidask import InputError
from ppidask.engine.cluster import connect
from ppidask.engine.preflight import preflight
from ppidask.store.commit import staged
from tests.servers import Cluster, s3_server, wait_until


def listening():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    return {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}


def fetch(url):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()


@pytest.mark.parametrize("workers", [None, 2])
def test_a_local_cluster_listens_only_on_loopback_and_shows_its_dashboard(workers, caplog):
    before = listening()
    with caplog.at_level(logging.INFO, "ppidask"), connect(workers=workers) as client:
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}
        assert client.dashboard_link in caplog.text
        assert b"Dask Diagnostic UI" in fetch(client.dashboard_link)
        with pull_session(url=client.dashboard_link) as page:  # over the websocket, as a browser
            assert page.document.get_model_by_name("task_stream")
        pids = set(client.run(os.getpid).values())
        if workers:
            assert list(client.nthreads().values()) == [1, 1]
            assert len(pids - {os.getpid()}) == 2
        else:
            assert pids == {os.getpid()}
            pools = client.submit(threadpool_info).result()
            assert {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"} <= {1}
    assert listening() == before
    assert not any(map(psutil.pid_exists, pids - {os.getpid()}))


def test_two_clusters_get_two_dashboards(recwarn):
    with connect() as first, connect() as second:
        assert first.dashboard_link != second.dashboard_link
        assert b"Dask Diagnostic UI" in fetch(second.dashboard_link)
    assert not [each for each in recwarn if "Port" in str(each.message)]


def test_a_script_needs_no_main_guard_and_does_not_wait_for_bokeh(tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "from ppidask.engine.cluster import connect\n"
        "with connect(workers=1) as client:\n"
        "    print(client.submit(abs, -3).result(), 'bokeh.models' in sys.modules)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3 False\n", "")


def test_a_given_client_stays_open(client):
    with connect(client):
        pass
    assert client.submit(abs, -1).result() == 1
    with pytest.raises(InputError, match="only one"), connect(client, workers=2):
        pass


def test_a_scheduler_that_is_not_there():
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot reach"), connect(scheduler=address):
            pass


def test_tls_follows_dasks_settings(tmp_path):
    pytest.importorskip("cryptography")
    security = Security.temporary()
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    certificate.write_text(security.tls_ca_file)
    key.write_text(security.tls_client_key)
    options = ("--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key)
    settings = {"ca-file": str(certificate), "client": {"cert": str(certificate), "key": str(key)}}
    with Cluster(tmp_path / "cluster", (*options, "--protocol", "tls")) as cluster:
        cluster.add_worker()
        with pytest.raises(InputError, match="ca-file"), connect(scheduler=cluster.address):
            pass
        with (
            dask.config.set({f"distributed.comm.tls.{k}": v for k, v in settings.items()}),
            connect(scheduler=cluster.address) as client,
            staged(tmp_path / "run") as staging,
        ):
            preflight(client, staging.root)
            assert [address[:6] for address in client.nthreads()] == ["tls://"]


def test_each_unfit_cluster_has_its_own_message(tmp_path):
    def refusal(out=tmp_path / "run"):
        with pytest.raises(InputError) as error, staged(out) as staging:
            preflight(client, staging.root)
        return str(error.value)

    with (
        s3_server() as store,
        Cluster(tmp_path / "cluster") as cluster,
        Client(cluster.address, set_as_default=False) as client,
    ):
        with dask.config.set({"ppidask.worker-timeout": "0.2s"}):
            assert "no workers" in refusal()

        keyless = cluster.add_worker(env={"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""})
        assert "cannot see s3://runs/run (NoCredentialsError" in refusal("s3://runs/run")
        assert "cannot see memory://private" in refusal("memory://private")

        keyless.kill()
        wait_until(lambda: not client.nthreads())
        cluster.add_worker()
        store.refuses = lambda method, path: method == "PUT" and path[-17] == "-"
        assert "cannot write to s3://runs/run" in refusal("s3://runs/run")

        older = tmp_path / "site" / "ppidask-0.0.1.dist-info"
        older.mkdir(parents=True)
        (older / "METADATA").write_text("Metadata-Version: 2.1\nName: ppidask\nVersion: 0.0.1\n")
        cluster.add_worker(env={"PYTHONPATH": str(older.parent)})
        client.wait_for_workers(2)
        assert "ppidask 0.0.1 there" in refusal()
    assert not (tmp_path / "run").exists()
