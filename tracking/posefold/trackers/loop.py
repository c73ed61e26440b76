"""The one loop that takes every method through a recording, and the states that its person can be in."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, Protocol


class State(Enum):
    SEARCHING = auto()  # nobody has been found yet
    SIZING = auto()  # they are followed, and their body is still being measured
    FOLLOWING = auto()
    LOST = auto()  # they were followed, and are looked for again


class PersonTracker[Frame, Pose](Protocol):
    """What a method does with one person in one frame.

    `sizing_frames` is how long it measures the body for. After `patience` frames in a row that do not bear the person
    out, they are lost; and a run of more than `tolerance` such frames at the end of a stretch is no result.
    """

    sizing_frames: int
    patience: int
    tolerance: int

    def find(self, frame: Frame, state: State) -> Pose | None:
        """Looks for the person, and starts on them if they are there."""

    def follow(self, frame: Frame, state: State) -> tuple[Pose | None, int]:
        """Goes on from the last frame. Also returns for how many frames, up to this one, they have gone unseen."""

    def size(self, poses: list[Pose]) -> list[Pose]:
        """Settles the body on the latest frames, and returns better poses for those."""


class TrackingLoop[Frame, Pose]:
    """`poses` has an entry for each frame so far, and None for a gap."""

    def __init__(self, tracker: PersonTracker[Frame, Pose], state: State = State.SEARCHING) -> None:
        self.state = state
        self.poses: list[Pose | None] = []
        self._tracker, self._is_sized = tracker, state is not State.SEARCHING
        self._stretch = self._unseen = 0

    @property
    def is_following(self) -> bool:
        return self.state in (State.SIZING, State.FOLLOWING)

    def run(self, frames: Iterable[Frame], report: Report) -> None:
        for frame in frames:
            self.step(frame)
            if report(self):
                break
        self.end_stretch()

    def step(self, frame: Frame) -> None:
        if not self.is_following:
            pose = self._tracker.find(frame, self.state)
            if pose is not None:
                self.state = State.FOLLOWING if self._is_sized else State.SIZING
        else:
            pose, self._unseen = self._tracker.follow(frame, self.state)
        self.poses.append(pose)
        if not self.is_following:
            return
        self._stretch += 1
        if self._unseen > self._tracker.patience:
            self.end_stretch()
            self.state = State.LOST
        elif self.state is State.SIZING and self._stretch >= self._tracker.sizing_frames and not self._unseen:
            self._size(0)
            self.state, self._is_sized = State.FOLLOWING, True

    def end_stretch(self) -> None:
        unseen = min(self._unseen, self._stretch) if self._unseen > self._tracker.tolerance else 0
        self.poses[len(self.poses) - unseen :] = [None] * unseen
        if self.state is State.SIZING and self._stretch > unseen:
            self._size(unseen)
        self._stretch = self._unseen = 0

    def _size(self, unseen: int) -> None:
        latest = slice(len(self.poses) - self._stretch, len(self.poses) - unseen)
        self.poses[latest] = self._tracker.size([pose for pose in self.poses[latest] if pose is not None])


# Called after each frame. It returns True to end the loop there.
Report = Callable[[TrackingLoop[Any, Any]], bool]
