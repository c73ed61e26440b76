"""The joints and bones of the body. A pose is the world positions of the joints, (15, 3)."""

from enum import IntEnum

import numpy as np

from posefold.arrays import Array

SIDES = ("left", "right")
JOINTS = (
    "pelvis", "thorax", "head",
    "left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist",
    "left_hip", "left_knee", "left_ankle", "right_hip", "right_knee", "right_ankle",
)  # fmt: skip
(
    PELVIS, THORAX, HEAD,
    LEFT_SHOULDER, LEFT_ELBOW, LEFT_WRIST, RIGHT_SHOULDER, RIGHT_ELBOW, RIGHT_WRIST,
    LEFT_HIP, LEFT_KNEE, LEFT_ANKLE, RIGHT_HIP, RIGHT_KNEE, RIGHT_ANKLE,
) = range(len(JOINTS))  # fmt: skip
# The two ends of each sole, and the ankle that each goes with.
FEET = ("left_heel", "left_toe", "right_heel", "right_toe")
ANKLE_OF_FOOT = [LEFT_ANKLE, LEFT_ANKLE, RIGHT_ANKLE, RIGHT_ANKLE]
# The points that `auto` gives beside the joints. With the joints, they fix the axes of every segment.
LANDMARKS = (
    *FEET, "nose", "sacrum", "sternum",
    "left_lateral_knee", "right_lateral_knee", "left_lateral_elbow", "right_lateral_elbow",
)  # fmt: skip
POINTS = (*JOINTS, *LANDMARKS)
# The first POINTS are drawn, have a confidence, and can be pinned: the joints, the feet and the nose.
SHOWN_POINTS = POINTS[: POINTS.index("nose") + 1]
# What a keypoint model may find. Its layout says where each is among its own points.
KEYPOINTS = (
    "left_ear", "right_ear", *JOINTS[LEFT_SHOULDER:], "nose", "left_hand", "right_hand", *FEET,
)  # fmt: skip
SHOWN_LANDMARKS = SHOWN_POINTS[len(JOINTS) :]


class Bone(IntEnum):
    """Parents come before their children. The two girdles run from right to left, centred on the spine's ends."""

    SPINE = 0
    HIPS = 1
    SHOULDERS = 2
    NECK = 3
    LEFT_THIGH = 4
    LEFT_SHANK = 5
    RIGHT_THIGH = 6
    RIGHT_SHANK = 7
    LEFT_UPPER_ARM = 8
    LEFT_FOREARM = 9
    RIGHT_UPPER_ARM = 10
    RIGHT_FOREARM = 11


BONE_ENDS = np.array([
    (PELVIS, THORAX), (RIGHT_HIP, LEFT_HIP), (RIGHT_SHOULDER, LEFT_SHOULDER), (THORAX, HEAD),
    (LEFT_HIP, LEFT_KNEE), (LEFT_KNEE, LEFT_ANKLE), (RIGHT_HIP, RIGHT_KNEE), (RIGHT_KNEE, RIGHT_ANKLE),
    (LEFT_SHOULDER, LEFT_ELBOW), (LEFT_ELBOW, LEFT_WRIST), (RIGHT_SHOULDER, RIGHT_ELBOW), (RIGHT_ELBOW, RIGHT_WRIST),
])  # fmt: skip
_FOOT_EDGES = (("ankle", "heel"), ("heel", "toe"), ("toe", "ankle"))
# What is drawn between the SHOWN_POINTS: the bones, a triangle for each foot, and the way that the head faces.
SHOWN_LINES = np.array([
    *BONE_ENDS,
    *([POINTS.index(f"{side}_{end}") for end in edge] for side in SIDES for edge in _FOOT_EDGES),
    (HEAD, POINTS.index("nose")),
])  # fmt: skip
TRUNK = (Bone.SPINE, Bone.HIPS, Bone.SHOULDERS)
LEFT_LEG, RIGHT_LEG = (Bone.LEFT_THIGH, Bone.LEFT_SHANK), (Bone.RIGHT_THIGH, Bone.RIGHT_SHANK)
LEFT_ARM, RIGHT_ARM = (Bone.LEFT_UPPER_ARM, Bone.LEFT_FOREARM), (Bone.RIGHT_UPPER_ARM, Bone.RIGHT_FOREARM)


def other_side(name: str) -> str:
    """`left_knee` for `right_knee`; a name without a side is returned as it is."""
    swap = {"left": "right", "right": "left"}
    return "_".join(swap.get(word, word) for word in name.split("_"))


MIRROR_JOINT = np.array([JOINTS.index(other_side(name)) for name in JOINTS])
MIRROR_BONE = np.array([Bone[other_side(bone.name.lower()).upper()] for bone in Bone])


def mirrored(poses: Array) -> Array:
    """The same motion done with the other side of the body."""
    return poses[..., MIRROR_JOINT, :] * [-1, 1, 1]


def bone_vectors(poses: Array) -> Array:
    return poses[..., BONE_ENDS[:, 1], :] - poses[..., BONE_ENDS[:, 0], :]


def bone_lengths(poses: Array) -> Array:
    """One length a bone for poses (N, 15, 3): the median over them, averaged between left and right."""
    lengths = np.nanmedian(np.linalg.norm(bone_vectors(poses), axis=-1), axis=0)
    return (lengths + lengths[MIRROR_BONE]) / 2


def leg_length(lengths: Array) -> float:
    return float(lengths[Bone.LEFT_THIGH] + lengths[Bone.LEFT_SHANK])
