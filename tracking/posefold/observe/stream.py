"""From a sequence's files to one hull for each frame. Decoding and segmenting run ahead, on the other cores."""

import os
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from queue import Empty, Queue
from typing import Generic, Self, TypeVar

import numpy as np

from posefold.arrays import Array
from posefold.formats.footage import Size, size_within
from posefold.formats.sequence import Sequence, View
from posefold.observe.background import Background
from posefold.observe.hull import ConeMaker, Hull, build_hull
from posefold.observe.silhouette import BackgroundSubtractor, Silhouette, silhouette_from_mask

# At this size a pixel is about 5 mm of a person who fills half of the picture; more only costs time.
_LONGEST_SIDE_PX = 960
_EMPTY_CLIP_SAMPLES = 5
_FOOTAGE_SAMPLES = 21
_FRAMES_AHEAD = 48
_GREY_CHROMA = 12

Item = TypeVar("Item")


def hulls(
    sequence: Sequence, *, start: int = 0, stop: int | None = None, colour: bool = False
) -> Generator[Hull | None]:
    """One for each frame until the shortest footage ends; None where nobody is in view.

    With `colour`, hulls have a coloured surface, from the cameras whose videos are not grey.
    """
    views = sequence.views
    # One core is left to the reader. More threads than cores only queue for the interpreter's lock.
    share = -(-len(views) // max(1, (os.cpu_count() or 1) - 1))
    with ExitStack() as stack:
        groups = [
            stack.enter_context(_Ahead(_side_by_side(views[first : first + share], start, stop, colour)))
            for first in range(0, len(views), share)
        ]
        makers = [ConeMaker(view.camera.resized(working_size(view)), len(views)) for view in views]
        for frame in zip(*groups, strict=False):
            cones = [seen and maker.cone(seen) for maker, seen in zip(makers, chain(*frame), strict=True)]
            yield build_hull([cone for cone in cones if cone])


def working_size(view: View) -> Size:
    return size_within(view.camera.known_size, _LONGEST_SIDE_PX)


def silhouettes(view: View, *, start: int = 0, colour: bool = False) -> Iterator[Silhouette | None]:
    """At the view's working size. Ready masks are preferred to the video."""
    size = working_size(view)
    colour = colour and view.video is not None and not _is_grey(next(view.video.frames(size)))
    pictures = view.footage.frames(size, start=start)
    if view.masks:
        masked = map(silhouette_from_mask, view.masks.frames(size, grey=True, start=start))
        if not colour:
            return masked
        pairs: Iterator[tuple[Silhouette | None, Array]] = zip(masked, pictures, strict=False)
    else:
        empty = view.background
        samples = empty.samples(size, _EMPTY_CLIP_SAMPLES) if empty else view.footage.samples(size, _FOOTAGE_SAMPLES)
        subtractor = BackgroundSubtractor(Background.from_samples(samples))
        pairs = ((subtractor.silhouette(picture), picture) for picture in pictures)
    return (seen.coloured(picture) if seen and colour else seen for seen, picture in pairs)


def _is_grey(picture: Array) -> bool:
    return bool(np.ptp(picture[::4, ::4], axis=2).max() < _GREY_CHROMA)


def _side_by_side(
    views: list[View], start: int, stop: int | None, colour: bool
) -> Iterator[tuple[Silhouette | None, ...]]:
    frames = zip(*(silhouettes(view, start=start, colour=colour) for view in views), strict=False)
    yield from islice(frames, stop and stop - start)


class _Ahead(Generic[Item]):
    """Runs an iterator in a thread, a bounded way ahead of its reader, who also gets its exception."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._queue: Queue[tuple[Item] | Exception | None] = Queue(_FRAMES_AHEAD)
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
