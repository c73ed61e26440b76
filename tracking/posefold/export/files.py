"""A result as the files that other tools open."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

from posefold.analysis.angles import angle_confidences, joint_angles
from posefold.analysis.floor import floor_of
from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, LANDMARKS
from posefold.data.columns import stacked_columns
from posefold.data.confidence import UNSEEN_CONFIDENCE, expected_error_of
from posefold.data.motion import Motion
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.motion.c3d_file import write_points
from posefold.formats.motion.trc import write_trc
from posefold.geometry.rotations import level_axis

SUFFIXES = {"opensim": ".trc", "c3d": ".c3d", "bvh": ".bvh", "csv": ".csv", "video": ".mp4"}
# A calibration's own zero that is this near the feet's floor is the better floor.
_SAME_FLOOR_MM = 25
_LAST_C3D_START = 2**16 - 2  # its header has 16 bits for it, and readers disagree past that


def write_export(path: Path, result: Track, kind: str) -> list[str]:
    """Of any kind but the video. Returns what the user should know."""
    if kind == "csv":
        _write_csv(path, result)
        return []
    notes = ["The torus's poses are a typical cycle, not this person's measured joints."] * bool(result.trajectory)
    motion = result.motion.even()
    if kind == "c3d":
        starts_late = motion.first_frame > _LAST_C3D_START
        write_points(path, motion.points, motion.fps, 0 if starts_late else motion.first_frame, _errors_mm(result))
        return notes + [f"C3D cannot start at frame {motion.first_frame}, so its frames count from 1."] * starts_late
    if unsure := {name: np.sum((own > 0) & (own < UNSEEN_CONFIDENCE)) for name, own in result.point_confidence.items()}:
        names = ", ".join(f"{name} ({count})" for name, count in unsure.items() if count)
        notes += [f"This format has no confidence. These points are guesses in so many frames: {names}."] * bool(names)
    up, floor_mm = floor_of(result)
    if abs(floor_mm) < _SAME_FLOOR_MM and result.record.get("parameters", {}).get("floor_mm") is None:
        floor_mm = 0
    motion = _without_gaps(_y_up_on_the_floor(motion, up, floor_mm), notes)
    if kind == "bvh":
        from posefold.export.bvh import write_bvh  # brings in scipy

        write_bvh(path, motion)
    else:
        write_trc(path, motion)
    return notes


def _errors_mm(result: Track) -> Array:
    """Of each point at an even rate, as its confidence has it; 0 for one without any."""
    even, known = result.motion.even(), result.point_confidence
    unknown = np.ones(len(result.actions))
    confidence = [np.interp(even.times, result.motion.times, known.get(name, unknown)) for name in even.points]
    return expected_error_of(np.column_stack(confidence))


def _y_up_on_the_floor(motion: Motion, up: Array, floor_mm: float) -> Motion:
    """From Z up, that is (x, z, -y), which Blender undoes."""
    x = level_axis(up)
    return motion.moved(np.array([x, up, np.cross(x, up)]), np.array([0, -floor_mm, 0]))


def _without_gaps(motion: Motion, notes: list[str]) -> Motion:
    """OpenSim stops at a missing value, and BVH cannot hold one."""
    whole = np.flatnonzero(np.isfinite(motion.joints).all(axis=(1, 2)))
    if not len(whole):
        raise InputError("No frame has every joint, which this format needs. Export it as C3D or CSV.")
    frames, count = np.arange(whole[0], whole[-1] + 1), len(motion.joints)
    if len(whole) < count:
        notes.append(
            f"This format has no gaps: {count - len(frames)} frames without a pose are left off the ends, and "
            f"{len(frames) - len(whole)} between poses are filled with straight lines."
        )

    def filled(point: Array) -> Array:
        return np.column_stack([np.interp(frames, whole, coordinate) for coordinate in point[whole].T])

    # A landmark with gaps of its own is left out.
    points = {name: filled(point) for name, point in motion.points.items() if np.isfinite(point[whole]).all()}
    return replace(
        motion,
        joints=np.stack([points[name] for name in JOINTS], axis=1),
        landmarks=stacked_columns(points, LANDMARKS),
        first_frame=motion.first_frame + int(whole[0]),
    )


def measured_columns(result: Track) -> dict[str, Array]:
    """The CSV's positions, angles and confidences, by column name."""
    motion = result.motion
    columns = {
        f"{name}_{axis}_mm": point[:, n] for name, point in motion.points.items() for n, axis in enumerate("xyz")
    }
    confidences = result.point_confidence
    if not result.trajectory:
        angles = joint_angles(motion, floor_of(result).up)
        of_angles = angle_confidences(angles, confidences)
        # An angle between points that nothing bore out is left blank.
        columns |= {
            f"{name}_deg": np.where(of_angles.get(name, 1.0) < UNSEEN_CONFIDENCE, np.nan, values)
            for name, values in angles.items()
        }
        confidences |= of_angles
    return columns | {f"{name}_confidence": values for name, values in confidences.items()}


def _write_csv(path: Path, result: Track) -> None:
    motion, columns = result.motion, measured_columns(result)
    numbers = ",".join(["%.2f"] * len(columns))
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["frame", "time_s", "action", "confidence", *columns])
        rows = zip(
            motion.times, result.actions, result.confidence, np.column_stack([*columns.values()]).tolist(), strict=True
        )
        for frame, (time, action, confidence, values) in enumerate(rows, motion.first_frame):
            cells = (numbers % tuple(values)).replace("nan", "").split(",")
            table.writerow([frame, f"{time:.6f}", action, f"{confidence:.3f}", *cells])
