import csv
import json
import os
import pty
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "posefold"]


def posefold(*words):
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, check=False)


def test_train_track_and_evaluate(walk, tmp_path):
    truth, action, out = walk / "truth.trc", tmp_path / "mine.npz", tmp_path / "out"
    before = sorted(walk.rglob("*"))
    assert posefold("train", truth, "--name", "mine", "--out", action).returncode == 0
    options = [
        "--method",
        "hms",
        "--start-pose",
        truth,
        "--action",
        action,
        "--threshold",
        "0.95",
        "--cameras",
        "cam1,cam2,cam4",
    ]
    assert posefold("track", walk, "--out", out, *options).returncode == 0
    rows = list(csv.DictReader((out / "frames.csv").read_text().splitlines()))
    record = json.loads((out / "run.json").read_text())
    assert (len(rows), rows[30]["time_s"], rows[30]["action"]) == (72, "0.500000", "mine")
    assert (record["parameters"]["threshold"], record["cameras"]) == (0.95, ["cam1", "cam2", "cam4"])
    assert json.loads(posefold("evaluate", out, truth, "--json").stdout)["mean_mm"] < 12
    assert "left_knee" in posefold("evaluate", out / "joints.trc", truth).stdout
    assert sorted(walk.rglob("*")) == before


def test_a_terminal_gets_a_progress_bar(walk, tmp_path):
    screen, terminal = pty.openpty()
    words = ["track", walk, "--out", tmp_path, "--start-pose", walk / "truth.trc", "--frames", ":9"]
    subprocess.run([*COMMAND, *words], stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    assert b"Tracking" in os.read(screen, 10_000)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "magic"], "no method named magic"),
        (["--method", "hms", "--threshold", "80"], "cannot take 80 for threshold"),
        (["--action", "swim"], "neither a built-in action nor a file"),
        (["--cameras", "cam9,cam1"], "cam9"),
        (["--frames", "500:"], "has 72 frames"),
        (["--fps", "10000", "--offset", "cam2=3600,cam3=3600,cam4=3600"], "over the limit of 1,000,000 frames"),
        (["--start-pose", "nowhere.trc"], "nowhere.trc: cannot be read"),
    ],
)
def test_a_mistake_ends_with_one_message(walk, tmp_path, options, cause):
    done = posefold("track", walk, "--out", tmp_path, "--start-pose", walk / "truth.trc", *options)
    assert done.returncode == 2
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_help_loads_no_heavy_library():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, check=True
    )
    assert not {b"numba", b"numpy", b"django"} & {line.split()[-1] for line in imports.stderr.splitlines()}
