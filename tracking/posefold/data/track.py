"""A tracker's result."""

from dataclasses import dataclass
from pathlib import Path

from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.data.record import (
    RunRecord,
)
from posefold.data.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Track:
    """`actions` and `confidence` have one entry a frame; in a gap they are "" and 0. `record` is run.json.

    `joint_confidence` is (frames, 15), from the methods that have one. With a `trajectory`, the poses are a cycle's
    own, body-centred, and were not measured.
    """

    motion: Motion
    actions: list[str]
    confidence: Array
    record: RunRecord
    joint_confidence: Array | None = None
    trajectory: Trajectory | None = None

    def save(self, folder: str | Path) -> None:
        from posefold.formats.run_folder import write_run

        write_run(Path(folder), self)

    @staticmethod
    def load(folder: str | Path) -> "Track":
        from posefold.formats.run_folder import read_run

        return read_run(Path(folder))
