import csv
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given

from helpers import masks_of, rewrite_video, rngs
from posefold import api
from posefold.analysis.strides import strides_by_action
from posefold.body.heading import view_angles
from posefold.body.proportions import height_of
from posefold.body.skeleton import bone_lengths
from posefold.data.motion import Motion
from posefold.data.stretches import stretches
from posefold.data.track import Track
from posefold.demo.motion import demo_body, round_a_circle
from posefold.demo.scene import demo_cameras, render_demo
from posefold.errors import InputError
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.trc import write_trc
from posefold.formats.video.h264 import write_video
from posefold.manifolds.action import load_action
from posefold.manifolds.training import train
from posefold.perception.segmentation.figure import Figure
from posefold.trackers.torus.travel import slope

WALK_S = load_action("walk").seconds


@pytest.fixture(scope="module")
def circle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("circle")
    render_demo(folder, frames=300, cameras=demo_cameras()[:2])
    return folder


@pytest.fixture(scope="module")
def one_view(circle):
    return api.track(circle, cameras=["cam1"])


def write_masks(folder, masks, fps=30):
    (folder / "masks").mkdir()
    pictures = [cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR) for mask in masks]
    write_video(folder / "masks" / "side.mp4", pictures, masks[0].shape[::-1], fps)
    return folder


def masks_for(action, frames):
    return [masks_of(pose)[1] for pose in round_a_circle(load_action(action), demo_body(), frames, 30).joints]


def degrees_off(found, true):
    return np.abs((found - true + 180) % 360 - 180)


def test_auto_on_one_camera_finds_view_phase_and_cadence(one_view, circle):
    report = api.evaluate(one_view, circle / "truth.trc")
    assert one_view.record["method"] == "torus"
    assert "typical cycle" in one_view.record["warnings"][0]
    assert set(one_view.actions) == {"walk"}
    assert report["view_deg"] < 8
    assert report["phase_pct"] < 3
    assert report["mean_mm"] == report["body_centred_mm"] < 70
    strides = one_view.record["strides"]["walk"]
    assert strides["cadence_steps_per_min"] == pytest.approx(120 / WALK_S, abs=1.5)
    assert strides["stride_times_s"] == pytest.approx([WALK_S] * len(strides["stride_times_s"]), abs=0.04)


def test_the_skeleton_lies_on_the_person(one_view, circle):
    true = demo_cameras()[0].project(read_motion(circle / "truth.trc").joints)
    assert np.linalg.norm(one_view.trajectory.pixels[:, 0] - true, axis=2).mean() < 8


def test_a_lone_video_needs_no_calibration_and_no_background(circle):
    result, truth = api.track(circle / "videos" / "cam2.mp4"), read_motion(circle / "truth.trc").joints
    true_views = np.degrees(view_angles(truth, demo_cameras()[1].centre))
    assert degrees_off(result.trajectory.view_deg, true_views).max() < 25
    report = api.evaluate(result, circle / "truth.trc")
    assert "view_deg" not in report
    steps = (np.diff(report["true_phase"]) + 0.5) % 1 - 0.5
    assert np.abs(steps).max() < 0.08


def test_a_camera_that_follows_the_person_gets_its_masks_from_the_network(shared, tmp_path):
    video = shutil.copy(shared / "real/one_view/kth_side/videos/cam1.avi", tmp_path / "pan.mp4")
    rewrite_video(video, lambda p: [np.roll(p[n], -round((n - 193) * 2.9), axis=1) for n in range(170, 214)], fps=25)
    result = api.track(video)
    assert np.nanmedian(degrees_off(result.trajectory.view_deg, 90)) < 30
    assert result.record["strides"]["walk"]["cadence_steps_per_min"] == pytest.approx(105, abs=8)


def test_an_own_cycle_gives_the_persons_own_poses(circle, tmp_path):
    write_trc(tmp_path / "cycle.trc", Motion(read_motion(circle / "truth.trc").joints[:100], 60))
    train([tmp_path / "cycle.trc"], "walk").save(tmp_path / "own.npz")
    result = api.track(circle, method="torus", cameras=["cam2"], actions=[tmp_path / "own.npz"])
    assert api.evaluate(result, circle / "truth.trc")["mean_mm"] < 25


def test_dynamics_and_a_second_view_each_steady_the_phase(circle):
    def jitter(**options):
        phase = api.track(circle, method="torus", actions=["walk"], smooth=False, **options).trajectory.phase
        return np.diff(np.unwrap(phase, period=1)).std()

    alone = jitter(cameras=["cam1"], dynamics=False)
    assert jitter(cameras=["cam1"]) < 0.7 * alone
    assert jitter(dynamics=False) < 0.9 * alone


