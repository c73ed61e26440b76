"""Long tasks side by side, with one report of their progress."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import partial

from posefold.progress import Progress

_MOST_AT_ONCE = 4  # each may hold a decoder and an encoder in memory


def in_threads[Result](tasks: Sequence[Callable[[Progress], Result]], total: int, progress: Progress) -> list[Result]:
    """`progress` gets the sum of the tasks' own, in the caller's thread. If it raises, they all stop."""
    counts, abandoned = [0] * len(tasks), threading.Event()

    def count(index: int, done: int, _: int) -> None:
        counts[index] = done
        if abandoned.is_set():
            raise CancelledError

    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MOST_AT_ONCE)) as pool:
        running = [pool.submit(task, partial(count, index)) for index, task in enumerate(tasks)]
        try:
            while wait(running, 0.1).not_done:
                progress(sum(counts), total)
        finally:
            abandoned.set()
    return [each.result() for each in running]
