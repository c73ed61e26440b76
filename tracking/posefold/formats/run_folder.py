"""The folder that holds a Track, as docs/results.md describes it."""

import csv
import json
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from posefold.body.segments import DOFS
from posefold.body.skeleton import JOINTS, SHOWN_LANDMARKS, SHOWN_POINTS
from posefold.data.columns import stacked_columns
from posefold.data.jointed import JointedMotion
from posefold.data.notices import Notice, NoticeCode
from posefold.data.observations import ObservationStore
from posefold.data.record import (
    RunRecord,
    with_notices,
)
from posefold.data.track import Track
from posefold.data.trajectory import Trajectory
from posefold.errors import InputError
from posefold.formats.documents import parse_json
from posefold.formats.limits import MOST_FRAMES
from posefold.formats.motion.trc import read_trc, write_trc
from posefold.formats.npz import read_npz
from posefold.formats.number_table import parse_table, table_lines
from posefold.formats.text import parsing, read_lines, read_text

FORMAT_VERSION = 2
FILES = JOINTS_FILE, FRAMES_FILE, RECORD_FILE = ("joints.trc", "frames.csv", "run.json")
# Not calibration.toml, which would be the user's own if the result were written into the sequence.
CALIBRATION_FILE = "cameras.toml"
TRAJECTORY_FILE = "torus.npz"
PEOPLE_FOLDER = "people"
JOINTED_FILES = POSES_FILE, OBSERVATIONS_FILE = ("poses.npy", "observations.bin")
_CONFIDENCE_COLUMNS = {name: f"{name}_confidence" for name in SHOWN_POINTS}


def write_run(folder: Path, track: Track) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_trc(folder / JOINTS_FILE, track.motion)
    _write_frames(folder / FRAMES_FILE, track)
    if track.trajectory:
        np.savez_compressed(folder / TRAJECTORY_FILE, allow_pickle=False, **vars(track.trajectory))
    if track.jointed:
        np.save(folder / POSES_FILE, track.jointed.poses.astype("<f4"), allow_pickle=False)
        track.jointed.observations.save(folder / OBSERVATIONS_FILE)
    else:
        remove_jointed_files(folder)
    if "rig" in track.record:
        (folder / CALIBRATION_FILE).write_text(track.record["rig"]["calibration"], encoding="utf-8")
    elif (folder / RECORD_FILE).is_file() and b'"rig": {' in (folder / RECORD_FILE).read_bytes():
        (folder / CALIBRATION_FILE).unlink(missing_ok=True)  # that of the result which this one replaces
    remove_people(folder)
    for number, person in enumerate(track.people, 1):
        write_run(folder / PEOPLE_FOLDER / str(number), person)
    record = {"format_version": FORMAT_VERSION, **track.record}
    (folder / RECORD_FILE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def remove_jointed_files(folder: Path) -> None:
    """Those of a result that is being replaced would pass as the new one's. A folder without a result is left alone."""
    if (folder / RECORD_FILE).is_file():
        for name in JOINTED_FILES:
            (folder / name).unlink(missing_ok=True)


def remove_people(folder: Path) -> None:
    """The results of an earlier run's people, and nothing else: a sequence's own people/ may be here too."""
    for person in _people_in(folder):
        remove_jointed_files(person)
        for name in (*FILES, CALIBRATION_FILE):
            (person / name).unlink(missing_ok=True)
        with suppress(OSError):
            person.rmdir()
            person.parent.rmdir()


def _people_in(folder: Path) -> list[Path]:
    numbered = [each.parent for each in folder.glob(f"{PEOPLE_FOLDER}/*/{RECORD_FILE}") if each.parent.name.isdecimal()]
    return sorted(numbered, key=lambda each: int(each.name))


def read_run(folder: Path) -> Track:
    return replace(_read_one(folder), people=tuple(map(_read_one, _people_in(folder))))


def _read_one(folder: Path) -> Track:
    record, motion = _read_record(folder), read_trc(folder / JOINTS_FILE)
    with parsing(folder / FRAMES_FILE, "frame table"):
        header, *rows = filter(None, read_lines(folder / FRAMES_FILE, limit_mb=256, most_lines=2 * MOST_FRAMES))
        if len(rows) != len(motion.joints):
            raise ValueError(f"it has {len(rows)} rows for {len(motion.joints)} frames")
        places = {column: place for place, column in enumerate(next(csv.reader([header])))}
        actions = [row[places["action"]] for row in csv.reader(rows)]
        points = {name: places[column] for name, column in _CONFIDENCE_COLUMNS.items() if column in places}
        confidence, *others = parse_table(rows, ",", [places["confidence"], *points.values()]).T
        if np.isnan(confidence).any():
            raise ValueError("a frame has no confidence")
    by_point = dict(zip(points, others, strict=True))
    trajectory = _read_trajectory(folder / TRAJECTORY_FILE, len(rows)) if "phase" in places else None
    by_joint, by_landmark = (stacked_columns(by_point, names) for names in (JOINTS, SHOWN_LANDMARKS))
    jointed = _read_jointed(folder, len(rows)) if (folder / POSES_FILE).is_file() else None
    return Track(motion, actions, confidence, record, by_joint, trajectory, by_landmark, jointed)


def _read_jointed(folder: Path, frames: int) -> JointedMotion:
    try:
        poses = np.load(folder / POSES_FILE, allow_pickle=False, mmap_mode="r")
        if poses.shape != (frames, DOFS) or poses.dtype.kind != "f":
            raise ValueError(f"the poses are not of {frames} frames")
        return JointedMotion(np.array(poses, float), ObservationStore.load(folder / OBSERVATIONS_FILE))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"{folder}: {POSES_FILE} or {OBSERVATIONS_FILE} is missing or damaged ({error}). The result opens without "
            "them, so delete both, or track the sequence again."
        ) from error


