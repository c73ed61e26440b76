"""What the trackers share beside their results: the stages' timer, and the error of a start pose that is elsewhere."""

import re
from collections import defaultdict
from dataclasses import dataclass
from time import perf_counter

from posefold.arrays import Array
from posefold.trackers.search import Search, Stage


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


def _label(stage: Stage) -> str:
    name: str = getattr(stage, "label", getattr(stage, "__name__", type(stage).__name__))
    return name if name.islower() else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
