"""Observing one person in the cameras' pictures: keypoints asked for ahead of time, outlines and flow."""

from collections.abc import Collection
from concurrent.futures import Future
from itertools import cycle, islice

import numpy as np

from posefold.arrays import Array
from posefold.data.observations import joined
from posefold.perception.flow import measure_flow
from posefold.perception.keypoints.sources import NetworkKeypoints, Sighting
from posefold.perception.occlusion import Neighbour, is_mostly_hidden, own_observations, painted_over
from posefold.trackers.auto.frame_source import FrameSource, Moment

# More cameras than this take turns at flow; and at outlines too, where frames follow each other this fast.
_FEW_CAMERAS, _FAST_HZ = 3, 45
Asked = dict[int, Future[Sighting | None]]  # by camera


class Observer:
    """Poses here are the 15 joints. It `is_idle` until it has been asked about the frames ahead.

    `others` are the people round this one in the present frame. Nothing of theirs is observed.
    """

    def __init__(self, source: FrameSource, fps: float) -> None:
        self.source, self._fps = source, fps
        self.network_calls, self.is_idle = 0, True
        networked = [n for n, each in source.keypoint_sources.items() if isinstance(each, NetworkKeypoints)]
        self._ready = [camera for camera in source.keypoint_sources if camera not in networked]
        self._turns, self._most_calls, self._due = cycle(networked), len(networked), 0.0
        self._asked: dict[int, Asked] = {}
        self.others: list[Neighbour] = []

    def request(self, moment: Moment, cameras: Collection[int], pose: Array, *, lead: int = 0) -> None:
        """Keypoints of the person who will be about at `pose` in `lead` frames. It replaces an earlier request."""
        frame = moment.frame + lead * moment.step
        others = [other.joints(lead) for other in self.others]
        for camera in cameras if lead < len(moment.shots) else ():
            if (image := moment.shots[lead][camera].image) is not None and not self._is_hidden(camera, pose, lead):
                asked = self.source.pool.submit(self._sight, camera, frame, image, pose, others)
                self._asked.setdefault(frame, {})[camera] = asked
                self.network_calls += camera not in self._ready

    def _is_hidden(self, camera: int, pose: Array, lead: int) -> bool:
        return is_mostly_hidden(self.source.cameras[camera], pose, self.others, lead)

    def _sight(self, camera: int, frame: int, image: Array, pose: Array, others: list[Array]) -> Sighting | None:
        if camera not in self._ready:
            image = painted_over(image, self.source.cameras[camera], others, pose)
        sighting = self.source.keypoint_sources[camera].sight(frame, image, pose)
        is_anothers = sighting and any(sighting.mean_miss(other) < sighting.mean_miss(pose) for other in others)
        return None if is_anothers else sighting

    def request_in_turn(self, moment: Moment, pose: Array, calls_a_second: float, *, lead: int) -> None:
        """From the network, of one camera after another; and from all of the ready keypoints, which cost nothing."""
        self.is_idle = False
        calls, self._due = divmod(self._due + calls_a_second / self._fps, 1)
        round_of_turns = (next(self._turns) for _ in range(self._most_calls))
        in_turn = list(islice((n for n in round_of_turns if not self._is_hidden(n, pose, lead)), int(calls)))
        self.request(moment, [*self._ready, *in_turn], pose, lead=lead)

    def sightings(self, moment: Moment) -> dict[int, Sighting | None]:
        """Of the cameras that were asked about this frame."""
        return {camera: asked.result() for camera, asked in self._asked.get(moment.frame, {}).items()}

    def asked_about(self, moment: Moment) -> Asked:
        return dict(self._asked.get(moment.frame, {}))

    def forget(self, frame: int) -> None:
        self._asked.pop(frame, None)

    def adopt(self, frame: int, asked: Asked) -> None:
        """What was asked about this person when they were found."""
        self._asked[frame] = asked

    def reset(self) -> None:
        self._asked, self.is_idle = {}, True

    def observe(self, moment: Moment, markers: Array, previous_markers: Array | None) -> Array:
        """Near the body's expected `markers`. With those of the last frame, there is flow too."""
        source, parts = self.source, []

        def keep(observations: Array, camera: int, frame: int) -> None:
            observations = own_observations(observations, source.cameras[camera], markers, self.others).copy()
            observations["camera"], observations["frame"] = camera, frame
            observations["lag_s"] = source.lag_s(camera, frame)
            parts.append(observations)

        def is_fresh(camera: int, frame: int) -> bool:
            """A slower camera's picture is repeated, and counts for the frame that is nearest to it."""
            return -0.51 < source.lag_s(camera, frame) * self._fps <= 0.5

        fresh = [n for n, shot in enumerate(moment.shots[0]) if shot.image is not None and is_fresh(n, moment.frame)]
        take_turns, turn = len(fresh) > _FEW_CAMERAS, moment.frame % 2
        if previous_markers is not None and moment.previous:
            last, both = moment.frame - moment.step, np.array([previous_markers, markers])
            for camera in fresh[turn::2] if take_turns else fresh:
                before, now = moment.previous[camera].picture, moment.shots[0][camera].picture
                if before is not None and now is not None and is_fresh(camera, last):
                    flow = measure_flow(source.cameras[camera], (before, now), both, backward=moment.step < 0)
                    keep(flow, camera, min(last, moment.frame))
        sightings = {camera: sighting for camera, sighting in self.sightings(moment).items() if sighting}
        for camera, sighting in sightings.items():
            keep(sighting.keypoints, camera, moment.frame)
        resting = fresh[turn::2] if take_turns and self._fps > _FAST_HZ and previous_markers is not None else []
        for camera in fresh if source.uses_outlines else ():
            mask = sightings[camera].mask if camera in sightings else None
            if mask or camera not in resting:
                finder, theirs = source.outline_finders[camera], [other.markers for other in self.others]
                keep(finder.find(*moment.shots[0][camera], markers, mask, theirs), camera, moment.frame)
        return joined(parts)

    def rays_to_people(self, moment: Moment, up: Array, effort: int) -> list[list[Array]]:
        """For each camera, towards the hips of everyone that it shows but the `others`."""
        others = [other.joints() for other in self.others]

        def find(camera: int, image: Array) -> list[Array]:
            own, source = self.source.cameras[camera], self.source.keypoint_sources[camera]
            image = image if camera in self._ready else painted_over(image, own, others)
            return source.find_people(moment.frame, image, up, effort)

        found = {
            camera: self.source.pool.submit(find, camera, image)
            for camera in self.source.keypoint_sources
            if (image := moment.shots[0][camera].image) is not None
        }
        return [found[camera].result() if camera in found else [] for camera in range(len(moment.shots[0]))]
