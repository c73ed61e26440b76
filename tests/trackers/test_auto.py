import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.stats import spearmanr

from helpers import mean_error, pictures_of, random_rotation, rewrite_video
from posefold.api import InputError, Track, evaluate, track
from posefold.body.skeleton import HEAD, LEFT_HIP, MIRROR_JOINT, Bone, bone_vectors
from posefold.demo.scene import demo_cameras, render_demo
from posefold.formats.calibration import calibration_toml
from posefold.formats.motion.files import read_motion
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import rotation_about


def error(result, truth, frames=slice(None)):
    assert np.isfinite(result.motion.joints[frames]).all()
    return mean_error(result.motion.joints[frames], truth.joints[frames])


def recalibrate(folder, cameras):
    (folder / "calibration.toml").write_text(calibration_toml(cameras))


def test_it_starts_by_itself_keeps_its_lengths_and_repeats_itself(walk, truth):
    result = track(walk)
    assert error(result, truth) < 25
    assert np.ptp(np.linalg.norm(bone_vectors(result.motion.joints), axis=2), axis=0)[Bone.LEFT_THIGH :].max() < 0.01
    assert (result.record["up"], set(result.actions)) == ([0, 0, 1], {"walk"})
    assert abs(result.record["floor_mm"]) < 40
    assert np.array_equal(result.motion.joints, track(walk).motion.joints)


def test_without_keypoints_it_needs_no_network(walk, truth, monkeypatch):
    monkeypatch.setenv("POSEFOLD_MODELS", "nowhere")
    assert error(track(walk, cues="silhouette,colour"), truth) < 25
    with pytest.raises(InputError, match="POSEFOLD_MODELS"):
        track(walk)


def test_another_method_gets_the_same_start(walk, truth):
    assert error(track(walk, method="hms"), truth) < 25


def test_a_start_pose_sets_the_lengths_and_must_be_on_the_person(walk, truth, tmp_path):
    assert error(track(walk, start_pose=walk / "truth.trc"), truth) < 12
    Track(replace(truth, joints=truth.joints + 2000), [""] * 72, np.zeros(72), {}).save(tmp_path)
    with pytest.raises(InputError, match="not on the person"):
        track(walk, start_pose=tmp_path / "joints.trc")


@pytest.mark.parametrize("cues", ["silhouette,colour,keypoints", "silhouette"])
def test_any_unit_and_up_axis(walk_copy, truth, cues):
    turn = random_rotation(np.random.default_rng(1))
    recalibrate(
        walk_copy, [replace(c, rotation=c.rotation @ turn.T, translation=c.translation / 1000) for c in demo_cameras()]
    )
    file = walk_copy / "calibration.toml"
    file.write_text(re.sub(r"(?m)^unit = .*$", "", file.read_text()))
    result = track(walk_copy, cues=cues)
    assert error(result, replace(truth, joints=truth.joints @ turn.T)) < 25
    assert result.record["up"] @ turn[:, 2] > 0.98


def test_sixteen_cameras_portrait_and_rolled(tmp_path):
    cameras = []
    for index, angle in enumerate(np.linspace(0, 6, 16)):
        centre = np.array([4500 * np.cos(angle), 4500 * np.sin(angle), 1800 + 200 * (index % 4)])
        level = Camera.looking_at(f"c{index}", centre, np.array([0, -1000, 900]), size=(320, 400), focal_px=450)
        roll = rotation_about(np.array([0, 0, 1]), index * 0.8)
        cameras.append(replace(level, rotation=roll @ level.rotation, translation=roll @ level.translation))
    render_demo(tmp_path, frames=30, cameras=cameras)
    assert error(track(tmp_path), read_motion(tmp_path / "truth.trc")) < 30


def test_a_knocked_camera_is_named_and_corrected(walk_copy, truth):
    cameras, turn = demo_cameras(), rotation_about(np.array([0, 1, 0]), np.radians(0.6))
    cameras[1] = replace(cameras[1], rotation=turn @ cameras[1].rotation, translation=turn @ cameras[1].translation)
    recalibrate(walk_copy, cameras)
    result = track(walk_copy)
    assert error(result, truth) < 25
    assert re.match(r"Camera cam2 seems to point 0\.[567]°", result.record["warnings"][0])


def test_a_lag_of_half_a_frame_is_found(tmp_path):
    render_demo(tmp_path, frames=120)
    for video in (tmp_path / "videos").iterdir():
        rewrite_video(video, lambda pictures, late=video.stem == "cam3": pictures[late::2], fps=30)
    lags_s = track(tmp_path).record["clock_lags_s"]
    assert 30 * (lags_s["cam3"] - lags_s["cam1"]) == pytest.approx(0.5, abs=0.1)
    assert 30 * (lags_s["cam2"] - lags_s["cam1"]) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("cues", ["silhouette,colour,keypoints", "silhouette,colour"])
