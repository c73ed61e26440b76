"""What belongs to the cameras, whoever is in view: their pictures, read ahead, and their backgrounds."""

import os
from collections import deque
from collections.abc import Collection, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from itertools import islice, repeat
from math import prod
from typing import NamedTuple, Self

import numpy as np

from posefold.arrays import Array, Size
from posefold.formats.sequence import Sequence
from posefold.formats.view import View
from posefold.perception.hull.cones import ConeMaker, Hull
from posefold.perception.hull.stream import hull_from
from posefold.perception.keypoints.sources import keypoint_source
from posefold.perception.pictures import background_of, sizes_for_the_person
from posefold.perception.prefetch import side_by_side
from posefold.perception.segmentation.background import Background
from posefold.perception.segmentation.outline import OutlineFinder
from posefold.perception.segmentation.silhouette import BackgroundSubtractor, silhouette_from_mask

# Keypoints are asked for this far ahead, so that the network runs beside the fit. A fixed lead, unlike taking
# results whenever they are ready, gives the same output on every run.
_LEAD_S = 0.1
_PIXELS_AHEAD, _BACKWARD_PIXELS = 30_000_000, 60_000_000
# Between outline points, with up to four cameras; more cameras share the same number.
_OUTLINE_SPACING_MM = 65.0


class Shot(NamedTuple):
    """A camera's picture and ready mask. One that is not running has neither."""

    picture: Array | None = None
    mask: Array | None = None

    @property
    def image(self) -> Array | None:
        return self.mask if self.picture is None else self.picture


class Moment(NamedTuple):
    """A frame of every camera. `shots[0]` is its own and later ones lead it, by `step` frames each."""

    frame: int
    step: int
    shots: list[list[Shot]]
    previous: list[Shot] | None


class FrameSource:
    """A context manager. What it has learned of the backgrounds serves every pass over the footage."""

    def __init__(self, sequence: Sequence, cues: Collection[str]) -> None:
        self._sequence, self._views = sequence, sequence.views
        self._sizes = dict(zip(self._views, sizes_for_the_person(sequence.cameras), strict=True))
        self.cameras = [view.camera.resized(size) for view, size in self._sizes.items()]
        self.lead = min(max(round(_LEAD_S * sequence.fps), 2), 8)
        self.outline_spacing_mm = _OUTLINE_SPACING_MM * max(1, len(self.cameras) / 4)
        self.uses_outlines = "silhouette" in cues
        sources = {
            n: keypoint_source(view, self._sizes[view]) for n, view in enumerate(self._views) if "keypoints" in cues
        }
        self.keypoint_sources = {camera: source for camera, source in sources.items() if source}
        if len(self.keypoint_sources) < 2:
            self.keypoint_sources = {}

    def __enter__(self) -> Self:
        self.pool = ThreadPoolExecutor(min(3, os.process_cpu_count() or 1))
        self._backgrounds = [self.pool.submit(self._background, view) for view in self._views]
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown(cancel_futures=True)

    def moments(self, frames: range) -> Generator[Moment]:
        """The range may run backward."""
        pixels = sum(map(prod, self._sizes.values()))
        depth, at_once = max(2, _PIXELS_AHEAD // pixels) if frames.step > 0 else 2, max(8, _BACKWARD_PIXELS // pixels)

        def read(view: View) -> Iterator[Shot]:
            return _shots(view, self._sizes[view], frames, at_once)

        with closing(side_by_side(self._views, read, count=len(frames), depth=depth)) as reader:
            shots, previous = deque(islice(reader, self.lead + 1)), None
            for frame in frames:
                if not shots:
                    return
                yield Moment(frame, frames.step, list(shots), previous)
                previous = shots.popleft()
                shots.extend(islice(reader, 1))

    def lag_s(self, camera: int, frame: int) -> float:
        """By how much a camera's picture is later than its frame, where the camera runs on a clock of its own."""
        picks, sequence = self._views[camera].picks, self._sequence
        if picks is None:
            return 0.0
        return self._own_times[camera][picks[frame]] - sequence.times[frame]

    def hull(self, moment: Moment) -> Hull | None:
        """Of the largest thing that is not background, wherever it is."""
        seen = []
        for (picture, mask), subtractor in zip(moment.shots[0], self._subtractors, strict=True):
            if mask is not None:
                seen.append(silhouette_from_mask(mask))
            else:
                seen.append(subtractor.silhouette(picture) if subtractor and picture is not None else None)
        return hull_from(self._cone_makers, seen) if any(seen) else None

    @cached_property
    def outline_finders(self) -> list[OutlineFinder]:
        return [
            OutlineFinder(camera, background.result(), self.outline_spacing_mm)
            for camera, background in zip(self.cameras, self._backgrounds, strict=True)
        ]

    def _background(self, view: View) -> Background | None:
        """With keypoints to say where the person is, one can be learned on the way, also where they hardly move."""
        needed = self.uses_outlines and not view.masks and (view.background or not self.keypoint_sources)
        return background_of(view, self._sizes[view]) if needed else None

    @cached_property
    def _own_times(self) -> list[Array]:
        sequence = self._sequence
        return [np.add(sequence.own_times(v)[0], sequence.offsets_s[v.camera.name]) for v in sequence.recordings]

    @cached_property
    def _subtractors(self) -> list[BackgroundSubtractor | None]:
        return [BackgroundSubtractor(known) if (known := each.result()) else None for each in self._backgrounds]

    @cached_property
    def _cone_makers(self) -> list[ConeMaker]:
        return [ConeMaker(camera, len(self.cameras)) for camera in self.cameras]


def _shots(view: View, size: Size, frames: range, at_once: int) -> Iterator[Shot]:
    """Video decodes only forward, so going backward takes it a stretch at a time."""
    if frames.step > 0:
        yield from _shots_from(view, size, frames.start)
        return
    for stretch in (frames[first : first + at_once] for first in range(0, len(frames), at_once)):
        yield from reversed(list(islice(_shots_from(view, size, stretch[-1]), len(stretch))))


def _shots_from(view: View, size: Size, start: int) -> Iterator[Shot]:
    pictures = view.video.frames(size, start=start) if view.video else repeat(None)
    masks = view.masks.frames(size, grey=True, start=start) if view.masks else repeat(None)
    shots = map(Shot, pictures, masks, strict=False)
    return (shot if view.is_running(frame) else Shot() for frame, shot in enumerate(shots, start))
