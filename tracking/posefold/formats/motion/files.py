"""Reading motion in any supported format."""

from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, bone_lengths, leg_length
from posefold.data.motion import Motion
from posefold.errors import InputError
from posefold.formats import humaneva
from posefold.formats.folders import visible_entries
from posefold.formats.motion.amc import read_amc
from posefold.formats.motion.bvh import read_bvh
from posefold.formats.motion.c3d_file import read_c3d
from posefold.formats.motion.trc import read_trc

_READERS = {".trc": read_trc, ".bvh": read_bvh, ".amc": read_amc, ".c3d": read_c3d}
MOTION_SUFFIXES = tuple(_READERS)
_HUMAN_LEG_MM = (250, 1400)


def read_motion(path: Path) -> Motion:
    motion = read_reference(path)
    return humaneva.with_our_joints(motion) if motion.is_humaneva else motion


def read_reference(path: Path) -> Motion:
    """HumanEva's keeps its own joints, so that errors compare with published ones."""
    if path.suffix.lower() == ".c3d" and path.exists() and (take := humaneva.Take.at(path)):
        return humaneva.read_truth(take, path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: is not a motion file of a known kind. Use one of {', '.join(MOTION_SUFFIXES)}.")
    return reader(path)


def reference_files(path: Path) -> list[Path]:
    """A file itself, or the motion files in a folder that has one for each person."""
    if not path.is_dir():
        return [path]
    return [entry for entry in visible_entries(path) if entry.suffix.lower() in MOTION_SUFFIXES]


def read_start_pose(path: Path, time_s: float = 0.0) -> Array:
    """A motion file's pose at a time that it covers, or else its first, checked to be a whole person."""
    motion = read_motion(path)
    covered = motion.times[0] <= time_s <= motion.times[-1]
    pose = motion.at(np.array([time_s]))[0] if covered else motion.joints[0]
    missing = [name for name, joint in zip(JOINTS, pose, strict=True) if not np.isfinite(joint).all()]
    if missing:
        raise InputError(f"{path}: the start pose lacks {', '.join(missing)}. Supply one with every joint.")
    lengths = bone_lengths(pose[None])
    if not _HUMAN_LEG_MM[0] < leg_length(lengths) < _HUMAN_LEG_MM[1] or lengths.min() < 20:
        raise InputError(
            f"{path}: the pose is not of human size: its legs are {leg_length(lengths):.0f} mm long and its shortest "
            f"bone is {lengths.min():.0f} mm. Check the file's unit."
        )
    return pose
