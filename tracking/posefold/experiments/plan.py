"""Which runs make up each experiment. Each is done with Posefold's settings and with the thesis's."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from posefold.errors import InputError

EXPERIMENTS = ("methods", "levels", "cost", "colour", "memory")
PRESETS = ("posefold", "thesis")
_LEVELS_FRAMES = 150  # as in the thesis's figure 5.9


@dataclass(frozen=True)
class Trial:
    """`series` names a line of the experiment's plot, and `setting` a point on it."""

    experiment: str
    preset: str
    series: str
    setting: str
    method: str
    parameters: dict[str, Any] = field(default_factory=dict)
    most_frames: int | None = None


def trials(experiments: Collection[str]) -> list[Trial]:
    for name in set(experiments) - set(EXPERIMENTS):
        raise InputError(f"There is no experiment named {name}. Choose from {', '.join(EXPERIMENTS)}.")
    return [trial for preset in PRESETS for trial in _trials(preset) if trial.experiment in experiments]


def _trials(preset: str) -> Iterator[Trial]:
    for method in ("mp", "pf-tle", "lc", "mplc", "hms", "hms-ma", "apf"):
        yield Trial("methods", preset, method, "", method)
    for deepest in range(1, 6):
        levels = ",".join(map(str, range(1, deepest + 1)))
        for percent in (20, 40, 60, 80, 100):
            parameters = {"levels": levels, "threshold": percent / 100}
            yield Trial("levels", preset, f"hms({levels})", str(percent), "hms", parameters, _LEVELS_FRAMES)
    for percent in (20, 40, 60, 80, 100):
        yield Trial("cost", preset, "hms", f"T = {percent}%", "hms", {"threshold": percent / 100})
    layers = 5 if preset == "thesis" else 20
    for evaluations in (250, 500, 1000):
        yield Trial("cost", preset, "apf", str(evaluations), "apf", {"particles": evaluations // layers})
    for series, cues in (("without colour", "silhouette"), ("with colour", "silhouette,colour")):
        yield Trial("colour", preset, series, "", "hms", {"cues": cues})
    for memory in (1, 2, 5, 10, 20, 40):
        yield Trial("memory", preset, "hms-ma", str(memory), "hms-ma", {"memory": memory})
