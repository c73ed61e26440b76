"""What the commands show while they work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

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


def announce_compiling() -> None:
    """Say why a first run pauses."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                print("Compiling for this processor, which can take a minute. Later runs reuse it.", file=sys.stderr)

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Announcer())


def summarise_run(record: dict[str, Any]) -> None:
    for warning in record["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)
    for name, strides in record.get("strides", {}).items():
        times = strides["stride_times_s"]
        typical = f", {median(times):.2f} s a stride (the median of {len(times)})" if times else ""
        print(f"{name}: {strides['cadence_steps_per_min']:.0f} steps a minute{typical}")
