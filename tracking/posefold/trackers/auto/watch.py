"""The cameras, as `auto` uses them: pictures read ahead, and keypoints asked for before they are needed."""

import os
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, repeat
from math import prod
from typing import NamedTuple, Self

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import LEFT_HIP, LEFT_KNEE, PELVIS, RIGHT_HIP, RIGHT_KNEE, THORAX
from posefold.formats.sequence import Sequence
from posefold.formats.view import View
from posefold.perception.evidence import Evidence
from posefold.perception.hull.cones import ConeMaker, Hull
from posefold.perception.hull.stream import background_of, hull_from, working_camera, working_size
from posefold.perception.keypoints.sources import NetworkKeypoints, Sighting, keypoint_source
from posefold.perception.prefetch import side_by_side
from posefold.perception.segmentation.background import Background
from posefold.perception.segmentation.outline import NO_OUTLINE, OutlineFinder
from posefold.perception.segmentation.silhouette import BackgroundSubtractor, silhouette_from_mask
from posefold.trackers.auto.guidance import Guidance

# Keypoints are asked for this far ahead, so that the network runs beside the fit. A fixed lead, unlike taking
# results whenever they are ready, gives the same output on every run.
_LEAD_S = 0.1
_PICTURES_AHEAD = 112
_BACKWARD_PIXELS = 80_000_000
# Between outline rays, with up to four cameras; more cameras share the same number of rays.
_RAY_SPACING_MM = 55.0


class Shot(NamedTuple):
    picture: Array | None
    mask: Array | None


_NO_SHOT = Shot(None, None)


