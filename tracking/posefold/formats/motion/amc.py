"""Acclaim motion: an .amc file of angles, and the .asf skeleton beside it."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.errors import InputError
from posefold.formats.folders import visible_entries
from posefold.formats.motion.joints import MOST_SKELETON_JOINTS, MOTION_LIMIT_MB, find_joints, turned_z_up
from posefold.formats.text import parsing, read_text
from posefold.geometry.rotations import euler_product

_FPS = 120.0  # AMC stores no rate; this is that of the CMU and HDM05 databases
Entries = dict[str, list[str]]


class AmcBone(NamedTuple):
    """By frame, in the file's own axes: its ends in millimetres, its turn from rest, and its first hinge's axis."""

    start: Array
    end: Array
    rotation: Array
    hinge: Array


def read_amc(path: Path) -> Motion:
    bones = read_bones(path)
    with parsing(path, "AMC"):
        starts = {name: (bone.start + bone.end) / 2 if name == "head" else bone.start for name, bone in bones.items()}
        joints = find_joints(path, starts, named_by_segment=True)
        if not (np.abs(joints) < 1e9).all():
            raise ValueError("one of its values is out of range")
        return Motion(turned_z_up(joints), _FPS)


def read_bones(path: Path) -> dict[str, AmcBone]:
    motion_lines = _lines(path)
    skeleton_path = _find_skeleton(path)
    with parsing(skeleton_path, "ASF"):
        sections = _sections(_lines(skeleton_path))
        units = _entries(sections["units"])
        mm_per_unit = 25.4 / max(float(units["length"][0]), 1e-9)
        radians_per_unit = 1.0 if units.get("angle", ["deg"])[0].startswith("rad") else np.pi / 180
        root = _entries(sections["root"])
        bones = {"root": {"dof": root["order"], "axis": [*root["orientation"], *root["axis"]]}}
        bones |= _bones(sections["bonedata"])
        links = [(line[0], child) for line in sections["hierarchy"] for child in line[1:]]
        if len(links) > MOST_SKELETON_JOINTS:
            raise ValueError(f"it has over {MOST_SKELETON_JOINTS} bones")
    with parsing(path, f"AMC (with {skeleton_path.name})"):
        channels, frames = _channels(motion_lines, bones)
        place = mm_per_unit * np.column_stack([channels["root"].get(f"t{axis}", np.zeros(frames)) for axis in "xyz"])
        rotation = _rotation(bones["root"], channels["root"], radians_per_unit)
        posed = {"root": AmcBone(place, place, rotation, rotation[..., 0])}
        for parent, name in links:
            bone, start = bones[name], posed[parent].end
            rotation = posed[parent].rotation @ _rotation(bone, channels[name], radians_per_unit)
            span = np.array(bone["direction"], float) * float(bone["length"][0]) * mm_per_unit
            hinge = rotation @ _own_axes(bone, radians_per_unit)[:, 0]
            posed[name] = AmcBone(start, start + rotation @ span, rotation, hinge)
        return posed


def _find_skeleton(path: Path) -> Path:
    """take.asf for take.amc; else 16.asf for 16_11.amc; else the only one in the folder."""
    skeletons = {entry.stem.lower(): entry for entry in visible_entries(path.parent) if entry.suffix.lower() == ".asf"}
    subject = path.stem.split("_")[0]
    for stem in (path.stem.lower(), subject.lower()):
        if stem in skeletons:
            return skeletons[stem]
    if len(skeletons) == 1 and not subject.isdigit():
        return next(iter(skeletons.values()))
    raise InputError(f"{path}: an AMC file needs its skeleton. Put {subject}.asf beside it.")


def _lines(path: Path) -> list[list[str]]:
    text = re.sub(r"#.*", "", read_text(path, limit_mb=MOTION_LIMIT_MB).lower())
    return [words for line in text.splitlines() if (words := line.split())]


def _sections(lines: list[list[str]]) -> dict[str, list[list[str]]]:
    sections: dict[str, list[list[str]]] = {}
    current: list[list[str]] = []
    for words in lines:
        if words[0].startswith(":"):
            current = sections[words[0][1:]] = []
        else:
            current.append(words)
    return sections


def _entries(lines: list[list[str]]) -> Entries:
    return {words[0]: words[1:] for words in lines}


def _bones(lines: list[list[str]]) -> dict[str, Entries]:
    starts = [index for index, words in enumerate(lines) if words[0] == "begin"]
    bones = [_entries(lines[start:end]) for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)]
    return {bone["name"][0]: bone for bone in bones}


def _channels(lines: list[list[str]], bones: dict[str, Entries]) -> tuple[dict[str, dict[str, Array]], int]:
    """Each bone's values over time, by degree of freedom, and the number of frames."""
    rows = defaultdict(list)
    for words in lines:
        rows[words[0]].append(words[1:])
    frames = len(rows["root"])
    if not frames:
        raise ValueError("it has no frames")
    channels = {}
    for name, bone in bones.items():
        freedoms = bone.get("dof", [])
        if freedoms and (len(rows[name]) != frames or any(len(row) != len(freedoms) for row in rows[name])):
            raise ValueError(f"{name} needs {len(freedoms)} values in each of the {frames} frames")
        channels[name] = dict(zip(freedoms, np.array(rows[name], float).T, strict=False))
    return channels, frames


def _rotation(bone: Entries, channels: dict[str, Array], radians_per_unit: float) -> Array:
    """A bone's turn in its parent's frame. Its angles are about its own axes, the first named applied first."""
    own_axes, turn = _own_axes(bone, radians_per_unit), np.eye(3)
    for freedom, values in channels.items():
        if freedom.startswith("r"):
            turn = euler_product(freedom[1], values[:, None] * radians_per_unit) @ turn
    return own_axes @ turn @ own_axes.T


def _own_axes(bone: Entries, radians_per_unit: float) -> Array:
    *angles, order = bone["axis"]
    by_axis = dict(zip("xyz", np.array(angles, float) * radians_per_unit, strict=True))
    return euler_product(order[::-1], np.array([by_axis[axis] for axis in order[::-1]]))
