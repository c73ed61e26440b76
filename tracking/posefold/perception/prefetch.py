"""Reading cameras side by side, ahead of their reader, on the other cores."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from queue import Empty, Queue
from typing import Self

from posefold.formats.view import View

_LARGE_SIDE_PX = 1280


def side_by_side[Item](
    views: list[View], read: Callable[[View], Iterator[Item]], *, count: int | None, depth: int
) -> Generator[list[Item]]:
    """An item from each view at a time, until the shortest ends. Up to `depth` frames wait in memory."""

    def read_group(group: list[View]) -> Iterator[tuple[Item, ...]]:
        yield from islice(zip(*map(read, group), strict=False), count)

    # More threads than cores only queue for the interpreter's lock. The reader keeps one, unless decoding is slow.
    large = max(max(view.footage.size) for view in views) >= _LARGE_SIDE_PX
    share = -(-len(views) // max(1, (os.process_cpu_count() or 1) - (not large)))
    with ExitStack() as stack:
        groups = [
            stack.enter_context(_Ahead(read_group(views[n : n + share]), depth)) for n in range(0, len(views), share)
        ]
        for frame in zip(*groups, strict=False):
            yield list(chain(*frame))


class _Ahead[Item]:
    """Runs an iterator in a thread, a bounded way ahead of its reader, who also gets its exception."""

    def __init__(self, items: Iterable[Item], depth: int) -> None:
        self._queue: Queue[tuple[Item] | Exception | None] = Queue(depth)
        self._abandoned = False
        self._thread = threading.Thread(target=self._fill, args=[items], daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True
        with suppress(Empty):
            while True:
                self._queue.get_nowait()
        self._thread.join()

    def __iter__(self) -> Iterator[Item]:
        while (entry := self._queue.get()) is not None:
            if isinstance(entry, Exception):
                raise entry
            yield entry[0]

    def _fill(self, items: Iterable[Item]) -> None:
        try:
            for item in items:
                self._queue.put((item,))
                if self._abandoned:
                    return
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)
