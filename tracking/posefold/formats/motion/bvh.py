"""BVH skeleton files. They state no unit and no up axis, so both are taken from the body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import bone_lengths, leg_length
from posefold.data.motion import Motion
from posefold.formats.limits import check_duration
from posefold.formats.motion.joints import MOST_POINTS, MOTION_LIMIT_MB, check_extent, find_joints, turned_z_up
from posefold.formats.text import MEGABYTE, open_text, parsing
from posefold.geometry.rotations import euler_product

_MM_PER_UNIT = np.array([1, 10, 25.4, 25.4 / 0.45, 1000])  # mm, cm, inches, CMU's unit, metres
_USUAL_LEG_MM = 850
_POSITIONS_AT_ONCE = 200_000


@dataclass
class _Joint:
    name: str
    parent: int | None
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Motion:
    with open_text(path, limit_mb=MOTION_LIMIT_MB) as file, parsing(path, "BVH"):
        text = file.read(MEGABYTE)
        header = re.search(r"MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", text, re.IGNORECASE)
        if not header:
            raise ValueError("the MOTION section, with Frames and Frame Time, is missing from its first megabyte")
        skeleton = _skeleton(iter(text[: header.start()].replace("{", " { ").replace("}", " } ").split()))
        frames, frame_time = int(header[1]), float(header[2])
        channels = sum(len(joint.channels) for joint in skeleton)
        check_extent(path, frames, len(skeleton), frames * channels)
        if not 1e-5 < frame_time < 10:
            raise ValueError("its Frame Time is out of range")
        check_duration(path, frames * frame_time)
        values = _values(text[header.end() :], file, frames, channels)
        parts = np.array_split(values, -(-frames * len(skeleton) // _POSITIONS_AT_ONCE))
        joints = np.concatenate(
            [find_joints(path, _positions(skeleton, part), named_by_segment=True) for part in parts]
        )
        leg = leg_length(bone_lengths(joints))
        if not 0 < leg < 1e9:
            raise ValueError("its legs have no length")
        scale = _MM_PER_UNIT[np.abs(np.log(leg * _MM_PER_UNIT / _USUAL_LEG_MM)).argmin()]
        fps = 1 / frame_time
        # Frame Time has few digits: 0.0083333 stands for 120 Hz.
        return Motion(turned_z_up(joints * scale), round(fps) if abs(fps - round(fps)) < 5e-4 * fps else fps)


def _values(text: str, rest: TextIO, frames: int, channels: int) -> Array:
    """(frames, channels), of the numbers in `text` and the `rest` of the file, a megabyte at a time."""
    parts, count = [], 0
    while text and count <= frames * channels:
        more = rest.read(MEGABYTE)
        words = text.split()
        text = (words.pop()[-100:] if more and not text[-1].isspace() else "") + more  # a number may be cut in two
        parts.append(np.array(words, float))
        count += len(words)
        if not (np.abs(parts[-1]) < 1e9).all():
            raise ValueError("one of its values is out of range")
    if not count or count != frames * channels:
        raise ValueError(
            f"it promises {frames} frames of {channels} values, and holds {'more' if text else count} values"
        )
    return np.concatenate(parts).reshape(frames, channels)


def _skeleton(words: Iterator[str]) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int] = []
    for word in words:
        keyword = word.upper()
        if keyword in ("ROOT", "JOINT", "END"):
            parent = open_joints[-1] if open_joints else None
            name = " ".join(iter(lambda: next(words, "{"), "{"))
            open_joints.append(len(joints))
            joints.append(_Joint(f"{joints[open_joints[-2]].name} end" if keyword == "END" else name, parent))
            if len(joints) > MOST_POINTS:
                raise ValueError(f"it has over {MOST_POINTS} joints")
        elif keyword == "OFFSET":
            joints[open_joints[-1]].offset = np.array([float(next(words, "")) for _ in range(3)])
        elif keyword == "CHANNELS":
            count = int(next(words, ""))
            names = [next(words, "").lower() for _ in range(min(count, 9))]
            if not all(re.fullmatch("[xyz](position|rotation|scale)", name) for name in names):
                raise ValueError(f"joint {joints[-1].name} has unknown channels")
            joints[open_joints[-1]].channels = names
        elif keyword == "}":
            open_joints.pop()
    return joints


def _positions(skeleton: list[_Joint], values: Array) -> dict[str, Array]:
    positions: list[Array] = []
    rotations: list[Array] = []
    columns = iter(values.T)
    for joint in skeleton:
        offset = np.tile(joint.offset, (len(values), 1))
        rotation = np.eye(3)[None]
        for channel in joint.channels:
            column = next(columns)
            if channel.endswith("position"):
                offset[:, "xyz".index(channel[0])] = column  # it replaces the offset; adding would double it
            elif channel.endswith("rotation"):
                rotation = rotation @ euler_product(channel[0], np.radians(column)[:, None])
        if joint.parent is not None:
            offset = positions[joint.parent] + (rotations[joint.parent] @ offset[..., None])[..., 0]
            rotation = rotations[joint.parent] @ rotation
        positions.append(offset)
        rotations.append(rotation)
    points = {joint.name: position for joint, position in zip(skeleton, positions, strict=True)}
    for index, joint in enumerate(skeleton):
        if joint.parent is not None and skeleton[joint.parent].name.lower().endswith("head"):
            # The head joint is at the skull's base, and its first child at the crown or an eye.
            points[skeleton[joint.parent].name] = (positions[joint.parent] + positions[index]) / 2
            break
    return points
