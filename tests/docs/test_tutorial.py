"""Run the tutorial as a reader would: the released one, and today's if its code differs."""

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


def code_of(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)


TUTORIALS = {"released": code_of(Path(__file__).with_name("tutorial-0.1.0.txt"))}
if (current := code_of(REPOSITORY / "docs" / "tutorial.md")) != TUTORIALS["released"]:
    TUTORIALS["current"] = current


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("version", TUTORIALS)
def test_every_command_and_recipe_works(version, tmp_path, monkeypatch):
    blocks = TUTORIALS[version]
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
