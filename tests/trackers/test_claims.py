"""A result claims only what was seen."""

import csv
from dataclasses import replace

import c3d
import numpy as np
import pytest
from typer.testing import CliRunner

from helpers import rewrite_video
from posefold.api import InputError, Track, evaluate, export, track
from posefold.cli.main import build_app
from posefold.data.confidence import expected_error_of
from posefold.demo.scene import demo_cameras, render_demo
from posefold.formats.calibration import calibration_toml
from posefold.formats.motion.files import read_motion
from posefold.geometry.rotations import normalised, rotation_about


def codes(result):
    return [notice["code"] for notice in result.record["notices"]]


def turned(camera, axis, degrees):
    rotation = camera.rotation @ rotation_about(normalised(axis), np.radians(degrees))
    return replace(camera, rotation=rotation, translation=-rotation @ camera.centre)


def test_the_command_takes_the_vertical_and_the_floor_and_leaves_a_fixed_rig_alone(walk_copy, tmp_path):
    cameras = demo_cameras()
    cameras[1] = turned(cameras[1], np.array([0, 0, 1.0]), 0.6)
    (walk_copy / "calibration.toml").write_text(calibration_toml(cameras))
    words = ["track", walk_copy, "--out", tmp_path / "out", "--up", "0,0,2", "--floor-mm", "-20", "--fixed-rig"]
    assert CliRunner().invoke(build_app(), list(map(str, words))).exit_code == 0
    result = Track.load(tmp_path / "out")
    assert (result.record["up"], result.record["floor_mm"], codes(result)) == ([0, 0, 1], -20, [])
    assert not np.any([*result.record["camera_turns_deg"].values()])
    assert not any(result.record["clock_lags_s"].values())
    export(result, "opensim", tmp_path / "a.trc")
    heights = np.loadtxt(tmp_path / "a.trc", skiprows=6, usecols=3)
    assert heights == pytest.approx(result.motion.joints[:, 0, 2] + 20, abs=0.1)


@pytest.mark.parametrize("up", ["0,0,0", "0,1", "z", "nan,0,1"])
def test_a_vertical_that_is_no_direction_is_refused(walk, up):
    with pytest.raises(InputError, match="for up"):
        track(walk, up=up)


@pytest.mark.filterwarnings("ignore:No analog data")
def test_legs_that_no_camera_shows_give_no_gait_and_no_angles(tmp_path):
    render_demo(tmp_path, frames=150)
    ankles, cameras = read_motion(tmp_path / "truth.trc").joints[:, [11, 14]], []
    for camera in demo_cameras():
        rows = int(camera.project(ankles)[..., 1].min() - 4) // 2 * 2
        cameras.append(replace(camera, size=(camera.size[0], rows)))
        for kind in ("videos", "background"):
            rewrite_video(tmp_path / kind / f"{camera.name}.mp4", lambda pictures, n=rows: [p[:n] for p in pictures])
    (tmp_path / "calibration.toml").write_text(calibration_toml(cameras))
    result = track(tmp_path, start_pose=tmp_path / "truth.trc", fixed_rig=True)
    assert (result.record["gait"], "unseen_legs" in codes(result)) == ({}, True)
    export(result, "csv", tmp_path / "a.csv")
    row = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))[20]
    assert (row["left_knee_flexion_deg"], float(row["left_knee_flexion_confidence"]) < 0.25) == ("", True)
    assert float(row["left_elbow_flexion_deg"]) > 0
    assert "left_ankle" in export(result, "opensim", tmp_path / "a.trc")[0]
    export(result, "c3d", tmp_path / "a.c3d")
    with (tmp_path / "a.c3d").open("rb") as file:
        residuals = list(c3d.Reader(file).read_frames())[20][1][:15, 3]
    assert residuals == pytest.approx(expected_error_of(result.joint_confidence[20]).clip(0, 255), abs=1)


def test_slow_motion_gives_a_hint_and_its_true_rate_gives_the_gait(tmp_path):
    render_demo(tmp_path, frames=200)
    for video in (tmp_path / "videos").iterdir():
        rewrite_video(video, lambda pictures: pictures, fps=15)
    slow, right = track(tmp_path), track(tmp_path, fps=60)
    assert (slow.record["gait"], codes(slow)) == ({}, ["slow_motion"])
    assert (list(right.record["gait"]), codes(right)) == (["walk"], [])


def test_one_of_two_cameras_that_is_turned_towards_the_other_is_caught_by_the_floor(walk_copy):
    first, second, *rest = demo_cameras()
    assert codes(track(walk_copy, cameras=["cam1", "cam2"])) == []
    second = turned(second, np.cross(first.centre - second.centre, (0, -1200, 900) - second.centre), 5)
    (walk_copy / "calibration.toml").write_text(calibration_toml([first, second, *rest]))
    assert "doubtful_calibration" in codes(track(walk_copy, cameras=["cam1", "cam2"]))


def test_a_runner_on_a_treadmill_has_the_true_vertical_floor_speed_and_errors(shared):
    scene = shared / "field" / "treadmill_run"
    result = track(scene)
    assert (result.record["up"], codes(result), set(result.actions)) == ([0, 0, 1], [], {"jog"})
    assert result.record["floor_mm"] == pytest.approx(180, abs=25)
    assert result.record["gait"]["jog"]["speed_m_per_s"] == pytest.approx(2.92, rel=0.1)
    errors = np.linalg.norm(result.motion.joints - read_motion(scene / "truth.trc").joints, axis=2)
    assert 0.8 < np.mean(errors < 2 * expected_error_of(result.joint_confidence)) < 0.97


@pytest.mark.parametrize("frames", [slice(0, 40), slice(30, 70)])
def test_any_part_of_a_real_balance_has_one_vertical_and_a_sound_rig(shared, frames):
    result = track(shared / "real" / "balance", frames=frames)
    assert (result.record["up"], set(codes(result)) - {"picture_size"}) == ([0, 0, 1], set())


def test_hms_ma_names_a_fight_on_depth(shared):
    scene = shared / "rendered" / "depth_fight"
    result = track(scene, method="hms-ma", start_pose=scene / "truth.trc")
    assert evaluate(result, scene / "truth.trc")["action_pct"] >= 60
