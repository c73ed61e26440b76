"""What the commands show while they work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
