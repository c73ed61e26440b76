"""`auto` on people and motion that it was not built from."""

import csv
import json
import shutil
from itertools import groupby

import cv2
import numpy as np
import pytest

from helpers import mean_error, rewrite_video
from posefold.analysis.angles import joint_angles
from posefold.api import InputError, track
from posefold.body.skeleton import LEFT_ANKLE, RIGHT_ANKLE
from posefold.demo.sample import fetch_sample
from posefold.formats.calibration import calibration_toml, read_calibration
from posefold.formats.motion.files import read_motion


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    try:
        fetch_sample(folder)
    except InputError as error:
        pytest.skip(f"needs Pose2Sim's sample: {error}")
    return folder


def test_two_pairs_of_real_cameras_that_share_no_picture_find_the_same_body(sample):
    """Each pair sees the man from directions that are about 115° apart."""
    first, second = (track(sample, cameras=pair) for pair in (["cam01", "cam04"], ["cam02", "cam03"]))
    assert np.isfinite([first.motion.joints, second.motion.joints]).all()
    assert mean_error(first.motion.joints, second.motion.joints) < 55


def test_a_real_foot_on_a_beam_lies_flat_and_stays(sample):
    points = {name: point[30:75] for name, point in track(sample).motion.points.items()}
    side = min(("left", "right"), key=lambda side: points[f"{side}_ankle"][:, 2].mean())
    sole = points[f"{side}_toe"] - points[f"{side}_heel"]
    assert np.degrees(np.abs(np.arcsin(sole[:, 2] / np.linalg.norm(sole, axis=1)))).max() < 10
    assert mean_error(points[f"{side}_toe"], points[f"{side}_toe"].mean(axis=0)) < 15


def test_two_phones_give_steady_knees_planted_feet_and_their_offset(shared):
    scene = shared / "real" / "phones_squat"
    facts, result = json.loads((scene / "scene.json").read_text()), track(scene)
    angles = joint_angles(result.motion, np.array(facts["up"], float))
    rows = list(csv.DictReader((scene / "angles.csv").read_text().splitlines()))
    knees = np.array([angles[f"{side}_knee_flexion"] for side in ("left", "right")])
    true_knees = [[float(row[f"{side}_knee_flexion_deg"]) for row in rows] for side in ("left", "right")]
    ankles = result.motion.joints[slice(*facts["planted"]), [LEFT_ANKLE, RIGHT_ANKLE]]
    assert np.nanmean(np.abs(knees - true_knees)) < 9
    assert knees[:, slice(*facts["still"])].std(axis=1).max() < 2
    assert mean_error(ankles, np.median(ankles, axis=0)) < 10
    assert [name for name, _ in groupby(result.actions)] == ["stand", "squat", "stand"]
    assert (result.record["up"], result.record["gait"]) == (facts["up"], {})
    assert result.record["offsets_s"]["cam2"] * 60 == pytest.approx(3, abs=1)


def test_a_jump_keeps_its_height(shared):
    scene = shared / "field" / "jump"
    found, true = track(scene).motion.joints, read_motion(scene / "truth.trc").joints
    assert mean_error(found, true) < 18
    rises = [joints[:, 0, 2].max() - joints[:10, 0, 2].mean() for joints in (found, true)]
    assert rises[0] == pytest.approx(rises[1], abs=15)


def test_someone_small_who_is_found_late_is_followed_back(shared, tmp_path):
    scene, cameras = shared / "field" / "walkway", []
    shutil.copytree(scene / "videos", tmp_path / "videos", copy_function=shutil.copyfile)
    truth = read_motion(scene / "truth.trc")
    for camera in read_calibration(scene / "calibration.toml"):
        size = tuple(side // 6 * 2 for side in camera.size)
        cameras.append(camera.resized(size))
        rewrite_video(
            tmp_path / "videos" / f"{camera.name}.mp4",
            lambda pictures, size=size: [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in pictures],
            truth.fps,
        )
    (tmp_path / "calibration.toml").write_text(calibration_toml(cameras))
    joints = track(tmp_path).motion.joints
    assert np.isnan(joints[:, 0, 0]).mean() <= 0.05
    assert mean_error(joints, truth.joints) < 40