def _write_frames(path: Path, track: Track) -> None:
    columns = {"confidence": track.confidence}
    columns |= {_CONFIDENCE_COLUMNS[name]: values for name, values in track.point_confidence.items()}
    if track.trajectory:
        columns["phase"] = track.trajectory.phase.round(3) % 1
        columns["view_deg"] = track.trajectory.view_deg.round(3) % 360
    with path.open("w", newline="", encoding="utf-8") as file:
        file.write(",".join(["frame", "time_s", "action", *columns]) + "\r\n")
        numbers = table_lines(np.column_stack(list(columns.values())), 3, ",")
        quoted = {action: _quoted(action) for action in set(track.actions)}
        rows = zip(track.motion.times.tolist(), track.actions, numbers, strict=True)
        for frame, (time, action, cells) in enumerate(rows, track.motion.first_frame):
            file.write(f"{frame},{time:.6f},{quoted[action]}{cells}\r\n")


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(',"\r\n') else cell


def _read_record(folder: Path) -> RunRecord:
    with parsing(folder / RECORD_FILE, "run"):
        record: RunRecord = parse_json(folder / RECORD_FILE, read_text(folder / RECORD_FILE, limit_mb=16), 2_000_000)
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: was written by a newer Posefold. Upgrade to read it.")
        return _from_format_1(record) if record["format_version"] == 1 else record


def _from_format_1(record: RunRecord) -> RunRecord:
    """Its warnings had no codes. A re-track needs to know the one about gaps."""
    notices = [
        Notice(NoticeCode.GAPS if text.startswith("Nobody was found") else NoticeCode.OTHER, text)
        for text in record.get("warnings", [])
    ]
    return with_notices(record | {"format_version": 2}, notices)


def _read_trajectory(path: Path, frames: int) -> Trajectory:
    try:
        stored = read_npz(path, limit_mb=16 + frames // 64)  # a frame takes under 16 kB with the most cameras
        return Trajectory(**{field.name: stored[field.name] for field in fields(Trajectory)})
    except (ValueError, KeyError) as error:
        raise InputError(f"{path}: is missing or damaged ({error}). Track the sequence again.") from error
