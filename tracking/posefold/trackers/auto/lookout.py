"""Noticing the people who are not followed yet."""

from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.markers import average_shape
from posefold.body.posing import pose_body
from posefold.data.corrections import Pointer
from posefold.fitting.inverse_kinematics import poses_through
from posefold.fitting.window import Constants, Scene
from posefold.manifolds.action import Action
from posefold.perception.occlusion import Neighbour, draw_bones
from posefold.perception.segmentation.silhouette import COARSE_STEP, thinned
from posefold.trackers.auto.choosing import is_on
from posefold.trackers.auto.finding import Found, effort_when_alone, people_by_keypoints, people_in, people_pointed_at
from posefold.trackers.auto.frame_source import FrameSource, Moment
from posefold.trackers.auto.observer import Observer
from posefold.trackers.method import MOST_PEOPLE

_GLANCE_EVERY_S = 0.2
# After each look that finds nobody, the next waits twice as long, up to this. Without a sign of anyone, it waits more.
_LONGEST_REST_S, _UNPROMPTED_REST_S = 3.2, 8.0
_LOOKS_BETWEEN_CLOSER_LOOKS = 3
# A sign of someone: this many grey levels of change, over this area at the distance of those who are followed, and this
# far from their bones.
_CHANGE, _LEAST_AREA_MM2, _CLEAR_MM = 20, 250.0**2, 330.0
_SQUARE = np.ones((3, 3), np.uint8)


class Lookout:
    """The networks are costly, so while someone is followed they are used only where something else has moved."""

    def __init__(self, source: FrameSource, scene: Scene, actions: list[Action]) -> None:
        self.observer, self._source, self._scene, self._actions = Observer(source, scene.fps), source, scene, actions
        sizes = (np.maximum(np.floor_divide(camera.known_size, COARSE_STEP), 1) for camera in source.cameras)
        self._small = [camera.resized((int(w), int(h))) for camera, (w, h) in zip(source.cameras, sizes, strict=True)]
        self._last: list[tuple[Array, Array] | None] = [None] * len(source.cameras)
        self._alone_frames = self._frames = self._looked_at = self._fruitless = 0

    def newcomers(
        self, moment: Moment, followed: list[Neighbour], pointer: Pointer | None
    ) -> Iterator[tuple[Found, Neighbour]]:
        """Call it in every frame. With a `pointer`, it makes sure of whoever is there."""
        observer, self._frames = self.observer, self._frames + 1
        observer.others = [*followed]
        for found in self._candidates(moment, pointer):
            self._fruitless = 0
            observer.others.append(self._as_neighbour(found))
            yield found, observer.others[-1]
        observer.reset()

    def _candidates(self, moment: Moment, pointer: Pointer | None) -> Iterator[Found]:
        observer, scene = self.observer, self._scene
        effort = None if observer.others else effort_when_alone(self._alone_frames, scene.fps)
        self._alone_frames = 0 if observer.others else self._alone_frames + 1
        if effort is not None:
            self._looked_at = self._frames
            yield from people_in(observer, moment, scene, self._actions, effort)
        if not (observer.others and self._source.keypoint_sources):
            return
        if (self._frames - 1) % max(1, round(_GLANCE_EVERY_S * scene.fps)) == 0:
            signs, rested_s = self._signs(moment), (self._frames - self._looked_at) / scene.fps
            is_prompted = sum(map(bool, signs)) > 1
            rest_s = min(_GLANCE_EVERY_S * 2**self._fruitless, _LONGEST_REST_S) if is_prompted else _UNPROMPTED_REST_S
            if rested_s >= 0.9 * rest_s:
                self._looked_at, self._fruitless = self._frames, self._fruitless + 1
                is_closer = is_prompted and self._fruitless % _LOOKS_BETWEEN_CLOSER_LOOKS == 0
                yield from people_by_keypoints(observer, moment, scene.up, int(is_closer), signs)
        if pointer and not any(is_on(pointer, scene, other.joints()) for other in observer.others):
            camera = next(each for each in scene.cameras if each.name == pointer.camera)
            ray = camera.rays(np.array([pointer.point]))[0]
            yield from islice(
                people_pointed_at(observer, moment, iter(()), up=scene.up, apex=camera.centre, ray=ray), 1
            )

    def _signs(self, moment: Moment) -> list[list[Array]]:
        """For each camera, rays to what has changed since the last glance, away from those who are followed."""
        signs: list[list[Array]] = []
        for index, (camera, shot) in enumerate(zip(self._small, moment.shots[0], strict=True)):
            before, self._last[index] = self._last[index], None
            signs.append([])
            if shot.image is None:
                continue
            small = thinned(shot.image)
            grey = cv2.blur(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small, (3, 3))
            known = np.zeros_like(grey)
            for other in self.observer.others:
                draw_bones(known, camera, other.joints(), _CLEAR_MM, 255)
            self._last[index] = grey, known
            if before:
                changed = cv2.threshold(cv2.absdiff(grey, before[0]), _CHANGE, 255, cv2.THRESH_BINARY)[1]
                changed = cv2.morphologyEx(changed & ~(known | before[1]), cv2.MORPH_CLOSE, _SQUARE, iterations=3)
                _, _, sizes, centres = cv2.connectedComponentsWithStats(changed)
                distance_mm = np.linalg.norm(self.observer.others[0].joints()[0] - camera.centre)
                is_large = sizes[1:, cv2.CC_STAT_AREA] * (distance_mm / camera.matrix[0, 0]) ** 2 > _LEAST_AREA_MM2
                signs[-1] += list(camera.rays(centres[1:][is_large][:MOST_PEOPLE])) if is_large.any() else []
        return signs

    def _as_neighbour(self, found: Found) -> Neighbour:
        shape = average_shape(found.height_mm)
        pose = poses_through(found.pose[None], self._scene, Constants.starting(shape, len(self._scene.all_cameras)))
        return Neighbour(pose_body(pose, shape).markers[0], np.zeros(3))
