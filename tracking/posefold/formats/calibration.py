"""Calibration files: anipose-style TOML and OpenCV XML."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.formats.folders import natural_order, visible_files
from posefold.formats.text import parsing, read_text
from posefold.geometry.camera import Camera

_LIMIT_MB = 4
# The files state no unit. No rig for people is under 10 cm across, or over 100 m.
_WIDEST_RIG_IN_METRES = 100
# OpenCV's XML is only a container, and each author names the entries differently.
_XML_ENTRIES = {
    "matrix": r"cameramatrix|intrinsics?(matrix)?|k|mtx",
    "distortions": r"dist(ortion)?(s|coeffs?|coefficients)?|d",
    "rotation": r"rotation(vector|matrix)?|rvecs?|r",
    "translation": r"translation(vector)?|tvecs?|t",
    "width": r"(image)?width",
    "height": r"(image)?height",
}
_XML_NAME_FILLER = re.compile(r"[_\-. ]?(intr|extr)(insics?)?[_\-. ]?|^config$|^calibration$", re.IGNORECASE)


def read_calibration(path: Path) -> list[Camera]:
    """The cameras in a file, or in a folder of files, in millimetres."""
    files = visible_files(path) if path.is_dir() else [path]
    tomls, xmls = ([file for file in files if file.suffix.lower() == suffix] for suffix in (".toml", ".xml"))
    if len(tomls) + bool(xmls) != 1:
        found = "several calibrations" if tomls else "no calibration in a known format"
        raise InputError(f"{path}: found {found}. Supply one anipose-style .toml file, or OpenCV .xml files.")
    cameras = cameras_in_toml(read_text(tomls[0], limit_mb=_LIMIT_MB), tomls[0]) if tomls else _read_xml(xmls)
    if not cameras:
        raise InputError(f"{path}: holds no camera. Each needs a matrix, distortions, a rotation and a translation.")
    names = [camera.name.casefold() for camera in cameras]
    if len(set(names)) < len(names):
        raise InputError(f"{path}: two cameras have the same name. Name each after its own video.")
    centres = [camera.centre for camera in cameras]
    if np.ptp(centres if len(centres) > 1 else [*centres, np.zeros(3)], axis=0).max() < _WIDEST_RIG_IN_METRES:
        cameras = [replace(camera, translation=camera.translation * 1000) for camera in cameras]
    return sorted(cameras, key=lambda camera: natural_order(camera.name))


def calibration_toml(cameras: Iterable[Camera]) -> str:
    """Anipose-style TOML, in millimetres."""
    lines = []
    for index, camera in enumerate(cameras):
        entries = {
            "name": camera.name,
            "size": camera.size,
            "matrix": camera.matrix.tolist(),
            "distortions": camera.distortion.tolist(),
            "rotation": cv2.Rodrigues(camera.rotation)[0].ravel().tolist(),
            "translation": camera.translation.tolist(),
        }
        lines += [
            f"[cam_{index}]",
            *(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in entries.items() if v),
            "",
        ]
    return "\n".join(lines)


def cameras_in_toml(text: str, path: Path) -> list[Camera]:
    """In the text's own unit."""
    with parsing(path, "TOML calibration"):
        tables = tomllib.loads(text)
        return [
            _camera(path, str(table.get("name", key)), table)
            for key, table in tables.items()
            if isinstance(table, dict) and table.keys() & {"matrix", "rotation", "translation"}
        ]


def _read_xml(paths: list[Path]) -> list[Camera]:
    """A camera's entries are in cam1.xml or cam1/config.xml, or are spread over intr_cam1.xml and extr_cam1.xml."""
    entries: dict[str, dict[str, Any]] = defaultdict(dict)
    sources = {}
    for path in paths:
        name = _XML_NAME_FILLER.sub("", path.stem) or path.parent.name
        sources[name] = path
        with parsing(path, "OpenCV XML"):
            for node in ElementTree.fromstring(read_text(path, limit_mb=_LIMIT_MB).lstrip()):
                for entry, pattern in _XML_ENTRIES.items():
                    if re.fullmatch(pattern, node.tag.replace("_", ""), re.IGNORECASE):
                        entries[name][entry] = np.array(node.findtext("data", node.text or "").split(), float)
    cameras = []
    for name, found in entries.items():
        with parsing(sources[name], "OpenCV XML"):
            size = [found["width"][0], found["height"][0]] if {"width", "height"} <= found.keys() else None
            cameras.append(_camera(sources[name], name, {**found, "size": size}))
    return cameras


def _camera(path: Path, name: str, entries: dict[str, Any]) -> Camera:
    def numbers(key: str, *counts: int) -> Array:
        values = np.array(entries.get(key, []), float).ravel()
        if len(values) not in counts or not (np.abs(values) < 1e9).all():
            wanted = " or ".join(map(str, counts))
            raise InputError(f"{path}: camera {name} needs {wanted} numbers for its {key}. Correct that entry.")
        return values

    if entries.get("fisheye"):
        raise InputError(f"{path}: camera {name} has the fisheye lens model. Calibrate it with the standard model.")
    matrix = numbers("matrix", 9).reshape(3, 3)
    if min(matrix[0, 0], matrix[1, 1]) <= 0 or not np.allclose(matrix[2], [0, 0, 1]):
        raise InputError(f"{path}: camera {name}'s matrix must read [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]. Correct it.")
    matrix[0, 1] = 0  # OpenCV's lens model has no skew
    turn = numbers("rotation", 3, 9)
    rotation = cv2.Rodrigues(turn)[0] if len(turn) == 3 else turn.reshape(3, 3)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3):
        raise InputError(f"{path}: camera {name}'s rotation is not a rotation matrix. Correct that entry.")
    size = None
    if entries.get("size") is not None:
        width, height = (max(1, round(value)) for value in numbers("size", 2))
        size = (width, height)
    return Camera(name, size, matrix, numbers("distortions", 4, 5, 8, 12, 14), rotation, numbers("translation", 3))