class Watch:
    """A context manager. Iterating moves `frame` on through `frames`, which may run backward."""

    def __init__(self, sequence: Sequence, cues: Collection[str], frames: range, guidance: Guidance) -> None:
        self._views, self._frames, self.guidance = sequence.views, frames, guidance
        self.cameras = [working_camera(view) for view in self._views]
        self.frame = frames.start - frames.step
        self.lead = min(max(round(_LEAD_S * sequence.fps), 2), 8)
        self.network_calls = 0
        self.ray_spacing_mm = _RAY_SPACING_MM * max(1, len(self.cameras) / 4)
        sources = (
            {index: keypoint_source(view) for index, view in enumerate(self._views)} if "keypoints" in cues else {}
        )
        self.sources = {index: source for index, source in sources.items() if source}
        if len(self.sources) < 2:
            self.sources = {}
        self._uses_outlines = "silhouette" in cues
        self._shots: deque[list[Shot]] = deque()
        self._asked: dict[int, dict[int, Future[Sighting | None]]] = {}
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._pool = ThreadPoolExecutor(min(3, os.cpu_count() or 1))
        self._stack.callback(self._pool.shutdown, cancel_futures=True)
        self._backgrounds = [self._pool.submit(self._background, view) for view in self._views]
        reader = side_by_side(
            self._views,
            partial(_shots, frames=self._frames, cameras=len(self._views)),
            count=len(self._frames),
            depth=_PICTURES_AHEAD // len(self._views) if self._frames.step > 0 else 2,
        )
        self._reader = self._stack.enter_context(closing(reader))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __iter__(self) -> Iterator[int]:
        self._shots.extend(islice(self._reader, self.lead + 1))
        while self._shots:
            self.frame += self._frames.step
            yield self.frame
            self.forget_sightings()
            self._shots.popleft()
            self._shots.extend(islice(self._reader, 1))

    def ask(self, cameras: Collection[int], pose: Array, *, lead: int) -> None:
        """For keypoints of the person who will be about at `pose` in `lead` frames. It replaces an earlier request."""
        for camera in (c for c in cameras if lead < len(self._shots) and self.is_running(c, lead)):
            source, frame = self.sources[camera], self.frame + lead * self._frames.step
            self._asked.setdefault(frame, {})[camera] = self._pool.submit(
                source.sight, frame, self._picture(camera, lead), pose
            )
            self.network_calls += isinstance(source, NetworkKeypoints)

    def is_running(self, camera: int, lead: int = 0) -> bool:
        return self._shots[lead][camera] is not _NO_SHOT

    def sightings(self) -> dict[int, Sighting | None]:
        """Of the cameras that were asked about this frame."""
        found = {camera: asked.result() for camera, asked in self._asked.get(self.frame, {}).items()}
        if not (self.guidance.blind_spots or self.frame in self.guidance.pins):
            return found
        free = ~self.guidance.pinned_joints(self.frame)
        return {
            camera: s and replace(s, weights=s.weights * free * self.guidance.is_clear(self.frame, camera, s.rays))
            for camera, s in found.items()
        }

    def forget_sightings(self) -> None:
        self._asked.pop(self.frame, None)

    def rays_to_people(self, up: Array, effort: int) -> list[list[Array]]:
        found = {
            c: self._pool.submit(s.find_people, self.frame, self._picture(c, 0), up, effort)
            for c, s in self.sources.items()
            if self.is_running(c)
        }
        rays = [found[camera].result() if camera in found else [] for camera in range(len(self.cameras))]
        return [
            [ray for ray in own if self.guidance.is_clear(self.frame, camera, ray[None])[0]]
            for camera, own in enumerate(rays)
        ]

    def evidence(self, spheres: Array) -> Evidence:
        """Outlines near the spheres, and the keypoints that were asked for. Call it once a frame."""
        sightings = {camera: sighting for camera, sighting in self.sightings().items() if sighting}
        outlines = [
            self._finders[camera].find(*shot, spheres, sightings[camera].mask if camera in sightings else None)
            if shot is not _NO_SHOT
            else NO_OUTLINE
            for camera, shot in enumerate(self._shots[0] if self._uses_outlines else [])
        ] or [NO_OUTLINE]
        if self.guidance.blind_spots:
            outlines = [rays[:, self.guidance.is_clear(self.frame, n, rays[3:6].T)] for n, rays in enumerate(outlines)]
        pins = self.guidance.pins.get(self.frame, {})
        ray_cameras = np.arange(len(outlines)).repeat([rays.shape[1] for rays in outlines])
        return Evidence(
            np.ascontiguousarray(np.concatenate(outlines, axis=1)),
            [*(replace(s, mask=None) for s in sightings.values()), *pins.values()],
            ray_cameras,
            [*sightings, *pins],
        )

    def hull(self) -> Hull | None:
        """Of the largest thing that is not background, wherever it is."""
        seen = []
        for (picture, mask), subtractor in zip(self._shots[0], self._subtractors, strict=True):
            if mask is not None:
                seen.append(silhouette_from_mask(mask))
            else:
                seen.append(subtractor.silhouette(picture) if subtractor and picture is not None else None)
        return hull_from(self._cone_makers, seen) if any(seen) else None

    def clothes(self, pose: Array) -> Array | None:
        """The colours of the trunk and the thighs, (2, 3), over the cameras that see them."""
        parts = [
            np.linspace(pose[PELVIS], pose[THORAX], 8)[2:],
            np.linspace(pose[[LEFT_HIP, RIGHT_HIP]], pose[[LEFT_KNEE, RIGHT_KNEE]], 5)[1:4].reshape(-1, 3),
        ]
        colours = []
        for camera, (picture, _) in zip(self.cameras, self._shots[0], strict=True):
            if picture is not None and camera.sees(pose[PELVIS]):
                pixels = camera.project(np.array(parts)).clip(0, np.subtract(camera.known_size, 1)).astype(int)
                colours.append(picture[pixels[..., 1], pixels[..., 0]])
        return np.median(colours, axis=(0, 2)) if colours else None

    def _picture(self, camera: int, lead: int) -> Array:
        shot = self._shots[lead][camera]
        picture = shot.mask if shot.picture is None else shot.picture
        assert picture is not None
        return picture

    def _background(self, view: View) -> Background | None:
        """With keypoints to say where the person is, one can be learned on the way, also where they hardly move."""
        needed = self._uses_outlines and not view.masks and (view.background or not self.sources)
        return background_of(view) if needed else None

    @cached_property
    def _finders(self) -> list[OutlineFinder]:
        return [
            OutlineFinder(c, b.result(), self.ray_spacing_mm)
            for c, b in zip(self.cameras, self._backgrounds, strict=True)
        ]

    @cached_property
    def _subtractors(self) -> list[BackgroundSubtractor | None]:
        return [
            BackgroundSubtractor(known) if (known := background.result()) else None for background in self._backgrounds
        ]

    @cached_property
    def _cone_makers(self) -> list[ConeMaker]:
        return [ConeMaker(camera, len(self.cameras)) for camera in self.cameras]


def _shots(view: View, frames: range, cameras: int) -> Iterator[Shot]:
    """Video decodes only forward, so going backward takes it a stretch at a time."""
    if frames.step > 0:
        yield from _shots_from(view, frames.start)
        return
    at_once = max(8, _BACKWARD_PIXELS // (cameras * prod(working_size(view))))
    for stretch in (frames[first : first + at_once] for first in range(0, len(frames), at_once)):
        yield from reversed(list(islice(_shots_from(view, stretch[-1]), len(stretch))))


def _shots_from(view: View, start: int) -> Iterator[Shot]:
    size = working_size(view)
    pictures = view.video.frames(size, start=start) if view.video else repeat(None)
    masks = view.masks.frames(size, grey=True, start=start) if view.masks else repeat(None)
    shots = map(Shot, pictures, masks)
    return (shot if view.is_running(frame) else _NO_SHOT for frame, shot in enumerate(shots, start))