def test_the_person_may_leave_and_return_and_a_stranger_is_not_followed(tmp_path, cues):
    render_demo(tmp_path, frames=170)
    for video in (tmp_path / "videos").iterdir():
        empty = pictures_of(tmp_path / "background" / video.name)[0]

        def interrupted(pictures, empty=empty):
            in_other_clothes = [
                np.where(cv2.absdiff(p, empty).max(axis=2, keepdims=True) > 25, p[..., ::-1], p)
                for p in pictures[70:100]
            ]
            return [*pictures[:40], *[empty] * 30, *in_other_clothes, *[empty] * 10, *pictures[110:]]

        rewrite_video(video, interrupted)
    result, truth = track(tmp_path, cues=cues), read_motion(tmp_path / "truth.trc")
    assert np.isnan(result.motion.joints[41:110]).all()
    assert max(error(result, truth, slice(0, 40)), error(result, truth, slice(118, None))) < 30


@pytest.mark.parametrize("layout", ["BODY_25", "BODY_25B"])
def test_ready_keypoints_with_swaps_and_a_bystander_replace_the_network(walk_copy, truth, layout, monkeypatch):
    monkeypatch.setenv("POSEFOLD_MODELS", "nowhere")
    shutil.rmtree(walk_copy / "background")
    order = {
        "BODY_25": [2, 1, 6, 7, 8, 3, 4, 5, 0, 12, 13, 14, 9, 10, 11, 2, 2, 2, 2],
        "BODY_25B": [2, 2, 2, 2, 2, 3, 6, 4, 7, 5, 8, 9, 12, 10, 13, 11, 14, 1, HEAD],
    }[layout]
    for index, camera in enumerate(demo_cameras()):
        folder = walk_copy / "keypoints" / f"{camera.name}_json"
        folder.mkdir(parents=True)
        for frame, pose in enumerate(truth.joints):
            seen = pose.copy()
            if index == 0 and 20 <= frame < 40:
                seen[LEFT_HIP:] = pose[MIRROR_JOINT[LEFT_HIP:]]
            people = []
            for person in [truth.joints[0] + (-1500, 2600, 0)] * (index < 2) + [seen]:
                points = np.zeros((25, 3))
                points[: len(order)] = np.column_stack([camera.project(person[order]), np.full(len(order), 0.9)])
                people.append({"pose_keypoints_2d": points.ravel().tolist()})
            (folder / f"{frame}.json").write_text(json.dumps({"people": people}))
    result = track(walk_copy)
    assert error(result, truth) < 15
    assert result.record["network_calls_per_frame"] == 0


def test_the_python_page_runs(walk, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    (tmp_path / "my_sequence").symlink_to(walk)
    monkeypatch.chdir(tmp_path)
    exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1])
    assert float(capsys.readouterr().out.split()[-1]) < 25
    assert Track.load("result").joint_confidence.shape == (72, 15)


def staged(scene, folder, *entries):
    for entry in ("calibration.toml", "videos", *entries):
        (folder / entry).symlink_to(scene / entry)
    return folder


@pytest.mark.parametrize(
    ("name", "entries", "limit_mm"),
    [
        ("rendered/walk_jog", ["background"], 17),
        ("rendered/free_dance", [], 20),
        ("real/lee_walk", [], 38),
        ("real/balance", [], 38),
    ],
)
def test_accuracy_on_other_peoples_scenes(shared, tmp_path, name, entries, limit_mm):
    report = evaluate(track(staged(shared / name, tmp_path, *entries)), next((shared / name).glob("*.trc")))
    assert report["frames_compared"] == report["frames"]
    assert report["mean_mm"] < limit_mm


def test_confidence_predicts_the_error(shared, tmp_path):
    scene = shared / "rendered" / "walk_jog"
    result = track(staged(scene, tmp_path, "background"), cameras=["cam1", "cam2"])
    errors = np.linalg.norm(result.motion.joints - read_motion(scene / "truth.trc").joints, axis=2)
    assert spearmanr(result.joint_confidence.ravel(), errors.ravel()).statistic < -0.3


def test_after_a_cut_the_body_is_not_left_where_one_camera_still_sees_someone(shared, tmp_path):
    scene = shared / "rendered" / "walk_circle"
    for entry in ("calibration.toml", "background"):
        (tmp_path / entry).symlink_to(scene / entry)
    (tmp_path / "videos").mkdir()
    for video in (scene / "videos").iterdir():
        rewrite_video(shutil.copyfile(video, tmp_path / "videos" / video.name), lambda p: [*p[-100:], *p[:60]])
    truth = read_motion(scene / "truth.trc").joints
    errors = np.linalg.norm(track(tmp_path).motion.joints - [*truth[-100:], *truth[:60]], axis=2).mean(axis=1)
    assert np.nanmax(errors) < 150
    assert errors[-30:].max() < 40


def test_no_limb_strays_on_rough_grey_outlines(shared, tmp_path):
    scene = shared / "real" / "lee_walk"
    misses = track(staged(scene, tmp_path)).motion.joints - read_motion(scene / "reference.trc").joints
    assert np.linalg.norm(misses, axis=2).max() < 200
