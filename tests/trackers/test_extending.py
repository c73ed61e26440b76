import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()


@pytest.fixture
def python_with_plugin(tmp_path):
    """The page's example as an installed package, beside one that is broken."""
    source, registration = (re.search(f"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("python", "toml"))
    ((group, entries),) = tomllib.loads(registration)["project"]["entry-points"].items()
    (tmp_path / "shaky.py").write_text(source)
    metadata = tmp_path / "shaky-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: shaky\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\nshaky = {entries['shaky']}\nbroken = nowhere:Nothing\n")
    env = {**os.environ, "PYTHONPATH": str(tmp_path), "DJANGO_SETTINGS_MODULE": "posefold_web.settings"}
    return lambda *words: subprocess.run([sys.executable, *words], env=env, capture_output=True, text=True, check=True)


def test_the_example_is_in_the_command(python_with_plugin, walk, tmp_path):
    options = ["--method", "shaky", "--guesses", "7", "--frames", ":11", "--start-pose", walk / "truth.trc"]
    python_with_plugin("-m", "posefold", "track", walk, "--out", tmp_path / "out", *options)
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert record["evaluations_by_stage"]["guess_hands"] == pytest.approx(7 * 10 / 11, abs=0.05)


def test_the_example_is_in_the_web_form(python_with_plugin):
    script = """
import django.core.management
django.setup()
django.core.management.call_command("migrate")
from posefold_web.datasets.models import Calibration, Dataset, Sequence
from posefold_web.runs.forms import RunForm
from posefold_web.teams.models import Team
rig = {"calibration": Calibration(toml="[a]"), "camera_names": ["a", "b"]}
print(RunForm(Sequence(dataset=Dataset(team=Team.first()), **rig)))
"""
    form = python_with_plugin("-c", script).stdout
    assert '<option value="shaky">' in form
    assert 'name="shaky.guesses"' in form
