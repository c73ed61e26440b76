import numpy as np
import pytest
from hypothesis import given

from helpers import random_rotation, rngs
from posefold.analysis.angles import joint_angles
from posefold.body.heading import Z_UP
from posefold.body.markers import average_shape
from posefold.body.posing import pose_body
from posefold.body.segment_axes import segment_axes
from posefold.body.segments import DOF_NAMES, DOFS, JOINT_ANGLES, JOINT_LIMITS, SEGMENTS
from posefold.body.skeleton import JOINTS, POINTS
from posefold.data.motion import Motion

SHAPE = average_shape(1750)


def motion_of(poses):
    points = pose_body(poses, SHAPE).points
    return Motion(points[:, : len(JOINTS)], 60, landmarks=points[:, len(JOINTS) :])


def random_poses(rng):
    poses = rng.normal(0, 1, (5, DOFS))
    poses[:, JOINT_ANGLES] = rng.uniform(*JOINT_LIMITS.T, (5, len(JOINT_LIMITS))) / 2
    return poses


@pytest.mark.parametrize(
    ("turns", "wanted"),
    [
        ({}, {}),
        # The spine runs behind the trunk's middle, so a twist carries the thorax a little aside.
        ({"abdomen.z": 15, "chest.z": 25}, {"trunk_rotation": 40, "trunk_lean": 1.8, "trunk_flexion": -0.7}),
        ({"left_upper_arm.x": 150}, {"left_shoulder_abduction": 150}),
        ({"right_upper_arm.y": -160}, {"right_shoulder_flexion": 160}),
        ({"left_thigh.z": -20, "right_thigh.z": -20}, {"left_hip_rotation": 20, "right_hip_rotation": -20}),
        ({"right_thigh.x": -30}, {"right_hip_abduction": 30}),
        ({"left_shank.y": -5, "right_forearm.y": -90}, {"left_knee_flexion": -5, "right_elbow_flexion": 90}),
        ({"left_foot.y": -15}, {"left_ankle_dorsiflexion": 15}),
        (
            {"pelvis.x": 10, "abdomen.x": -10, "left_thigh.x": -10, "right_thigh.x": -10},
            {"pelvis_obliquity": 10, "left_hip_abduction": -10, "right_hip_abduction": 10, "trunk_lean": -2},
        ),
        ({"abdomen.x": -20}, {"trunk_lean": 16}),  # the hips do not move, and the line from them leans less
        (
            {"pelvis.y": 12, "abdomen.y": -12, "left_thigh.y": -12, "right_thigh.y": -12},
            {"pelvis_tilt": 12, "left_hip_flexion": 12, "right_hip_flexion": 12, "trunk_flexion": 2.4},
        ),
    ],
)
def test_each_turn_shows_in_its_own_angle_alone(turns, wanted):
    pose = np.radians([[turns.get(name, 0) for name in DOF_NAMES]])
    angles = {name: degrees[0] for name, degrees in joint_angles(motion_of(pose), Z_UP).items()}
    assert angles == pytest.approx(dict.fromkeys(angles, 0) | wanted, abs=0.2)


@given(rng=rngs)
def test_the_points_give_back_the_segments_axes(rng):
    poses = random_poses(rng)
    poses[:, [index for index, name in enumerate(DOF_NAMES) if "girdle" in name]] = 0
    body = pose_body(poses, SHAPE)
    for name, axes in segment_axes(dict(zip(POINTS, body.points.swapaxes(0, 1), strict=True))).items():
        if name != "head":  # it tips on the neck, between its points
            assert axes == pytest.approx(body.axes[:, SEGMENTS.index(name)], abs=1e-6), name


@given(rng=rngs)
def test_angles_are_the_same_in_any_world(rng):
    motion, turn = motion_of(random_poses(rng)), random_rotation(rng)
    moved = joint_angles(motion.moved(turn), turn @ Z_UP)
    for name, degrees in joint_angles(motion, Z_UP).items():
        assert moved[name] == pytest.approx(degrees, abs=1e-4), name
