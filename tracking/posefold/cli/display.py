"""What the commands show while they work."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from statistics import median
from typing import Any

from posefold.data.record import (
    RunRecord,
)
from posefold.progress import Progress, ignore_progress


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """On a terminal only."""
    if not sys.stderr.isatty():
        yield ignore_progress
        return
    from rich import console, progress

    columns = [*progress.Progress.get_default_columns(), progress.MofNCompleteColumn()]
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def announcing_compiles() -> AbstractContextManager[None]:
    """Say why a first run pauses."""
    from posefold.arrays import on_compiling

    @cache
    def announce() -> None:
        print("Compiling for this processor, which can take a minute. Later runs reuse it.", file=sys.stderr)

    return on_compiling(announce)


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def summarise_rig(rig: Mapping[str, Any]) -> None:
    for name, offset_s in rig["offsets_s"].items():
        fit = f"; keypoints miss by {rig['residuals_px'][name]:.1f} px" if name in rig["residuals_px"] else ""
        print(f"{name:12} starts at {offset_s:+.3f} s{fit}")
    print("\n".join(finding["text"] for finding in rig["findings"]) or "The cameras agree.")


def summarise_run(record: RunRecord, people: Sequence[RunRecord] = ()) -> None:
    """With `people`, a warning that they all have is given once."""
    shared = [text for text in record["warnings"] if all(text in each["warnings"] for each in people)]
    warn(shared)
    for number, each in enumerate(people, 1):
        print(f"Person {number}{' (main)' * (number == 1)}: {each['body']['height_mm']} mm tall, in people/{number}")
        warn([f"Person {number}: {text}" for text in each["warnings"] if text not in shared])
        _summarise_gait(each)
    if not people:
        _summarise_gait(record)


def _summarise_gait(record: RunRecord) -> None:
    for name, gait in record.get("gait", {}).items():
        pace = f"{gait['cadence_steps_per_min']:.0f} steps a minute, {gait['speed_m_per_s']:.2f} m/s"
        print(f"{name}: {pace}, {gait['stride_length_mm']} mm a stride (the mean of {gait['strides']})")
    for name, strides in record.get("strides", {}).items():
        times = strides["stride_times_s"]
        typical = f", {median(times):.2f} s a stride (the median of {len(times)})" if times else ""
        print(f"{name}: {strides['cadence_steps_per_min']:.0f} steps a minute{typical}")
