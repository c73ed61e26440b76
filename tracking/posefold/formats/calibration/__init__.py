"""Calibration files of any supported kind."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from posefold.errors import InputError
from posefold.formats.calibration import labs, opencv
from posefold.formats.calibration.entries import LIMIT_MB, MOST_CAMERAS, Cameras
from posefold.formats.calibration.toml import calibration_toml, cameras_in_toml, read_toml
from posefold.formats.documents import check_items, count_items
from posefold.formats.folders import natural_order, visible_files
from posefold.formats.text import MEGABYTE, read_text
from posefold.geometry.camera import Camera

__all__ = ["calibration_files", "calibration_toml", "cameras_in_toml", "read_calibration", "read_with_unit"]

# By the end of a file's name: its reader, and whether a calibration is a set of such files.
_READERS: dict[str, tuple[Callable[[list[Path]], Cameras], bool]] = {
    r"(?<!^markers)\.toml": (read_toml, False),
    r"\.qca(\.txt|\.xml)?": (labs.read_qualisys, False),
    r"\.xcp": (labs.read_vicon, False),
    r"\.(xml|ya?ml)": (opencv.read_storage, True),
    r"\.cal": (labs.read_brown, True),
    r"\.p": (labs.read_projections, True),
    r"\.json": (labs.read_panoptic, False),
    r"\.txt": (labs.read_projections, True),
}
_KNOWN = "TOML, OpenCV XML or YAML, .cal, Panoptic JSON, .qca.txt, .xcp, or 3x4 matrices"
# Where a file states no unit: no rig for people is under 6 cm across, or over 60 m.
_WIDEST_RIG_IN_METRES = 60
_SET_LIMIT_MB = 16


def read_calibration(path: Path) -> list[Camera]:
    """The cameras in a file, in a folder of files, or in the set that a file belongs to. In millimetres."""
    return read_with_unit(path)[0]


def read_with_unit(path: Path) -> tuple[list[Camera], str]:
    """Also says how the unit is known."""
    files = calibration_files(path)
    if not files:
        raise InputError(f"{path}: is no calibration of a known kind. Supply {_KNOWN}.")
    reader, is_set = _READERS[str(_kind(files[0]))]
    if len(files) > 1 and not is_set:
        files = [file for file in files if "calib" in file.name.casefold()] or files
    if len(files) > 1 and not is_set:
        raise InputError(f"{path}: has several calibrations ({', '.join(file.name for file in files[:5])}). Keep one.")
    _check_limits(path, files)
    cameras, mm_per_unit = reader(files)
    if not cameras:
        raise InputError(f"{path}: holds no camera. Each needs a matrix, distortions, a rotation and a translation.")
    if len({camera.name.casefold() for camera in cameras}) < len(cameras):
        raise InputError(f"{path}: two cameras have the same name. Name each after its own video.")
    unit = "as the file or its format states"
    if mm_per_unit is None:
        centres = [camera.centre for camera in cameras]
        across = np.ptp(centres if len(centres) > 1 else [*centres, np.zeros(3)], axis=0).max()
        mm_per_unit, name = (1000, "metres") if across < _WIDEST_RIG_IN_METRES else (1, "millimetres")
        unit = f"not stated; taken as {name}, since the rig is {across:.4g} across"
    cameras = [replace(camera, translation=camera.translation * mm_per_unit) for camera in cameras]
    return sorted(cameras, key=lambda camera: natural_order(camera.name)), unit


def _check_limits(path: Path, files: list[Path]) -> None:
    """Of a set as a whole, or many files that are each within the limits would add up."""
    characters = items = 0
    for file in files:
        text = read_text(file, limit_mb=LIMIT_MB)
        characters, items = characters + len(text), items + count_items(text)
        if len(files) > MOST_CAMERAS or characters > _SET_LIMIT_MB * MEGABYTE:
            raise InputError(
                f"{path}: its set is over the limit of {MOST_CAMERAS:,} files or {_SET_LIMIT_MB} MB. Keep the files of "
                "the cameras in use."
            )
        check_items(path, items)


def calibration_files(path: Path) -> list[Path]:
    """Of one kind. In a folder, the kinds that could be notes count only if there is no other."""
    kind = _kind(path)
    if path.is_dir():
        files = visible_files(path)
        kind = next((known for known in _READERS if any(_kind(file) == known for file in files)), None)
    elif kind and _READERS[kind][1] and path.name.casefold().split(".")[0] != "calibration":
        is_split = opencv.FILLER.fullmatch(path.absolute().parent.name) or path.name.casefold() == "config.xml"
        files = visible_files(path.absolute().parent.parent) if is_split else _beside(path)
    else:
        files = [path]
    return [file for file in files if kind and _kind(file) == kind]


def _beside(path: Path) -> list[Path]:
    """Those whose names differ from its own only in their numbers, or in being intrinsics or extrinsics."""

    def pattern(file: Path) -> str:
        return re.sub(r"[0-9]+|^(c|bw)(?=[0-9])", "", opencv.FILLER.sub("", file.stem.casefold()))

    named = [file for file in visible_files(path.parent) if file.parent == path.parent] if path.exists() else [path]
    return [file for file in named if path.suffix.lower() == ".cal" or pattern(file) == pattern(path)]


def _kind(path: Path) -> str | None:
    return next((kind for kind in _READERS if re.search(f"{kind}$", path.name, re.IGNORECASE)), None)
