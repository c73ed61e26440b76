"""The TOML of anipose, Pose2Sim, FreeMoCap and Caliscope."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import cv2

from posefold.formats.calibration.entries import LIMIT_MB, Cameras, camera_from, few_cameras
from posefold.formats.documents import parse_toml
from posefold.formats.text import MM_PER_UNIT, parsing, read_text
from posefold.geometry.camera import Camera


def read_toml(paths: list[Path]) -> Cameras:
    return _parsed(read_text(paths[0], limit_mb=LIMIT_MB), paths[0])


def cameras_in_toml(text: str, path: Path) -> list[Camera]:
    """In the text's own unit."""
    return _parsed(text, path)[0]


def _parsed(text: str, path: Path) -> Cameras:
    with parsing(path, "TOML calibration"):
        document = parse_toml(path, text)
        tables = {
            key: table
            for key, table in (document | dict(document.get("cameras", {}))).items()
            if isinstance(table, dict) and table.keys() & {"matrix", "rotation", "translation", "distortions"}
        }
        tables = {
            key: table for key, table in tables.items() if table.get("ignore") is not True and "RMSE" not in table
        }
        is_caliscope = any("rotation_count" in table and "name" not in table for table in tables.values())
        if is_caliscope:  # it lists the cameras that it could not place, too
            tables = {key: table for key, table in tables.items() if isinstance(table.get("rotation"), list)}
        cameras = [
            camera_from(path, _name(key, table), table, is_alone=len(tables) == 1)
            for key, table in few_cameras(path, tables.items())
        ]
        units = {str(table["unit"]).lower() for table in (document, *tables.values()) if "unit" in table}
        if len(units) > 1 or units - MM_PER_UNIT.keys():
            raise ValueError(f"its unit must be one of {', '.join(MM_PER_UNIT)}, and the same for all cameras")
        return cameras, MM_PER_UNIT[units.pop()] if units else 1000 if is_caliscope else None


def _name(key: str, table: dict[str, Any]) -> str:
    return str(table.get("name", table.get("cam_id", table.get("port", key))))


def calibration_toml(cameras: Iterable[Camera], residuals_px: Mapping[str, float] | None = None) -> str:
    """Anipose-style, in millimetres."""
    lines = []
    for index, camera in enumerate(cameras):
        entries = {
            "name": camera.name,
            "size": camera.size,
            "matrix": camera.matrix.tolist(),
            "distortions": camera.distortion.tolist(),
            "rotation": cv2.Rodrigues(camera.rotation)[0].ravel().tolist(),
            "translation": camera.translation.tolist(),
            "unit": "mm",
            "fisheye": camera.fisheye,
            "rotation_count": camera.turns_to_upright,
            "caveat": camera.caveat,
            "residual_px": round((residuals_px or {}).get(camera.name, 0), 2),
        }
        lines += [
            f"[cam_{index}]",
            *(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in entries.items() if v),
            "",
        ]
    return "\n".join(lines)
