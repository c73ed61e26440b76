from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from helpers import random_rotation, rngs
from posefold import api
from posefold.analysis.angles import joint_angles
from posefold.analysis.evaluation import evaluate
from posefold.analysis.gait import gait_of
from posefold.body.heading import Z_UP
from posefold.body.proportions import poses_from
from posefold.data.motion import Motion
from posefold.demo.motion import demo_body, round_a_circle
from posefold.formats.motion.files import read_motion
from posefold.manifolds.action import load_action

WALK = load_action("walk")
MOTION = round_a_circle(WALK, demo_body(), 400, 60)


@given(rng=rngs)
def test_angles_are_those_that_built_the_pose_in_any_world(rng):
    hip, knee, elbow = np.radians(rng.uniform([-30, 0, 0], [100, 120, 140]))
    directions = np.array([(0, 0, 1), (0, 1, 0), (0, 1, 0), (0, 0, 1), *[(0, 0, -1)] * 8], float)
    for bone, angle in ((4, hip), (5, hip - knee), (11, elbow)):
        directions[bone] = np.sin(angle), 0, -np.cos(angle)
    directions[8] = 0, np.sin(0.5), -np.cos(0.5)
    turn = random_rotation(rng)
    angles = joint_angles(Motion(poses_from(directions[None], demo_body().lengths), 60).moved(turn), turn @ Z_UP)
    wanted = {"left_hip_flexion": hip, "left_knee_flexion": knee, "right_elbow_flexion": elbow, "trunk_flexion": 0}
    for name, radians in (wanted | {"left_shoulder_abduction": 0.5}).items():
        assert angles[name][0] == pytest.approx(np.degrees(radians), abs=0.01), name


def test_a_walk_has_its_own_cadence_and_standing_has_none():
    gait = gait_of(MOTION, Z_UP)["walk"]
    assert gait["cadence_steps_per_min"] == pytest.approx(120 / WALK.seconds, rel=0.01)
    assert gait["stride_length_mm"] == pytest.approx(1350, rel=0.07)
    assert 55 < gait["stance_pct"] < 68
    assert gait_of(Motion(MOTION.joints[[0] * 200], 60), Z_UP) == {}


def test_a_rendered_walk_is_measured_as_its_truth_is(shared):
    scene = shared / "rendered" / "walk_turn"
    result, truth = api.track(scene), read_motion(scene / "truth.trc")
    found, true = result.record["gait"]["walk"], gait_of(truth, Z_UP)["walk"]
    assert found["cadence_steps_per_min"] == pytest.approx(true["cadence_steps_per_min"], rel=0.02)
    assert found["stride_length_mm"] == pytest.approx(true["stride_length_mm"], rel=0.03)
    misses = np.subtract(*(joint_angles(motion, Z_UP)["left_knee_flexion"] for motion in (result.motion, truth)))
    assert np.sqrt(np.mean(misses**2)) < 4


def test_a_reference_at_another_rate_start_and_up_axis_is_lined_up():
    later = Motion(MOTION.at(0.4 + np.arange(600) / 100), 100).moved(np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]))
    report = evaluate(MOTION, later)
    assert report["mean_mm"] < 2
    assert report["alignment"] == "The reference is read 0.400 s earlier and taken as z, x, y."


def test_a_poor_result_is_not_flattered():
    report = evaluate(replace(MOTION, joints=MOTION.joints + 40), MOTION)
    assert (report["alignment"], round(report["mean_mm"])) == ("", 69)


def test_a_near_result_is_not_both_moved_and_matched_with_another_moment():
    report = evaluate(Motion(MOTION.at(MOTION.times[:60] + 0.3) + 120, MOTION.fps), MOTION)
    assert not ("read" in report["alignment"] and "shifted" in report["alignment"])
    assert report["mean_mm"] > 100
