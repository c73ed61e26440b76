"""`auto` on several cameras: finding one person, observing them, and keeping a rough pose on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import height_of_shape
from posefold.body.person import Person
from posefold.body.posing import pose_body
from posefold.body.skeleton import JOINTS, MIRROR_JOINT, PELVIS
from posefold.data.observations import ObservationStore
from posefold.fitting.recording import Recording
from posefold.fitting.settings import FitSettings
from posefold.fitting.shape_prior import ShapePrior, shape_prior
from posefold.fitting.solver import fit_constants, robust_cost
from posefold.fitting.window import Constants, Scene, Window
from posefold.manifolds.action import Action
from posefold.trackers.auto.finding import Found, people_by_hull, people_by_keypoints, person_near
from posefold.trackers.auto.frame_fit import FrameFit
from posefold.trackers.auto.frame_source import FrameSource, Moment
from posefold.trackers.auto.monitor import TrackMonitor
from posefold.trackers.auto.observer import Observer
from posefold.trackers.loop import State
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import StartElsewhere

_SIZING_S, _LOST_AFTER_S = 0.5, 0.25
_LOOK_EVERY_S, _LOOKS_BETWEEN_HARD_LOOKS = 0.08, 12
# From the first support to the second, keypoints are asked for less and less often.
_SUPPORT_RANGE, _MOST_CALLS_A_SECOND = (1.4, 2.6), 32
_BRISK_MM_S, _LEAST, _CAP = 600, 0.5, 0.8
_CALLS_IN_ALARM, _ALARM_REST_S, _ALARMS_TO_RESTART = 4, 0.15, 2
_SILENT_CALLS_TO_ALARM, _SILENT_CALLS_TO_SEARCH = 2, 6
_CHECK_CLOTHES_EVERY, _OTHER_CLOTHES, _OTHER_HEIGHT_SHARE = 30, 40, 0.2
_FORWARDS_BONUS = 0.05  # the share of the cost that moving forwards is worth, when no keypoint tells front from back
Finder = Callable[[Observer, Moment, Iterator[Found]], Iterator[Found]]


class VideoTracker:
    """A PersonTracker of pose vectors. What it observes goes into `observations`.

    `edit` may change each frame's observations before they are fitted, and `choose` may pick among the people found.
    """

    def __init__(
        self, source: FrameSource, scene: Scene, method: Auto, actions: list[Action], person: Person,
        start_pose: Array | None = None,
    ) -> None:  # fmt: skip
        self.observations, self.observer = ObservationStore(), Observer(source, scene.fps)
        self.monitor = TrackMonitor(len(source.cameras), source.outline_spacing_mm)
        self.prior: ShapePrior = shape_prior(person)
        self.fit = FrameFit(scene, Constants.starting(self.prior.mean, len(source.cameras)), method.momentum)
        self.edit: Callable[[Array, Array], Array] = lambda frames, observations: observations
        self.choose: Finder = lambda observer, moment, people: people
        self._source, self._scene, self._method, self._actions = source, scene, method, actions
        self._person, self._start_pose, self._height_mm = person, start_pose, person.height_mm
        self.sizing_frames, self.tolerance = self._frames(_SIZING_S), source.lead + 1
        self.patience = self._frames(_LOST_AFTER_S) + source.lead
        self._clothes: Array | None = None
        self._facing_is_known, self._first_frame = True, 0
        self._speed_mm_s = _BRISK_MM_S
        self._absent_frames = self._alarms = self._frames_since_alarm = 0

    def find(self, moment: Moment, state: State) -> Array | None:
        if self._start_pose is not None and state is State.SEARCHING:
            self.prior = shape_prior(self._person, self._start_pose)
            self.observer.request(moment, self._source.keypoint_sources, self._start_pose)
            pose = self._begin(moment, self._start_pose, state)
            if self.monitor.unseen_frames:
                raise StartElsewhere(0, self._start_pose)
            return pose
        looks, frames_since = divmod(self._absent_frames, self._frames(_LOOK_EVERY_S))
        self._absent_frames += 1
        found = None if frames_since else self._search(moment, effort=0 if looks % _LOOKS_BETWEEN_HARD_LOOKS else 2)
        if found is None:
            return None
        if state is State.SEARCHING:
            self.prior = shape_prior(replace(self._person, height_mm=self._height_mm or found.height_mm))
        self._facing_is_known = found.facing_is_known
        return self._begin(moment, found.pose, state)

    def resume(self, poses: list[Array], constants: Constants) -> None:
        """To follow on from these one or two poses of the frames before, latest last."""
        self.fit.past, self.fit.constants = poses, constants
        self.observer.forget()
        self.monitor.reset()
        self._frames_since_alarm = -1

    def follow(self, moment: Moment, state: State) -> tuple[Array, int]:
        if self._frames_since_alarm < 0:
            self._cover_the_lead(moment, self._joints(self.fit.predict()), first=0)
        self._mend(moment)
        return self._track(moment, state), self.monitor.unseen_frames

    def size(self, poses: list[Array]) -> list[Array]:
        recording = Recording(self._scene, self.observations, self._first_frame, np.array(poses), self.fit.constants)
        window = recording.window(np.arange(len(poses)), FitSettings())
        if not self._facing_is_known:
            window = min(self._facing(window, turned=False), self._facing(window, turned=True), key=lambda w: w[0])[1]
        (window,) = fit_constants([window], self.prior, 4)
        corrections = window.constants.corrections * (1, 1, 0)  # a clock's lag takes more motion than this to show
        self.fit.constants = replace(window.constants, corrections=corrections)
        self.fit.past, self._height_mm = list(window.poses[-2:]), height_of_shape(window.constants.shape)
        return list(window.poses)

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds * self._scene.fps))

    def _joints(self, pose: Array) -> Array:
        return pose_body(pose[None], self.fit.constants.shape).points[0, : len(JOINTS)]

    def _search(self, moment: Moment, effort: int) -> Found | None:
        observer, up, has_keypoints = self.observer, self._scene.up, bool(self._source.keypoint_sources)
        people = people_by_keypoints(observer, moment, up, effort) if has_keypoints else iter(())
        if effort or not has_keypoints:  # the network may not know this person for one, as in a mask or a costume
            people = chain(people, people_by_hull(observer, moment, up, self._actions, self._scene.fps))
        found = next((each for each in self.choose(observer, moment, people) if self._is_ours(moment, each)), None)
        if found is None:
            observer.forget(moment.frame)  # they may be a bystander's
        return found

    def _is_ours(self, moment: Moment, found: Found) -> bool:
        """By their height and their clothes, as far as those are known yet."""
        if self._height_mm and abs(found.height_mm / self._height_mm - 1) > _OTHER_HEIGHT_SHARE:
            return False
        clothes = None if self._clothes is None else self.observer.clothes(moment, found.pose)
        return clothes is None or bool(np.abs(clothes - self._clothes).mean(axis=1).max() < _OTHER_CLOTHES)

    def _begin(self, moment: Moment, joints: Array, state: State) -> Array:
        if state is State.SEARCHING:
            self.fit.constants = replace(self.fit.constants, shape=self.prior.mean)
        self.fit.restart_at(joints)
        self.monitor.reset()
        self._first_frame, self._absent_frames, self._alarms = moment.frame, 0, 0
        self._cover_the_lead(moment, joints, first=1)
        return self._track(moment, State.SIZING)

    def _cover_the_lead(self, moment: Moment, joints: Array, first: int) -> None:
        """Just after a start, nothing has been asked about the next frames."""
        for lead in range(first, self._source.lead):
            self.observer.request_in_turn(moment, joints, _MOST_CALLS_A_SECOND, lead=lead)
        self._frames_since_alarm = 0

    def _mend(self, moment: Moment) -> None:
        """Start afresh from the keypoints if they keep objecting to the body, or keep not finding it."""
        monitor, found = self.monitor, None
        if monitor.silent_calls >= _SILENT_CALLS_TO_SEARCH or monitor.unseen_frames == 2 * self._source.lead:
            monitor.silent_calls, found = 0, self._search(moment, effort=0)
        elif self._alarms >= _ALARMS_TO_RESTART and self.fit.heeds_keypoints:
            self._alarms, found = 0, person_near(self.observer, moment, self._joints(self.fit.predict()))
        if found and monitor.unseen_frames > self.tolerance:
            monitor.unseen_frames = self.patience + 1
        elif found:
            self.fit.restart_at(found.pose)

    def _track(self, moment: Moment, state: State) -> Array:
        fit, observer, monitor = self.fit, self.observer, self.monitor
        if monitor.unseen_frames > self.patience:
            return fit.predict()  # they are somewhere else: this stretch ends, and the next look finds them
        markers = pose_body(np.array([*fit.past[-1:], fit.predict()]), fit.constants.shape).markers
        observations = observer.observe(moment, markers[-1], markers[0] if fit.past else None)
        speed_mm_s = (
            np.linalg.norm(markers[-1, : len(JOINTS), :3] - markers[0, : len(JOINTS), :3], axis=1).max()
            * self._scene.fps
        )
        self._speed_mm_s += 0.3 * (speed_mm_s - self._speed_mm_s)
        self.observations.discard([moment.frame])  # an earlier pass may have looked here in vain, or at someone else
        self.observations.add(observations)
        pose = fit.fit(moment.frame, moment.step, self.edit(np.array([moment.frame]), observations))
        asked = list(observer.sightings(moment))
        observer.forget(moment.frame)
        monitor.judge(fit.window, height_of_shape(fit.constants.shape), asked)
        if len(asked) > 1:
            self._alarms = self._alarms + 1 if fit.is_doubted else 0
        joints = fit.window.body.points[0, : len(JOINTS)]
        is_due = self._clothes is None or moment.frame % _CHECK_CLOTHES_EVERY == 0
        if "colour" in self._method.cues and is_due and not monitor.unseen_frames:
            self._learn_clothes(observer.clothes(moment, joints))
        self._request_keypoints(moment, joints + self._source.lead * (pose - fit.past[0])[:3], state)
        return pose

    def _learn_clothes(self, clothes: Array | None) -> None:
        if clothes is not None:
            self._clothes = clothes if self._clothes is None else 0.8 * self._clothes + 0.2 * clothes

    def _request_keypoints(self, moment: Moment, joints_ahead: Array, state: State) -> None:
        """As often as the outlines leave doubt; from several cameras at once in an alarm."""
        monitor, lead, rate = self.monitor, self._source.lead, self._method.keypoint_rate
        is_alarmed = (
            self.fit.is_doubted or monitor.unseen_frames > lead or monitor.silent_calls >= _SILENT_CALLS_TO_ALARM
        )
        self._frames_since_alarm += 1
        if is_alarmed and self._frames_since_alarm > self._frames(_ALARM_REST_S) + lead:
            self._frames_since_alarm, rate = 0, _CALLS_IN_ALARM * self._scene.fps
        else:
            support = 0 if state is State.SIZING or monitor.unseen_frames else monitor.support
            # A network errs alike in pictures that are alike, so someone who hardly moves needs few looks.
            most = _MOST_CALLS_A_SECOND * (
                1 if state is State.SIZING else np.clip(self._speed_mm_s / _BRISK_MM_S, _LEAST, 1)
            )
            rate = float(np.interp(support, _SUPPORT_RANGE, (max(rate, min(most, _CAP * self._scene.fps)), rate)))
        self.observer.request_in_turn(moment, joints_ahead, rate, lead=lead)

    def _facing(self, window: Window, *, turned: bool) -> tuple[float, Window]:
        """The frames fitted anew, backwards, perhaps as someone who faces the other way; and what that costs."""
        fit = FrameFit(self._scene, window.constants, self._method.momentum)
        joints = window.body.points[-1, : len(JOINTS)]
        fit.restart_at(joints[MIRROR_JOINT] if turned else joints)
        poses = [fit.fit(frame, -1, self.observations.of([frame])) for frame in window.frames[::-1].tolist()]
        window = window.moved(np.array(poses[::-1]))
        seconds = max(np.ptp(window.seconds), 1e-3)
        speed = np.diff(window.poses[[0, -1], :3], axis=0)[0] @ window.body.axes[-1, PELVIS, 0] / seconds
        return robust_cost(window) * (1 - _FORWARDS_BONUS * np.tanh(speed / 500)), window
