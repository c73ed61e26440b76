"""Exchanging left and right in a range of poses."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, MIRROR_JOINT

# The joints that each kind of swap exchanges.
SWAPPED_JOINTS = {
    "arms": np.array([name.endswith(("elbow", "wrist")) for name in JOINTS]),
    "legs": np.array([name.endswith(("knee", "ankle")) for name in JOINTS]),
    "body": np.ones(len(JOINTS), bool),
}
# A range that is chosen by hand may reach this far beyond the frames that are wrong.
_MARGIN_S = 0.25
# The sides have flipped between two frames if exchanging them leaves under this share of the joints' travel.
_FLIPPED_SHARE = 0.5


def exchanged(joints: Array, limbs: Array) -> Array:
    """Poses (..., 15, 3), with each of the chosen joints in the place of its opposite."""
    return joints[..., np.where(limbs, MIRROR_JOINT, np.arange(len(JOINTS))), :]


def without_margins(joints: Array, frames: range, limbs: Array, fps: float) -> range:
    """Where the poses' sides flip just inside an end of the range, the frames beyond that flip are right already."""
    margin = min(round(_MARGIN_S * fps), (len(frames) - 1) // 2)

    def flips_into(at: int) -> bool:
        if not 0 < at < len(joints):
            return False
        as_it_is, swapped = (
            np.linalg.norm(pose - joints[at - 1], axis=1)[limbs].sum()
            for pose in (joints[at], exchanged(joints[at], limbs))
        )
        return bool(swapped < _FLIPPED_SHARE * as_it_is)

    start = next(filter(flips_into, range(frames.start, frames.start + margin + 1)), frames.start)
    stop = next(filter(flips_into, range(frames.stop, frames.stop - margin - 1, -1)), frames.stop)
    return range(start, stop)
