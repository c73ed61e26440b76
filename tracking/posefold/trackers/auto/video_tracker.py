"""`auto` on several cameras: finding one person, observing them, and keeping a rough pose on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import height_of_shape
from posefold.body.person import Person
from posefold.body.posing import pose_body
from posefold.body.skeleton import JOINTS
from posefold.data.observations import ObservationStore
from posefold.fitting.recording import Recording
from posefold.fitting.settings import FitSettings
from posefold.fitting.shape_prior import ShapePrior, shape_prior
from posefold.fitting.solver import fit_constants
from posefold.fitting.window import Constants, Scene
from posefold.manifolds.action import Action
from posefold.perception.occlusion import Neighbour
from posefold.trackers.auto.appearance import Appearance
from posefold.trackers.auto.facing import rightly_facing
from posefold.trackers.auto.finding import Found, effort_when_alone, people_in, person_near, with_legs_like
from posefold.trackers.auto.frame_fit import FrameFit
from posefold.trackers.auto.frame_source import FrameSource, Moment
from posefold.trackers.auto.monitor import TrackMonitor
from posefold.trackers.auto.observer import Observer
from posefold.trackers.auto.schedule import MOST_CALLS_A_SECOND, KeypointSchedule
from posefold.trackers.loop import State
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import StartElsewhere

_SIZING_S, _LOST_AFTER_S = 0.5, 0.25
_LONGEST_JUMP_MM = 500  # whoever is further from the body is someone else, for as long as the body is borne out
# Counts of things in a row: looks that did not find the body, and alarms that several cameras bore out.
_SILENT_CALLS_TO_ALARM, _SILENT_CALLS_TO_SEARCH, _ALARMS_TO_RESTART = 2, 6, 2
_CHECK_CLOTHES_EVERY = 30
Finder = Callable[[Observer, Moment, Iterator[Found]], Iterator[Found]]


class VideoTracker:
    """A PersonTracker of pose vectors. What it observes goes into `observations`.

    `edit` may change each frame's observations before they are fitted, and `choose` may pick among the people found.
    `look` says where they are while they are not followed; by default it searches the pictures.
    """

    def __init__(
        self, source: FrameSource, scene: Scene, method: Auto, actions: list[Action], person: Person,
        start_pose: Array | None = None,
    ) -> None:  # fmt: skip
        self.observations, self.observer = ObservationStore(), Observer(source, scene.fps)
        self.monitor = TrackMonitor(len(source.cameras), source.outline_spacing_mm)
        self.prior: ShapePrior = shape_prior(person)
        self.fit = FrameFit(scene, Constants.starting(self.prior.mean, len(scene.all_cameras)), method.momentum)
        self.edit: Callable[[Array, Array], Array] = lambda frames, observations: observations
        self.choose: Finder = lambda observer, moment, people: people
        self.look: Callable[[Moment], Found | None] = self._look
        self._source, self._scene, self._method, self._actions = source, scene, method, actions
        self._person, self._start_pose = person, start_pose
        self.sizing_frames, self.tolerance = self._frames(_SIZING_S), source.lead + 1
        self.patience = self._frames(_LOST_AFTER_S) + source.lead
        self.appearance = Appearance(source.cameras, person.height_mm)
        self._schedule = KeypointSchedule(method.keypoint_rate, len(source.cameras), scene.fps)
        self._found: Found | None = None
        self._first_frame = self._absent_frames = self._alarms = 0

    def find(self, moment: Moment, state: State) -> Array | None:
        if self._start_pose is not None and state is State.SEARCHING:
            self.prior = shape_prior(self._person, self._start_pose)
            self.observer.request(moment, self._source.keypoint_sources, self._start_pose)
            pose = self._begin(moment, self._start_pose, state)
            if self.monitor.unseen_frames:
                raise StartElsewhere(0, self._start_pose)
            return pose
        found = self.look(moment)
        if found is None:
            return None
        if state is State.SEARCHING:
            self.prior = shape_prior(replace(self._person, height_mm=self._person.height_mm or found.height_mm))
        self._found = found
        self.observer.adopt(moment.frame, found.asked)
        return self._begin(moment, found.pose, state)

    def resume(self, poses: list[Array], constants: Constants) -> None:
        """To follow on from these one or two poses of the frames before, latest last."""
        self.fit.past, self.fit.constants = poses, constants
        self.observer.reset()
        self.monitor.reset()

    def follow(self, moment: Moment, state: State) -> tuple[Array, int]:
        if self.observer.is_idle:
            self._cover_the_lead(moment, self._joints(self.fit.predict()), first=0)
        self._mend(moment)
        return self._track(moment, state), self.monitor.unseen_frames

    def size(self, poses: list[Array]) -> list[Array]:
        recording = Recording(self._scene, self.observations, self._first_frame, np.array(poses), self.fit.constants)
        window = recording.window(np.arange(len(poses)), FitSettings())
        if self._found and not self._found.facing_is_known:
            window = rightly_facing(window, self._method.momentum)
        (window,) = fit_constants([window], self.prior, 4)
        corrections = window.constants.corrections * (1, 1, 0)  # a clock's lag takes more motion than this to show
        self.fit.constants = replace(window.constants, corrections=corrections)
        self.fit.past, self.appearance.height_mm = list(window.poses[-2:]), height_of_shape(window.constants.shape)
        return list(window.poses)

    def expected(self) -> Neighbour:
        """The body in the frame that is about to be fitted."""
        pose = self.fit.predict()
        step_mm = pose[:3] - self.fit.past[-1][:3] if self.fit.past else np.zeros(3)
        return Neighbour(pose_body(pose[None], self.fit.constants.shape).markers[0], step_mm)

    def let_go(self) -> None:
        """The stretch ends, since they are not where the body is."""
        self.monitor.unseen_frames = self.patience + 1

    def _look(self, moment: Moment) -> Found | None:
        effort, self._absent_frames = effort_when_alone(self._absent_frames, self._scene.fps), self._absent_frames + 1
        return None if effort is None else self._search(moment, effort)

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds * self._scene.fps))

    def _joints(self, pose: Array) -> Array:
        return pose_body(pose[None], self.fit.constants.shape).points[0, : len(JOINTS)]

    def _search(self, moment: Moment, effort: int) -> Found | None:
        observer = self.observer
        people = people_in(observer, moment, self._scene, self._actions, effort)
        people = self.choose(observer, moment, people)
        found = next((each for each in people if self.appearance.matches(moment, each.pose, each.height_mm)), None)
        if found is None:
            observer.forget(moment.frame)  # they may be a bystander's
        return found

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
            self.observer.request_in_turn(moment, joints, MOST_CALLS_A_SECOND, lead=lead)
        self._schedule.reset()

    def _mend(self, moment: Moment) -> None:
        """Start afresh from the keypoints if they keep objecting to the body, or keep not finding it."""
        monitor, found = self.monitor, None
        if monitor.silent_calls >= _SILENT_CALLS_TO_SEARCH or monitor.unseen_frames == 2 * self._source.lead:
            monitor.silent_calls, found = 0, self._search(moment, effort=0)
        elif self._alarms >= _ALARMS_TO_RESTART and self.fit.heeds_keypoints:
            self._alarms, found = 0, person_near(self.observer, moment, self._joints(self.fit.predict()))
        if found and monitor.unseen_frames > self.tolerance:
            self.let_go()
        elif (
            found and np.linalg.norm((found.pose - (joints := self._joints(self.fit.predict())))[0]) < _LONGEST_JUMP_MM
        ):
            self.fit.restart_at(found.pose if self.fit.is_swapped else with_legs_like(found.pose, joints))

    def _track(self, moment: Moment, state: State) -> Array:
        fit, observer, monitor = self.fit, self.observer, self.monitor
        if monitor.unseen_frames > self.patience:
            return fit.predict()  # they are somewhere else: this stretch ends, and the next look finds them
        markers = pose_body(np.array([*fit.past[-1:], fit.predict()]), fit.constants.shape).markers
        observations = observer.observe(moment, markers[-1], markers[0] if fit.past else None)
        self.observations.discard([moment.frame])  # an earlier pass may have looked here in vain, or at someone else
        self.observations.add(observations)
        pose = fit.fit(moment.frame, moment.step, self.edit(np.array([moment.frame]), observations))
        asked = list(observer.sightings(moment))
        observer.forget(moment.frame)
        had_lapsed, height_mm = monitor.unseen_frames > self.tolerance, height_of_shape(fit.constants.shape)
        monitor.judge(fit.window, height_mm, asked)
        if len(asked) > 1:
            self._alarms = self._alarms + 1 if fit.is_doubted else 0
        joints = fit.window.body.points[0, : len(JOINTS)]
        if had_lapsed and not monitor.unseen_frames and not self.appearance.matches(moment, joints, height_mm):
            self.let_go()  # the body has drifted onto someone else
        is_due = self.appearance.clothes is None or moment.frame % _CHECK_CLOTHES_EVERY == 0
        if "colour" in self._method.cues and is_due and not monitor.unseen_frames:
            self.appearance.learn_clothes(moment, joints)
        lead, is_silent = self._source.lead, monitor.silent_calls >= _SILENT_CALLS_TO_ALARM
        rate = self._schedule.calls_a_second(
            support=0 if state is State.SIZING or monitor.unseen_frames else monitor.support,
            steps_mm=(markers[-1] - markers[0])[: len(JOINTS), :3],
            is_alarmed=fit.is_doubted or is_silent or monitor.unseen_frames > lead,
        )
        observer.request_in_turn(moment, joints + lead * (pose - fit.past[0])[:3], rate, lead=lead)
        return pose
