import shutil

import cv2
import numpy as np
import pytest

from helpers import mean_error
from posefold import api
from posefold.errors import InputError
from posefold.formats.motion.files import read_motion
from posefold.manifolds.training import train


@pytest.fixture
def depth_copy(depth_walk, tmp_path):
    return shutil.copytree(depth_walk, tmp_path / "depth_walk")


def rewrite(folder, change):
    for frame, file in enumerate(sorted(folder.glob("depth/*/*.png"))):
        cv2.imwrite(str(file), change(cv2.imread(str(file), cv2.IMREAD_UNCHANGED), frame))


def error_of(folder, **options):
    return api.evaluate(api.track(folder, fps=30, **options), folder / "truth.trc")["mean_mm"]


def test_auto_starts_by_itself_and_follows_hidden_limbs(depth_walk):
    assert error_of(depth_walk) < 45


@pytest.mark.parametrize("method", ["hms", "hms-ma", "mplc", "apf"])
def test_the_searches_run_on_depth(depth_walk, method):
    assert error_of(depth_walk, method=method, start_pose=depth_walk / "truth.trc", frames=slice(0, 30)) < 45


@pytest.mark.parametrize("has_background", [False, True])
def test_furniture_and_holes_are_not_the_person(depth_copy, has_background):
    rng = np.random.default_rng(0)

    def furnish(depth, _):
        depth[120:300, 400:470] = 3500
        return depth * (rng.random(depth.shape) > 0.03)

    rewrite(depth_copy, furnish)
    if has_background:
        (depth_copy / "background").mkdir()
        frames = [cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in depth_copy.glob("depth/*/*.png")]
        furthest = np.sort(np.array(frames) - 1, axis=0)[-6] + 1  # no reading wraps round to the furthest
        cv2.imwrite(str(depth_copy / "background" / "sensor.png"), furthest)
    assert error_of(depth_copy) < 50


def test_frames_without_readings_are_gaps(depth_copy):
    rewrite(depth_copy, lambda depth, frame: depth * (not 20 <= frame < 25))
    joints, truth = api.track(depth_copy, fps=30).motion.joints, read_motion(depth_copy / "truth.trc").joints
    assert np.flatnonzero(np.isnan(joints[:, 0, 0])).tolist() == list(range(20, 25))
    assert mean_error(joints[25:], truth[25:]) < 70


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda depth, _: (depth // 32).astype(np.uint8), "8-bit"),
        (lambda depth, _: depth // 10, "unit"),
        (lambda depth, _: depth * 5, "unit"),
        (lambda depth, _: depth // 1000, "unit"),
    ],
)
def test_depth_that_is_not_millimetres_is_named(depth_copy, change, cause):
    rewrite(depth_copy, change)
    with pytest.raises(InputError, match=cause):
        api.track(depth_copy, fps=30)


def test_missing_intrinsics_are_named(depth_copy):
    (depth_copy / "calibration.toml").unlink()
    with pytest.raises(InputError, match="no intrinsics"):
        api.track(depth_copy, fps=30)


def test_a_fight_is_tracked_and_its_actions_named(shared):
    fight = shared / "rendered" / "depth_fight"
    report = api.evaluate(api.track(fight), fight / "truth.trc")
    assert report["mean_mm"] <= 50
    assert report["action_pct"] >= 55


@pytest.mark.parametrize(("method", "most_mm"), [("auto", 55), ("hms-ma", 75)])
def test_a_real_kinect_is_followed(shared, tmp_path, method, most_mm):
    for name in ("box", "squat"):
        train(sorted((shared / "train" / "kinect" / name).iterdir()), name).save(tmp_path / f"{name}.npz")
    clip = shared / "real" / "kinect" / "s6_squat"
    result = api.track(clip, method=method, fps=30, start_pose=clip / "reference.trc", actions=list(tmp_path.iterdir()))
    assert api.evaluate(result, clip / "reference.trc")["mean_mm"] <= most_mm
    assert result.actions.count("squat") > result.actions.count("box")
