"""Learning the pose prior from CMU's motion capture."""

from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.segment_axes import poses_from_points
from posefold.body.segments import DOF_NAMES, JOINT_ANGLES, MIRROR_DOF, MIRROR_SIGN, dofs_of
from posefold.body.skeleton import SIDES
from posefold.formats.motion.amc import read_bones
from posefold.geometry.rotations import normalised
from posefold.manifolds.pose_prior import PosePrior

_FRAMES_APART, _MOST_OF_A_TRIAL = 6, 300
# In degrees, by segment: how freely people move beyond the trials. CMU has no collar bones and only noisy hands.
_LEAST_SPREAD = {"abdomen": 4, "chest": 4, "head": 8, "girdle": 5, "upper_arm": 12, "forearm": 12, "hand": 20}
_LEAST_LEG_SPREAD = 6
# Above a third of a turn or so, an arm is raised by its shoulder blade too.
_GIRDLE_SHARE, _GIRDLE_FROM_RAD = 0.2, 0.6
_KNEE_BIAS_RAD = np.radians(15)
_FORWARD, _UP = np.eye(3)[2], np.eye(3)[1]  # at rest, in an ASF skeleton


def learn_prior(trials: list[Path]) -> PosePrior:
    """Of AMC files, and their mirror images."""
    poses = np.concatenate([_poses(path) for path in trials])
    poses = np.concatenate([poses, _straightened(poses)])
    poses[:, DOF_NAMES.index("head.y")] -= np.median(poses[:, DOF_NAMES.index("head.y")])  # it is the markers' cap
    poses = np.concatenate([poses, poses[:, MIRROR_DOF] * MIRROR_SIGN])
    segments = [name.partition(".")[0].removeprefix("left_").removeprefix("right_") for name in DOF_NAMES]
    least_spread = np.radians([_LEAST_SPREAD.get(name, _LEAST_LEG_SPREAD) for name in segments])
    return PosePrior.learn(poses[:, JOINT_ANGLES], least_spread[JOINT_ANGLES])


def _straightened(poses: Array) -> Array:
    """CMU's marker set leaves the knees of someone who stands bent, so each pose is learned without that, too."""
    poses = poses.copy()
    for side in SIDES:
        hip, knee, ankle = (DOF_NAMES.index(f"{side}_{segment}.y") for segment in ("thigh", "shank", "foot"))
        poses[:, [hip, knee, ankle]] += np.minimum(poses[:, knee, None], _KNEE_BIAS_RAD) * (0.5, -1, 0.5)
    return poses


def _poses(path: Path) -> Array:
    bones = read_bones(path)
    points = {"head": (bones["head"].start + bones["head"].end) / 2}
    for side, outward in zip(SIDES, (1, -1), strict=True):
        femur, tibia, foot = (bones[side[0] + name] for name in ("femur", "tibia", "foot"))
        humerus, radius, hand = (bones[side[0] + name] for name in ("humerus", "radius", "hand"))
        ahead = foot.rotation @ _FORWARD
        heel = foot.start - 80 * normalised(np.cross(ahead, foot.hinge)) - 45 * ahead
        own = {"hip": femur.start, "knee": tibia.start, "ankle": foot.start, "heel": heel, "toe": heel + 220 * ahead}
        own |= {"shoulder": humerus.start, "elbow": radius.start, "wrist": hand.start}
        own["lateral_knee"] = tibia.start + 50 * outward * tibia.hinge
        own["lateral_elbow"] = radius.start - 50 * outward * radius.hinge
        points |= {f"{side}_{name}": point for name, point in own.items()}
    points["pelvis"] = (points["left_hip"] + points["right_hip"]) / 2
    points["thorax"] = (points["left_shoulder"] + points["right_shoulder"]) / 2
    points["sacrum"] = points["pelvis"] + bones["root"].rotation @ (90 * _UP - 120 * _FORWARD)
    points["sternum"] = points["thorax"] + bones["thorax"].rotation @ (100 * _FORWARD)
    points["nose"] = points["head"] + bones["head"].rotation @ (100 * _FORWARD)
    apart = max(_FRAMES_APART, len(points["head"]) // _MOST_OF_A_TRIAL)
    poses = poses_from_points({name: point[::apart] for name, point in points.items()})
    for side, outward in zip(SIDES, (1, -1), strict=True):
        raised = np.linalg.norm(poses[:, dofs_of(f"{side}_upper_arm")[:2]], axis=1)
        lift = outward * _GIRDLE_SHARE * np.maximum(raised - _GIRDLE_FROM_RAD, 0)
        poses[:, DOF_NAMES.index(f"{side}_girdle.x")] = lift
        poses[:, DOF_NAMES.index(f"{side}_upper_arm.x")] -= lift
    return poses
