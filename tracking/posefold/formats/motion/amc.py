"""Acclaim motion: an .amc file of angles, and the .asf skeleton beside it."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.errors import InputError
from posefold.formats.folders import visible_entries
from posefold.formats.motion.joints import MOST_POINTS, MOTION_LIMIT_MB, check_extent, find_joints, turned_z_up
from posefold.formats.text import check_size, parsing, read_lines
from posefold.geometry.rotations import euler_product

_FPS = 120.0  # AMC stores no rate; this is that of the CMU and HDM05 databases
_MOST_MOTION_LINES, _MOST_SKELETON_LINES = 20_000_000, 50_000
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
    check_size(path, MOTION_LIMIT_MB)
    skeleton_path = _find_skeleton(path)
    with parsing(skeleton_path, "ASF"):
        sections = _sections(_words(read_lines(skeleton_path, limit_mb=1, most_lines=_MOST_SKELETON_LINES)))
        units = _entries(sections["units"])
        mm_per_unit = 25.4 / max(float(units["length"][0]), 1e-9)
        radians_per_unit = 1.0 if units.get("angle", ["deg"])[0].startswith("rad") else np.pi / 180
        root = _entries(sections["root"])
        bones = {"root": {"dof": root["order"], "axis": [*root["orientation"], *root["axis"]]}}
        bones |= _bones(sections["bonedata"])
        links = [(line[0], child) for line in sections["hierarchy"] for child in line[1:]]
        if max(len(links), len(bones)) > MOST_POINTS:
            raise ValueError(f"it has over {MOST_POINTS} bones")
    with parsing(path, f"AMC (with {skeleton_path.name})"):
        channels, frames = _channels(path, bones, max(len(links), len(bones)))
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


def _words(lines: Iterable[str]) -> Iterator[list[str]]:
    return filter(None, (line.partition("#")[0].lower().split() for line in lines))


def _sections(lines: Iterable[list[str]]) -> dict[str, list[list[str]]]:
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


def _channels(path: Path, bones: dict[str, Entries], points: int) -> tuple[dict[str, dict[str, Array]], int]:
    """Each bone's values over time, by degree of freedom, and the number of frames."""
    freedoms = {name: bone["dof"] for name, bone in bones.items() if bone.get("dof")}
    values, rows = {name: array("d") for name in freedoms}, Counter[str]()
    per_frame = sum(map(len, freedoms.values()))
    for name, *row in _words(read_lines(path, limit_mb=MOTION_LIMIT_MB, most_lines=_MOST_MOTION_LINES)):
        if name not in freedoms:
            continue
        rows[name] += 1
        if name == "root":  # the file does not say how many frames there will be
            check_extent(path, rows[name], points, rows[name] * per_frame)
        if len(row) != len(freedoms[name]) or rows[name] > rows["root"] + 1:
            raise ValueError(f"{name} needs {len(freedoms[name])} values in each frame")
        values[name].extend(map(float, row))
    if not (frames := rows["root"]):
        raise ValueError("it has no frames")
    channels: dict[str, dict[str, Array]] = {name: {} for name in bones}
    for name, own in freedoms.items():
        if rows[name] != frames:
            raise ValueError(f"{name} needs {len(own)} values in each of the {frames} frames")
        channels[name] = dict(zip(own, np.reshape(values[name], (frames, -1)).T, strict=True))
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
