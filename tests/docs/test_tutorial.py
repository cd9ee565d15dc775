"""Run the tutorial as a reader would."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY

pytestmark = pytest.mark.slow

TUTORIAL = REPOSITORY / "docs" / "tutorial.md"


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_every_command_and_recipe_works(tmp_path, monkeypatch):
    blocks = re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)
    commands, recipes = (
        "".join(code for k, code in blocks if k == kind) for kind in ("sh", "python")
    )
    script = f'ppidask() {{ "$PYTHON" -m ppidask "$@"; }}\n{commands}'
    monkeypatch.chdir(tmp_path)
    environment = os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    assert Path("pairs.fasta").read_text().count(">") == 20
    assert len(json.loads(Path("jobs.json").read_text())) == 20
    assert len(Path("shortlist.csv").read_text().splitlines()) > 10

    made = {}
    exec(recipes, made)
    assert (len(made["partners"]), len(made["hubs"]), len(made["best"])) == (5, 5, 1000)
    assert len(made["supported"]) > 0
