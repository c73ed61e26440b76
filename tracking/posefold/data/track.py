"""A tracker's result."""

from dataclasses import dataclass
from pathlib import Path

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, SHOWN_LANDMARKS
from posefold.data.columns import known_columns
from posefold.data.jointed import JointedMotion
from posefold.data.motion import Motion
from posefold.data.record import (
    RunRecord,
)
from posefold.data.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Track:
    """`actions` and `confidence` have one entry a frame; in a gap they are "" and 0. `record` is run.json.

    `joint_confidence` is (frames, 15), from the methods that have one. `landmark_confidence` is (frames, 5), for the
    SHOWN_LANDMARKS, and NaN throughout for one that is not known. With a `trajectory`, the poses are a cycle's own,
    body-centred, and were not measured. `jointed` is there for a run of `auto`.

    With the parameter `people`, it is the main person's, and `people` has everyone's, the main person first.
    """

    motion: Motion
    actions: list[str]
    confidence: Array
    record: RunRecord
    joint_confidence: Array | None = None
    trajectory: Trajectory | None = None
    landmark_confidence: Array | None = None
    jointed: JointedMotion | None = None
    people: tuple[Track, ...] = ()

    @property
    def point_confidence(self) -> dict[str, Array]:
        """By frame, for each joint and landmark that has one."""
        return known_columns(self.joint_confidence, JOINTS) | known_columns(self.landmark_confidence, SHOWN_LANDMARKS)

    def save(self, folder: str | Path) -> None:
        from posefold.formats.run_folder import write_run

        write_run(Path(folder), self)

    @staticmethod
    def load(folder: str | Path) -> Track:
        from posefold.formats.run_folder import read_run

        return read_run(Path(folder))
