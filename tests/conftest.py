import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from posefold.demo.scene import render_demo, render_depth_demo
from posefold.formats.motion.files import read_motion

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
