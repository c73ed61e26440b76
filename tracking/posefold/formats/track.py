"""A tracker's result, and the folder that holds it."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.formats.motion import Motion
from posefold.formats.text import parsing, read_text
from posefold.formats.trc import read_trc, write_trc

FORMAT_VERSION = 1
FILES = JOINTS_FILE, FRAMES_FILE, RECORD_FILE = ("joints.trc", "frames.csv", "run.json")


@dataclass(frozen=True, eq=False)
class Track:
    """`actions` and `confidence` have one entry a frame; in a gap they are "" and 0. `record` is run.json."""

    motion: Motion
    actions: list[str]
    confidence: Array
    record: dict[str, Any]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_trc(folder / JOINTS_FILE, self.motion)
        with (folder / FRAMES_FILE).open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["frame", "time_s", "action", "confidence"])
            rows = zip(self.motion.times, self.actions, self.confidence, strict=True)
            for frame, (time, action, confidence) in enumerate(rows, self.motion.first_frame):
                table.writerow([frame, f"{time:.6f}", action, f"{confidence:.3f}"])
        record = {"format_version": FORMAT_VERSION, **self.record}
        (folder / RECORD_FILE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        with parsing(folder / RECORD_FILE, "run"):
            record = json.loads(read_text(folder / RECORD_FILE, limit_mb=16))
            if record["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder}: was written by a newer Posefold. Upgrade to read it.")
        motion = read_trc(folder / JOINTS_FILE)
        with parsing(folder / FRAMES_FILE, "frame table"):
            rows = list(csv.DictReader(read_text(folder / FRAMES_FILE, limit_mb=128).splitlines()))
            if len(rows) != len(motion.joints):
                raise ValueError(f"it has {len(rows)} rows for {len(motion.joints)} frames")
            return cls(
                motion, [row["action"] for row in rows], np.array([float(r["confidence"]) for r in rows]), record
            )
