"""Joint centres from skin markers: Plug-in Gait, Helen Hayes, OpenSim's and Qualisys's sets, or the user's mapping."""

import re
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, SIDES
from posefold.errors import InputError
from posefold.formats.documents import parse_toml
from posefold.formats.folders import visible_entries
from posefold.formats.text import parsing, read_text
from posefold.geometry.rotations import normalised

MAPPING_FILE = "markers.toml"
# Patterns of names without their side. For each joint: a centre that the lab's own model has computed, the markers
# on its outer and inner sides, and the usual millimetres from the outer one to the centre.
_LIMB_MARKERS = {
    "hip": ("hjc|fep|hipcent(er|re)|hip(joint)?", "", "", 0),
    "knee": ("kjc|feo", "kne|knee(lat(eral)?)?|fle|lk|lfc", "knm|mkne|knein|kneemed(ial)?|mknee|fme|mk|mfc", 55),
    "ankle": (
        "ajc|tio",
        "ank|ankle(lat(eral)?)?|fal|la|lmal",
        "med|mma|mank|ankin|anklemed(ial)?|mankle|tam|ma|mmal",
        42,
    ),
    "shoulder": ("sjc|clo", "", "", 0),
    "elbow": ("ejc|huo", "elb|elbow(lat(eral)?)?|lelbow|hle|le", "melb|elbowmed(ial)?|melbow|hme|me", 35),
    "wrist": ("wjc|rao", "wra|wrist(lat(eral)?)?|lwrist|rsp|lw", "wrb|wristmed(ial)?|mwrist|uhe|usp", 0),
}
_ACROMION, _FRONT_OF_PELVIS, _BACK_OF_PELVIS = "sho|shoulder|acromi[ou][mn]|saj|sae|ac", "asis?|ias", "psis?|ips"
_SACRUM, _ROUND_THE_HEAD = "v?sacr(al|um)?", "[lr]([fb]hd|hd[fb]|temple)"
# Rab, Petuskey and Bagley (2002): the shoulder's centre lies this share of their distance below the acromia.
_SHOULDER_DROP = 0.17
_HEAD_BAND_MM = 35
_MOST_MAPPED = 100


def plain(name: str) -> str:
    """Without a subject's prefix, case or punctuation."""
    return re.sub(r"^.*:|_study$|[^a-z0-9]", "", name.lower())


def mapped_joints(path: Path, points: dict[str, Array]) -> dict[str, Array]:
    """Those that a mapping beside the file gives, each as the mean of some markers. `points` has plain names."""
    file = next((entry for entry in visible_entries(path.parent) if entry.name.casefold() == MAPPING_FILE), None)
    joints: dict[str, Array] = {}
    with parsing(file or path, "marker mapping"):
        for joint, names in parse_toml(file, read_text(file, limit_mb=1)).items() if file else ():
            names = [names] if isinstance(names, str) else list(names)
            if joint.casefold() not in JOINTS[2:] or not names:
                raise InputError(f"{file}: {joint} needs markers, and must be one of {', '.join(JOINTS[2:])}.")
            if len(names) > _MOST_MAPPED:
                raise InputError(f"{file}: {joint} is over the limit of {_MOST_MAPPED} markers. List each one once.")
            if missing := [name for name in names if plain(str(name)) not in points]:
                raise InputError(f"{file}: {path.name} has no marker named {missing[0]}. Correct the mapping.")
            joints[joint.casefold()] = np.mean([points[plain(name)] for name in names], axis=0)
    return joints


def has_skin_markers(points: dict[str, Array]) -> bool:
    return any(_marker(points, "left", pattern) is not None for pattern in (_FRONT_OF_PELVIS, "fep|hjc"))


def joints_from_markers(points: dict[str, Array]) -> dict[str, Array]:
    """By our names, as far as the markers give them. Each frame takes the best way that it has the markers for."""
    fronts, acromia = ([_marker(points, side, pattern) for side in SIDES] for pattern in (_FRONT_OF_PELVIS, _ACROMION))
    backs = [point for side in SIDES if (point := _marker(points, side, _BACK_OF_PELVIS)) is not None]
    backs = backs if len(backs) == 2 else [point for name, point in points.items() if re.fullmatch(_SACRUM, name)][:1]
    guesses: dict[str, Array] = {}
    left = up = None
    if fronts[0] is not None and fronts[1] is not None:
        left = normalised(fronts[0] - fronts[1])
        if backs:
            guesses["left_hip"], guesses["right_hip"] = _hip_centres(fronts[0], fronts[1], np.mean(backs, axis=0))
        if acromia[0] is not None and acromia[1] is not None:
            up = normalised(acromia[0] + acromia[1] - 2 * np.mean([fronts[0], fronts[1], *backs, *backs][:4], axis=0))
            drop = _SHOULDER_DROP * np.linalg.norm(acromia[0] - acromia[1], axis=1, keepdims=True) * up
            guesses["left_shoulder"], guesses["right_shoulder"] = acromia[0] - drop, acromia[1] - drop
    joints: dict[str, Array] = {}
    for side, outward in zip(SIDES, (1, -1), strict=True):
        for joint, (*patterns, inset_mm) in _LIMB_MARKERS.items():
            centre, outer, inner = (_marker(points, side, str(pattern)) for pattern in patterns)
            ways = [centre, guesses.get(f"{side}_{joint}")]
            if outer is not None:
                ways += [None if inner is None else (outer + inner) / 2]
                ways += [None if left is None else outer - outward * inset_mm * left]
            for way in (way for way in reversed(ways) if way is not None):
                joints[f"{side}_{joint}"] = np.where(np.isnan(way), joints.get(f"{side}_{joint}", way), way)
    band = [point for name, point in points.items() if re.fullmatch(_ROUND_THE_HEAD, name)]
    if len(band) >= 2 and up is not None:
        joints["head"] = np.mean(band, axis=0) - _HEAD_BAND_MM * up
    return joints


def _marker(points: dict[str, Array], side: str, pattern: str) -> Array | None:
    names = (name for name in points if pattern and re.fullmatch(f"(?:{side}|{side[0]})(?:{pattern})", name))
    return next((points[name] for name in names if np.isfinite(points[name]).any()), None)


def _hip_centres(left_front: Array, right_front: Array, back: Array) -> tuple[Array, Array]:
    """The regression of Harrington and others (2007), on the pelvis's width and depth."""
    middle, left = (left_front + right_front) / 2, normalised(left_front - right_front)
    up = normalised(np.cross(middle - back, left))
    width, depth = (np.linalg.norm(span, axis=1, keepdims=True) for span in (left_front - right_front, middle - back))
    between = middle - (0.24 * depth + 9.9) * np.cross(left, up) - (0.30 * width + 10.9) * up
    return between + (0.33 * width + 7.3) * left, between - (0.33 * width + 7.3) * left
