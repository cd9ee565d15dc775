"""The files in deploy/, each as far as the installed programs allow."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import REPOSITORY
from tests.support.servers import CREDENTIALS

DEPLOY = REPOSITORY / "deploy"


def strict(schema):
    """Kubernetes drops a field that its schema does not name, so count one as a mistake."""
    if isinstance(schema, dict):
        schema = {key: strict(value) for key, value in schema.items()}
        if schema.get("type") == "object" and "properties" in schema:
            schema.setdefault("additionalProperties", False)
    return schema


def test_the_dask_job_fits_the_operators_schema():
    jsonschema = pytest.importorskip("jsonschema")
    if not (operator := importlib.util.find_spec("dask_kubernetes")):
        pytest.skip("needs dask-kubernetes")
    (definition,) = Path(operator.origin).parent.rglob("crds/daskjob.yaml")
    (version,) = yaml.safe_load(definition.read_text())["spec"]["versions"]
    job, _ = yaml.safe_load_all((DEPLOY / "daskjob.yaml").read_text())
    schema = strict(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
    validator = jsonschema.Draft7Validator(schema)
    assert [error.message for error in validator.iter_errors(job["spec"])] == []
    job["spec"]["cluster"]["spec"]["worker"]["replica"] = 1
    assert not validator.is_valid(job["spec"])


@pytest.mark.parametrize(("n_failures", "n_tries", "status"), [(0, 1, 0), (1, 2, 0), (9, 3, 1)])
def test_the_dask_job_ends_after_three_tries(tmp_path, n_failures, n_tries, status):
    job, _ = yaml.safe_load_all((DEPLOY / "daskjob.yaml").read_text())
    pod = job["spec"]["job"]["spec"]
    assert pod["restartPolicy"] == "Never"
    (container,) = pod["containers"]
    stand_ins = {"ppidask": f'echo "$1" >>tries; [ $(wc -l <tries) -gt {n_failures} ]', "sleep": ""}
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(container["command"] + container["args"], cwd=tmp_path, env=env)
    assert (done.returncode, (tmp_path / "tries").read_text()) == (status, "run\n" * n_tries)


def test_compose_publishes_ports_only_on_loopback():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert sorted(ports) == ["127.0.0.1:8333:8333", "127.0.0.1:8787:8787"]


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
def test_compose_accepts_its_file():
    command = ["docker-compose", "-f", DEPLOY / "compose.yaml", "--profile", "client", "config"]
    done = subprocess.run(command, env=os.environ | CREDENTIALS, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_slurm_workers_get_tls_scratch_space_and_the_jobs_limits(tmp_path, monkeypatch):
    pytest.importorskip("dask_jobqueue")
    slurm = importlib.import_module("deploy.slurm")
    monkeypatch.setenv("SLURM_JOB_PARTITION", "long")
    monkeypatch.setattr(slurm.socket, "gethostname", lambda: "127.0.0.1")
    options = slurm.parse(["job.toml", "--out", "run", "--cores", "3", "--scratch", "/fast disk"])
    with slurm.start_cluster(options, "1:30:00", str(tmp_path)) as cluster:
        script = cluster.job_script()
        assert cluster.scheduler.http_server.address == "127.0.0.1"
        assert (tmp_path / "key.pem").stat().st_mode & 0o777 == 0o600
    for part in ("-p long", "-t 1:30:00", "--nthreads 3", '"/fast disk/', " tls://", "--tls-key"):
        assert part in script
    assert '--local-directory "$scratch"' in script
    assert "MEMORY__PAUSE=False" in script
