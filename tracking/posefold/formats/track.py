"""A tracker's result, and the folder that holds it."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.errors import InputError
from posefold.formats.motion import Motion
from posefold.formats.text import parsing, read_text
from posefold.formats.trc import read_trc, write_trc

FORMAT_VERSION = 1
FILES = JOINTS_FILE, FRAMES_FILE, RECORD_FILE = ("joints.trc", "frames.csv", "run.json")
_JOINT_COLUMNS = [f"{joint}_confidence" for joint in JOINTS]


@dataclass(frozen=True, eq=False)
class Track:
    """`actions` and `confidence` have one entry a frame; in a gap they are "" and 0. `record` is run.json.

    `joint_confidence` is (frames, 15), from the methods that have one.
    """

    motion: Motion
    actions: list[str]
    confidence: Array
    record: dict[str, Any]
    joint_confidence: Array | None = None

    def save(self, folder: str | Path) -> None:
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_trc(folder / JOINTS_FILE, self.motion)
        with (folder / FRAMES_FILE).open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            by_joint = np.empty((len(self.actions), 0)) if self.joint_confidence is None else self.joint_confidence
            table.writerow(["frame", "time_s", "action", "confidence", *_JOINT_COLUMNS[: by_joint.shape[1]]])
            rows = zip(
                self.motion.times, self.actions, np.column_stack([self.confidence, by_joint]).tolist(), strict=True
            )
            for frame, (time, action, confidences) in enumerate(rows, self.motion.first_frame):
                table.writerow([frame, f"{time:.6f}", action, *(f"{value:.3f}" for value in confidences)])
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
            return cls(motion, [row["action"] for row in rows], confidence, record, by_joint)
