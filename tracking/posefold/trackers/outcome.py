"""What following a person gives, before it is made a Track."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter

from posefold.arrays import Array
from posefold.data.notices import Notice
from posefold.trackers.search import Search, Stage


@dataclass(frozen=True, eq=False)
class Estimate:
    """Of one frame. Only `auto` has a confidence for each joint, and `feet`: the FEET, each from its ankle."""

    pose: Array
    action: str
    confidence: float
    joint_confidence: Array | None = None
    feet: Array | None = None


# Called after each frame with the estimates so far. It returns True to end the run there.
Report = Callable[[list[Estimate | None]], bool]


@dataclass
class StartElsewhere(Exception):
    """The start pose is not on a person in this frame of the run. `seen` is the middle of whoever is in view."""

    frame: int
    pose: Array
    seen: Array | None = None


class StageTimer:
    """Runs stages, and adds up their seconds and evaluations by kind."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.evaluations: dict[str, int] = defaultdict(int)
        self.network_calls = 0

    def run(self, stage: Stage, search: Search, label: str | None = None) -> None:
        label = label or _label(stage)
        started, evaluations = perf_counter(), search.evaluations
        stage(search)
        self.seconds[label] += perf_counter() - started
        self.evaluations[label] += search.evaluations - evaluations


@dataclass(frozen=True, eq=False)
class Outcome:
    """`estimates` has None for a gap; `search` is as it ended, or None if nobody was found.

    `disagreement_mm` is how far the worst camera's keypoints usually were from the body.
    """

    estimates: list[Estimate | None]
    search: Search | None
    timer: StageTimer
    cues: list[str]
    notices: list[Notice] = field(default_factory=list)
    disagreement_mm: float | None = None


def _label(stage: Stage) -> str:
    name: str = getattr(stage, "label", getattr(stage, "__name__", type(stage).__name__))
    return name if name.islower() else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
