"""The calibrations of data sets and marker systems."""

from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.formats.calibration.entries import LIMIT_MB, Cameras, camera_from, few_cameras
from posefold.formats.documents import parse_json, parse_xml
from posefold.formats.text import numbers_in, parsing, read_text

_QUALISYS_SUBPIXELS = 64
_VICON_CAVEAT = "Vicon does not publish its lens model. Its radial terms are taken to remove the distortion."


def read_brown(paths: list[Path]) -> Cameras:
    """HumanEva's 22 numbers. Brown's older files repeat the rotation after them."""
    cameras = []
    for path in paths:
        text = read_text(path, limit_mb=LIMIT_MB)
        if "\0" in text[:2000]:
            raise InputError(
                f"{path}: is binary, as OptiTrack's .cal files are, and cannot be read. Export it as text."
            )
        with parsing(path, "HumanEva calibration"):
            values = numbers_in(text)
            if len(values) not in (22, 25):
                raise ValueError(f"it has {len(values)} numbers, not 22")
            fx, fy, cx, cy, skew = values[:5]
            entries = {"matrix": [fx, skew * fx, cx, 0, fy, cy, 0, 0, 1], "distortions": values[5:10]}
            cameras.append(
                camera_from(path, path.stem, entries | {"rotation": values[10:19], "translation": values[19:22]})
            )
    return cameras, 1


def read_projections(paths: list[Path]) -> Cameras:
    """A 3x4 matrix in each file. It is known only up to its scale and its sign."""
    cameras = []
    for path in paths:
        with parsing(path, "3x4 matrix"):
            values = numbers_in(read_text(path, limit_mb=LIMIT_MB))
            if len(values) != 12 or not (np.abs(values) < 1e15).all():
                raise ValueError(f"it has {len(values)} numbers, not 12")
            projection = values.reshape(3, 4) * np.sign(np.linalg.det(values.reshape(3, 4)[:, :3]))
            if not projection.any():
                raise ValueError("it is singular")
            matrix, rotation = cv2.RQDecomp3x3(projection[:, :3])[1:3]
            signs = np.diag(np.sign(matrix.diagonal()))
            matrix, rotation = matrix @ signs, signs @ rotation
            entries = {"matrix": matrix / matrix[2, 2], "distortions": [0] * 5, "rotation": rotation}
            name = path.name if Path(path.stem).suffix else path.stem
            cameras.append(
                camera_from(path, name, entries | {"translation": np.linalg.solve(matrix, projection[:, 3])})
            )
    return cameras, None


def read_panoptic(paths: list[Path]) -> Cameras:
    keys = {"size": "resolution", "matrix": "K", "distortions": "distCoef", "rotation": "R", "translation": "t"}
    with parsing(paths[0], "Panoptic calibration"):
        listed = few_cameras(paths[0], parse_json(paths[0], read_text(paths[0], limit_mb=LIMIT_MB))["cameras"])
        return [camera_from(paths[0], str(c["name"]), {ours: c[its] for ours, its in keys.items()}) for c in listed], 10


def read_qualisys(paths: list[Path]) -> Cameras:
    """Its cameras look along -z, with y up."""
    cameras = []
    with parsing(paths[0], "Qualisys calibration"):
        for node in _cameras_in_xml(paths[0], "camera"):
            if node.get("active") == "0":
                continue
            parts = {part.tag: part.attrib for part in node}
            pose, lens = (
                {key: float(value) for key, value in parts[tag].items()} for tag in ("transform", "intrinsic")
            )
            left, top, right, bottom = (float(parts["fov_video"][side]) for side in ("left", "top", "right", "bottom"))
            fx, fy, cx, cy = (lens[k + a] / _QUALISYS_SUBPIXELS for k in ("focalLength", "centerPoint") for a in "UV")
            rotation = np.array([[pose[f"r{row}{column}"] for column in "123"] for row in "123"]) * [[1], [-1], [-1]]
            radial = [lens[f"radialDistortion{n}"] for n in "123"]
            entries = {
                "size": [right - left + 1, bottom - top + 1],
                "matrix": [fx, 0, cx - left, 0, fy, cy - top, 0, 0, 1],
                "distortions": [*radial[:2], lens["tangentalDistortion1"], lens["tangentalDistortion2"], radial[2]],
                "rotation": rotation,
                "translation": -rotation @ [pose[axis] for axis in "xyz"],
            }
            cameras.append(camera_from(paths[0], node.attrib["serial"], entries))
    return cameras, 1


def read_vicon(paths: list[Path]) -> Cameras:
    """Every calibrated camera, whatever its type: the footage says which of them take video."""
    from scipy.spatial.transform import Rotation  # slow to import

    cameras = []
    with parsing(paths[0], "Vicon calibration"):
        for node in _cameras_in_xml(paths[0], "Camera"):
            if (key_frame := node.find("KeyFrames/KeyFrame")) is None:
                continue
            given = {"PIXEL_ASPECT_RATIO": "1"} | node.attrib | key_frame.attrib
            focal, (cx, cy) = float(given["FOCAL_LENGTH"]), numbers_in(given["PRINCIPAL_POINT"])
            rotation = Rotation.from_quat(numbers_in(given["ORIENTATION"])).as_matrix()
            terms = (
                given["VICON_RADIAL2"].split()[3:]
                if "VICON_RADIAL2" in given
                else given.get("VICON_RADIAL", "").split()
            )
            entries = {
                "size": numbers_in(given["SENSOR_SIZE"]),
                "matrix": [focal, 0, cx, 0, focal / max(float(given["PIXEL_ASPECT_RATIO"]), 1e-9), cy, 0, 0, 1],
                "distortions": _inverse_radial(np.array(terms, float), focal, np.hypot(cx, cy)),
                "rotation": rotation,
                "translation": -rotation @ numbers_in(given["POSITION"]),
                "caveat": _VICON_CAVEAT,
            }
            cameras.append(camera_from(paths[0], given["DEVICEID"], entries))
    return cameras, 1


def _inverse_radial(terms: Array, focal_px: float, furthest_px: float) -> list[float]:
    """OpenCV's terms that undo a polynomial in the squared radius in pixels."""
    if not (focal_px >= 1 and len(terms) <= 3 and (np.abs([*terms, furthest_px]) < 1e6).all()):
        raise ValueError("a camera's lens is out of range")
    seen = np.linspace(0.02, 1, 50) * max(furthest_px, 1)
    true = seen * np.polyval([*terms[::-1], 1], seen**2)
    k1, k2, k3 = np.linalg.lstsq((true[:, None] / focal_px) ** [3, 5, 7], (seen - true) / focal_px)[0]
    return [k1, k2, 0, 0, k3]


def _cameras_in_xml(path: Path, tag: str) -> list[ElementTree.Element]:
    return few_cameras(path, parse_xml(path, read_text(path, limit_mb=LIMIT_MB)).iter(tag))
