"""One run's figures, and picking from many."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from posefold.data.record import (
    RunRecord,
)
from posefold.experiments.plan import Trial


@dataclass(frozen=True)
class Row:
    """`report` is from `evaluate`, and `record` is the run's run.json."""

    trial: Trial
    scene: str
    report: dict[str, Any]
    record: RunRecord


def select(rows: list[Row], **wanted: str) -> list[Row]:
    return [row for row in rows if all(getattr(row.trial, name) == value for name, value in wanted.items())]


def grouped(rows: list[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def mean_of(rows: list[Row], measure: str) -> float | None:
    """Over the sequences that have it."""
    values = [row.report[measure] for row in rows if row.report.get(measure) is not None]
    return fmean(values) if values else None
