import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from posefold.data.motion import Motion
from posefold.demo.motion import demo_body, round_a_circle
from posefold.demo.scene import demo_cameras, render_demo, render_depth_demo, render_people
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.trc import write_trc
from posefold.manifolds.action import load_action
from posefold.progress import ignore_progress

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """Motion capture and footage that the project may test on but not include."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the private test data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    """A rendered sequence of 72 frames. Tests must not change it."""
    folder = tmp_path_factory.mktemp("rendered") / "walk"
    render_demo(folder, frames=72)
    return folder


@pytest.fixture(scope="session")
def pair(tmp_path_factory):
    """Two who walk round the circle for 48 frames at 30 Hz; the second, 0.9 m behind, comes in frame 12."""
    folder = tmp_path_factory.mktemp("rendered") / "pair"
    joints = round_a_circle(load_action("walk"), demo_body(), 70, 30).joints
    motions = [Motion(joints[22:], 30), Motion(joints[:48].copy(), 30)]
    motions[1].joints[:12] = np.nan
    render_people(folder, motions, demo_cameras(), ignore_progress)
    (folder / "people").mkdir()
    for number, motion in enumerate(motions, 1):
        write_trc(folder / "people" / f"person{number}.trc", motion)
    return folder


@pytest.fixture(scope="session")
def depth_walk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered") / "depth_walk"
    render_depth_demo(folder, frames=60)
    return folder


@pytest.fixture
def walk_copy(walk, tmp_path):
    return shutil.copytree(walk, tmp_path / "walk")


@pytest.fixture(scope="session")
def truth(walk):
    return read_motion(walk / "truth.trc")
