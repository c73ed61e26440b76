"""Training trials: stretches of unbroken motion at one rate, cut from motion files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import bone_lengths, leg_length, mirrored, other_side
from posefold.data.motion import Motion
from posefold.errors import InputError
from posefold.formats.labels import Label
from posefold.formats.motion.files import read_motion

TRAINING_FPS = 60
MOST_TRAINING_FRAMES = 200_000
_SHORTEST_S = 0.15
# No joint moves this fast; it is a cut, such as after the T-pose that many BVH files start with.
_CUT_LEGS_PER_S = 30


def load_trials(
    paths: list[Path], name: str, *, labels: list[Label] | None = None, mirror: bool = False
) -> list[Array]:
    """Poses (frames, 15, 3) at TRAINING_FPS. With labels, only the ranges that bear the action's name.

    Mirroring adds each trial's mirror image; for a name with a side, those of the other side's ranges.
    """
    paths = [path for path in paths if path.suffix.lower() != ".asf"] or paths  # each AMC file finds its own
    wanted = {name.casefold(), other_side(name).casefold() if mirror else ""}
    if labels is not None and not any(
        label.action.casefold() in wanted and label.applies_to(path) for label in labels for path in paths
    ):
        raise InputError(
            f"{describe(paths)}: there is no range labelled {name} for these files. Check the labels' file and action."
        )
    trials, frames = [], 0
    for path in paths:
        motion = read_motion(path)
        for is_mirrored in (False, True)[: 1 + mirror]:
            for piece in _pieces_named(path, motion, other_side(name) if is_mirrored else name, labels):
                count = int((len(piece) - 1) * TRAINING_FPS / motion.fps + 1e-6) + 1
                if (frames := frames + count) > MOST_TRAINING_FRAMES:
                    minutes = MOST_TRAINING_FRAMES // TRAINING_FPS // 60
                    raise InputError(f"{path}: takes the motion past the limit of {minutes} minutes. Train on less.")
                trial = Motion(piece, motion.fps).at(np.arange(count) / TRAINING_FPS)
                trials.append(mirrored(trial) if is_mirrored else trial)
    if not trials:
        kind = f"range labelled {name}" if labels is not None else "stretch"
        raise InputError(
            f"{describe(paths)}: no {kind} has {_SHORTEST_S} s of motion with every joint present. "
            "Supply at least one whole repetition, without gaps."
        )
    return trials


def describe(paths: list[Path]) -> str:
    return str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


def _pieces_named(path: Path, motion: Motion, name: str, labels: list[Label] | None) -> Iterator[Array]:
    ranges = [motion.joints]
    if labels is not None:
        chosen = [label for label in labels if label.action.casefold() == name.casefold() and label.applies_to(path)]
        first, last = motion.first_frame, motion.first_frame + len(motion.joints) - 1
        for label in chosen:
            if label.first < first or label.last > last:
                raise InputError(
                    f"{path}: has frames {first} to {last}, but a label has {label.first} to {label.last}. Mend it."
                )
        ranges = [motion.joints[label.first - first : label.last + 1 - first] for label in chosen]
    return (piece for joints in ranges for piece in _unbroken(joints, motion.fps))


def _unbroken(joints: Array, fps: float) -> Iterator[Array]:
    whole = np.isfinite(joints).all(axis=(1, 2))
    if not whole.any():
        return
    speeds = np.linalg.norm(np.diff(joints, axis=0), axis=2).max(axis=1, initial=0) * fps
    joined = speeds < _CUT_LEGS_PER_S * leg_length(bone_lengths(joints[whole]))
    for piece in np.split(joints, np.flatnonzero(~joined) + 1):
        if len(piece) > 1 + _SHORTEST_S * fps:
            yield piece
