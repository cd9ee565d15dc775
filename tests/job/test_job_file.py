import json

import pandas as pd
import pytest

from ppidask import InputError
from ppidask.job import load_job

JOB = 'known = "data/k.tsv"\n\n[evidence]\nparalogs = "p.tsv"\n\n[model]\npreset = "paper"\n'


@pytest.fixture
def job(tmp_path):
    (tmp_path / "job").mkdir()
    (path := tmp_path / "job" / "job.toml").write_text(JOB)
    return path


def test_paths_are_relative_to_the_job_and_settings_to_the_current_folder(job, monkeypatch):
    monkeypatch.chdir(here := job.parents[1])
    settings = ["reported=r.tsv", "model.reuse=old", "evidence.paralogs.interactions=['n.tsv']"]
    loaded = load_job(job, [*settings, "known.min_score=0.5", "model.seed=3"])
    assert (loaded.known[0].path, loaded.known[0].min_score) == (f"{here}/job/data/k.tsv", 0.5)
    assert loaded.reported[0].path == f"{here}/r.tsv"
    assert loaded.model.reuse == f"{here}/old"
    assert loaded.evidence.paralogs.map[0].path == f"{here}/job/p.tsv"
    assert loaded.evidence.paralogs.interactions[0].path == f"{here}/n.tsv"
    changed = load_job(loaded, {"model.seed": 4, "evidence.paralogs": []})
    assert (changed.model.seed, changed.model.preset) == (4, "paper")
    assert (changed.known, changed.evidence.paralogs) == (loaded.known, None)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + JOB.replace("\n", "\r\n"),
        JOB.replace("\n", "\r"),
        JOB.replace(" = ", "\xa0=\xa0"),
        JOB.replace("paper", "Paper"),
    ],
)
def test_a_job_file_reads_the_same_however_it_is_saved(job, saved):
    expected = load_job(job)
    job.write_bytes(saved.encode())
    assert load_job(job) == expected


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("evidence.domain=x", "unknown key `evidence.domain`. Did you mean `evidence.domains`"),
        ("seed=1", "Did you mean `model.seed`"),
        ("model.known=x", "Did you mean `known`, above the first"),
        ("known.minscore=1", "Did you mean `known.min_score`"),
        ("evidence.orthologs.fly.map=x", "`evidence.orthologs.fly.interactions` is missing"),
        ("output.top=many", "`output.top`.*integer.*'many'"),
        ("between=['a']", "two files or lists"),
        ("known=[]", "`known` is missing"),
        ("known", "KEY=VALUE"),
    ],
)
def test_a_wrong_key_is_named_with_its_remedy(job, setting, message):
    with pytest.raises(InputError, match=message):
        load_job(job, [setting])


def test_a_description_is_json_without_credentials():
    secret = "https://me:hunter2@example.org/k.tsv?token=hunter2"
    evidence = {"expression": {"path": pd.DataFrame({"protein": ["a"]}), "platform": secret}}
    keys = {"known": secret, "between": [secret, ["a"]], "model": {"reuse": secret}}
    described = json.dumps(load_job({**keys, "evidence": evidence}).describe())
    assert "hunter2" not in described
    assert described.count("https://example.org/k.tsv") == 4
