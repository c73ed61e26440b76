"""What `posefold inspect` says of a file or a folder."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from posefold.body.heading import usual_up
from posefold.body.skeleton import JOINTS, LEFT_HIP, RIGHT_HIP
from posefold.data.notices import texts_of
from posefold.errors import InputError
from posefold.formats.calibration import calibration_files, read_with_unit
from posefold.formats.folders import visible_entries, visible_files
from posefold.formats.humaneva import Take
from posefold.formats.layout import KINDS, entries_named
from posefold.formats.motion.files import MOTION_SUFFIXES, read_motion
from posefold.formats.openpose import KeypointFiles, holds_keypoints
from posefold.formats.sequence import Sequence, open_sequence
from posefold.formats.video.footage import open_footage
from posefold.geometry.camera import Camera
from posefold.progress import Progress, ignore_progress
from posefold.rig.plan import plan_svg


def inspect(
    path: Path,
    *,
    cameras: Collection[str] = (),
    fps: float | None = None,
    height_mm: float | None = None,
    offsets_s: Mapping[str, float] | None = None,
    progress: Progress = ignore_progress,
) -> dict[str, Any]:
    if path.suffix.lower() in MOTION_SUFFIXES:
        return _motion(path)
    if Take.at(path) or any(entry.is_dir() for entry in entries_named(path, *KINDS)):
        return _sequence(open_sequence(path, cameras=cameras, fps=fps, offsets_s=offsets_s), height_mm, progress)
    if not path.exists():
        raise InputError(f"{path}: does not exist. Check the path.")
    folders = [path.parent] if path.is_file() else [path, *filter(Path.is_dir, visible_entries(path))]
    if (path.is_dir() or path.suffix.lower() == ".json") and (views := list(filter(holds_keypoints, folders))):
        counts = {folder.name: len(KeypointFiles.open(folder).files) for folder in views}
        return {"kind": "keypoints", "frames": min(counts.values()), "views": len(counts), "frames_by_view": counts}
    motions = [
        file for file in (visible_files(path) if path.is_dir() else []) if file.suffix.lower() in MOTION_SUFFIXES
    ]
    if path.suffix.lower() == ".asf":
        raise InputError(f"{path}: is only a skeleton. Inspect one of its AMC files.")
    if motions:
        return _motion(motions[0]) | {"file": motions[0].name}
    if calibration_files(path):
        rig, unit = read_with_unit(path)
        return {"kind": "calibration", "unit": unit, **_cameras(rig), "warnings": list({c.caveat for c in rig} - {""})}
    footage = open_footage(path)
    return {
        "kind": "footage",
        "frames": footage.frame_count,
        "fps": footage.fps,
        "size": "x".join(map(str, footage.size)),
    }


def _motion(path: Path) -> dict[str, Any]:
    motion = read_motion(path)
    joints, up = motion.joints, usual_up(motion.joints)
    legs = np.array(
        [np.linalg.norm(np.diff(joints[:, hip : hip + 3], axis=1), axis=2).sum(axis=1) for hip in (LEFT_HIP, RIGHT_HIP)]
    )
    left = legs[0] if np.isfinite(legs[0]).any() else legs[1]
    axis = ("-" if up.sum() < 0 else "+") + "XYZ"[np.abs(up).argmax()] if up.any() else None
    missing = [name for name, joint in zip(JOINTS, joints.swapaxes(0, 1), strict=True) if np.isnan(joint).all()]
    return {
        "kind": "motion",
        "frames": len(joints),
        "fps": motion.fps,
        "leg_mm": round(float(np.nanmedian(left)), 1) if np.isfinite(left).any() else None,
        "start_s": round(float(motion.times[0]), 4),
        "up_axis": "turned to +Z" if path.suffix.lower() in (".bvh", ".amc") else axis,
        "gap_frames": int(np.isnan(joints).any(axis=(1, 2)).sum()),
        "warnings": [f"It gives no {', '.join(missing)}."] * bool(missing),
    }


def _cameras(rig: list[Camera], faulty: Collection[str] = ()) -> dict[str, Any]:
    listed = [
        {
            "name": camera.name,
            "centre_mm": (camera.centre.round(2) + 0).tolist(),
            "focal_px": camera.matrix.diagonal()[:2].round(3).tolist(),
            "principal_px": camera.matrix[:2, 2].round(3).tolist(),
            "size": camera.size,
            "view_dir": (camera.rotation[2].round(5) + 0).tolist(),
            "distortion": camera.distortion.tolist(),
            "fisheye": camera.fisheye,
        }
        for camera in rig
    ]
    return {"cameras": listed, "plan_svg": plan_svg(rig, faulty)}


def _sequence(sequence: Sequence, height_mm: float | None, progress: Progress) -> dict[str, Any]:
    from posefold.rig.check import check_rig  # brings in numba
    from posefold.rig.sound import offsets_by_sound

    warnings = texts_of(sequence.notices)
    report = {"kind": "sequence", "frames": sequence.frame_count, "fps": sequence.fps, "warnings": warnings}
    if not sequence.calibrated:
        advice = ["It has no calibration. With the person's height, `track` or `calibrate` finds one."]
        return report | {"offsets_s": offsets_by_sound(sequence), "warnings": warnings + advice}
    if len(sequence.views) < 2:
        return report | _cameras(sequence.cameras)
    verdict = check_rig(sequence, height_mm=height_mm, progress=progress)
    faulty = [name for finding in verdict.findings for name in finding.cameras]
    return (
        report | _cameras(sequence.cameras, faulty) | {k: v for k, v in verdict.record().items() if k != "calibration"}
    )