def test_walking_jogging_and_standing_are_told_apart_between_gaps(tmp_path):
    walking, jogging = masks_for("walk", 80), masks_for("jog", 60)
    nobody, cut = [0 * walking[0]] * 10, [np.roll(mask, 200, axis=0) for mask in walking[:10]]
    result = api.track(write_masks(tmp_path, [*nobody, *walking, *cut, *jogging, *nobody, *[walking[20]] * 40]))
    assert result.actions == [""] * 10 + ["walk"] * 80 + [""] * 10 + ["jog"] * 60 + [""] * 10 + ["other"] * 40
    assert set(result.record["strides"]) == {"walk", "jog"}
    result.save(tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out" / "frames.csv").open()))
    assert [row["phase"] == row["view_deg"] == "" for row in rows] == [action == "" for action in result.actions]
    assert np.array_equal(Track.load(tmp_path / "out").trajectory.phase, result.trajectory.phase, equal_nan=True)


def test_the_same_seed_gives_the_same_result_and_the_height_sizes_it(circle):
    first, second = (api.track(circle, method="torus", frames=slice(30, 90), height_mm=1900) for _ in range(2))
    assert np.array_equal(first.motion.joints, second.motion.joints)
    assert height_of(bone_lengths(first.motion.joints)) == pytest.approx(1900, rel=0.01)


def test_what_cannot_be_tracked_is_named(circle, tmp_path):
    with pytest.raises(InputError, match="kick_left is a one-off"):
        api.track(circle, method="torus", actions=["kick_left"])
    with pytest.raises(InputError, match="hms needs two calibrated cameras"):
        api.track(circle, method="hms", cameras=["cam1"])
    shutil.copytree(circle / "videos", tmp_path / "two" / "videos")
    with pytest.raises(InputError, match="several cameras and no calibration"):
        api.track(tmp_path / "two")
    with pytest.raises(InputError, match="no whole person"):
        api.track(write_masks(tmp_path, [np.zeros((64, 64), np.uint8)] * 30))


def test_real_passes_alternate_with_gaps_between(shared):
    view = api.track(shared / "real/one_view/kth_side").trajectory.view_deg
    passes = stretches(np.isfinite(view))
    assert len(passes) == 4
    for frames, heading in zip(passes, (270, 90, 270, 90), strict=True):
        assert degrees_off(view[frames], heading).max() < 30


def test_real_masks_give_front_back_and_side(shared):
    for folder in (shared / "real/one_view").glob("p*"):
        view = api.track(folder, fps=25).trajectory.view_deg
        assert np.nanmedian(degrees_off(view, float((folder / "view_deg.txt").read_text()))) < 30


@given(rngs)
def test_a_figure_is_the_same_wherever_and_however_rolled_it_is(rng):
    mask = masks_of(round_a_circle(load_action("walk"), demo_body(), 1, 30).joints[0])[0]
    upright, roll, scale = Figure.of(mask), rng.uniform(-np.pi, np.pi), rng.uniform(0.6, 1.2)
    move = cv2.getRotationMatrix2D(upright.centre, -np.degrees(roll), scale)
    move[:, 2] += (300, 300) - upright.centre
    moved = Figure.of(cv2.warpAffine(mask, move, (600, 600), flags=cv2.INTER_NEAREST), roll=roll)
    assert np.abs(moved.distances.astype(int) - upright.distances).mean() < 2
    pixel = rng.uniform(0, 400, 2)
    assert moved.pixels_of(upright.offsets_of(pixel)) == pytest.approx(move @ [*pixel, 1], abs=5)


@given(rngs)
def test_a_lines_slope_is_found_up_to_its_ends(rng):
    rise = rng.normal()
    assert slope(7 + rise * np.arange(rng.integers(2, 50)), rng.uniform(0.1, 30)) == pytest.approx(rise, abs=1e-6)


def test_a_stride_is_never_timed_across_a_gap():
    times = np.arange(100) / 10
    actions = ["walk"] * 45 + [""] * 10 + ["walk"] * 35 + ["other"] * 10
    strides = strides_by_action((times / 2 + 0.1) % 1, actions, times)["walk"]
    assert strides == {"cadence_steps_per_min": 60, "stride_starts_s": [1.8, 5.8], "stride_times_s": [2, 2]}
