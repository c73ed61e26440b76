"""What an experiment found: a row for each method and setting, over its dataset."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any

from posefold.trackers.method import parameter_text
from posefold_web.jobs.models import Status
from posefold_web.runs.colours import colour_of
from posefold_web.runs.models import COVERAGE_BAND_PCT, Experiment, Run

_FIELDS = ("method", "parameters", "mean_error_mm", "coverage_pct", "seconds", "frame_count", "scorings", "sequence")


@dataclass
class Row:
    """Seeds are repeats of one setting, so they share a row."""

    method: str
    setting: str
    colour: str
    runs: list[Run] = field(default_factory=list)
    coverage_pct: float = 0
    is_best: bool = False
    is_fastest: bool = False

    @property
    def label(self) -> str:
        return f"{self.method} {self.setting}".strip()

    @property
    def done(self) -> list[Run]:
        return [run for run in self.runs if run.job.status == Status.DONE]

    @property
    def failed(self) -> int:
        return sum(run.job.status == Status.FAILED for run in self.runs)

    @property
    def errors_mm(self) -> list[float]:
        return [run.mean_error_mm for run in self.runs if run.mean_error_mm is not None]

    @property
    def mean_mm(self) -> float | None:
        return round(fmean(self.errors_mm), 2) if self.errors_mm else None

    @property
    def sd_mm(self) -> float | None:
        return round(stdev(self.errors_mm), 2) if len(self.errors_mm) > 1 else None

    @property
    def worst_mm(self) -> float | None:
        return max(self.errors_mm, default=None)

    @property
    def ms_per_frame(self) -> float | None:
        frames = sum(run.frame_count for run in self.done)
        return round(1000 * sum(run.seconds or 0 for run in self.done) / frames, 2) if frames else None

    def as_csv(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "setting": self.setting,
            "runs": len(self.runs),
            "done": len(self.done),
            "failed": self.failed,
            "mean_error_mm": self.mean_mm,
            "sd_error_mm": self.sd_mm,
            "worst_error_mm": self.worst_mm,
            "error_is_body_centred": self.method == "torus",
            "coverage_pct": self.coverage_pct,
            "ms_per_frame": self.ms_per_frame,
            "best": self.is_best,
        }


def summarise(experiment: Experiment) -> list[Row]:
    """In the order of the experiment's own methods and values."""
    runs = Run.listed(experiment.dataset.team).filter(experiment=experiment).order_by("created", "number")
    by_variant: dict[tuple[str, str], Row] = {}
    for run in runs.select_related("job").only(*_FIELDS, "job__status"):
        swept = (name for name in experiment.sweep if name in run.parameters)
        variant = run.method, " ".join(f"{name}={parameter_text(run.parameters[name])}" for name in swept)
        by_variant.setdefault(variant, Row(*variant, colour_of(len(by_variant)))).runs.append(run)
    rows = list(by_variant.values())
    sequences = {run.sequence_id for row in rows for run in row.runs}
    for row in rows:  # a sequence that it failed on, or could not take, counts as none covered
        seeds = Counter(run.sequence_id for run in row.runs)
        covered = sum((run.coverage_pct or 0) / seeds[run.sequence_id] for run in row.done)
        row.coverage_pct = round(covered / len(sequences), 1)
    _mark_the_best(rows)
    return rows


def _mark_the_best(rows: list[Row]) -> None:
    """Among those that did as much of the work as any: leaving out what is hard must not win."""
    rivals = [row for row in rows if row.done and row.method != "torus"] or [row for row in rows if row.done]
    if len(rivals) < 2:
        return

    def work_done(row: Row) -> tuple[int, float]:
        return len({run.sequence_id for run in row.done}), len(row.done) / len(row.runs)

    most = max(map(work_done, rivals))
    rivals = [row for row in rivals if work_done(row) == most]
    widest_pct = max(row.coverage_pct for row in rivals)
    rivals = [row for row in rivals if row.coverage_pct >= widest_pct - COVERAGE_BAND_PCT]
    least_mm = min((row.mean_mm for row in rivals if row.mean_mm is not None), default=-1)
    least_ms = min(row.ms_per_frame or 0 for row in rivals)
    for row in rivals:
        row.is_best, row.is_fastest = row.mean_mm == least_mm, row.ms_per_frame == least_ms
