"""A tracker's result, and the folder that holds it."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.data.motion import Motion
from posefold.data.trajectory import Trajectory
from posefold.errors import InputError
from posefold.formats.motion.trc import read_trc, write_trc
from posefold.formats.text import parsing, read_text

FORMAT_VERSION = 1
FILES = JOINTS_FILE, FRAMES_FILE, RECORD_FILE = ("joints.trc", "frames.csv", "run.json")
# Not calibration.toml, which would be the user's own if the result were written into the sequence.
CALIBRATION_FILE = "cameras.toml"
_JOINT_COLUMNS = [f"{joint}_confidence" for joint in JOINTS]


@dataclass(frozen=True, eq=False)
class Track:
    """`actions` and `confidence` have one entry a frame; in a gap they are "" and 0. `record` is run.json.

    `joint_confidence` is (frames, 15), from the methods that have one. With a `trajectory`, the poses are a cycle's
    own, body-centred, and were not measured.
    """

    motion: Motion
    actions: list[str]
    confidence: Array
    record: dict[str, Any]
    joint_confidence: Array | None = None
    trajectory: Trajectory | None = None

    def save(self, folder: str | Path) -> None:
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_trc(folder / JOINTS_FILE, self.motion)
        columns = {"confidence": self.confidence}
        if self.joint_confidence is not None:
            columns |= zip(_JOINT_COLUMNS, self.joint_confidence.T, strict=True)
        if self.trajectory:
            self.trajectory.save(folder)
            columns["phase"] = self.trajectory.phase.round(3) % 1
            columns["view_deg"] = self.trajectory.view_deg.round(3) % 360
        with (folder / FRAMES_FILE).open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["frame", "time_s", "action", *columns])
            rows = zip(self.motion.times, self.actions, np.column_stack(list(columns.values())).tolist(), strict=True)
            numbers = ",".join(["%.3f"] * len(columns))
            for frame, (time, action, values) in enumerate(rows, self.motion.first_frame):
                table.writerow([frame, f"{time:.6f}", action, *(numbers % tuple(values)).replace("nan", "").split(",")])
        if "rig" in self.record:
            (folder / CALIBRATION_FILE).write_text(self.record["rig"]["calibration"], encoding="utf-8")
        elif (folder / RECORD_FILE).is_file() and b'"rig": {' in (folder / RECORD_FILE).read_bytes():
            (folder / CALIBRATION_FILE).unlink(missing_ok=True)  # that of the result which this one replaces
        record = {"format_version": FORMAT_VERSION, **self.record}
        (folder / RECORD_FILE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        with parsing(folder / RECORD_FILE, "run"):
            record = json.loads(read_text(folder / RECORD_FILE, limit_mb=16))
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder}: was written by a newer Posefold. Upgrade to read it.")
        motion = read_trc(folder / JOINTS_FILE)
        with parsing(folder / FRAMES_FILE, "frame table"):
            rows = list(csv.DictReader(read_text(folder / FRAMES_FILE, limit_mb=128).splitlines()))
            if len(rows) != len(motion.joints):
                raise ValueError(f"it has {len(rows)} rows for {len(motion.joints)} frames")
            confidence = np.array([row["confidence"] for row in rows], float)
            by_joint = (
                np.array([[row[name] for name in _JOINT_COLUMNS] for row in rows], float)
                if _JOINT_COLUMNS[0] in rows[0]
                else None
            )
        trajectory = Trajectory.load(folder) if "phase" in rows[0] else None
        return cls(motion, [row["action"] for row in rows], confidence, record, by_joint, trajectory)
