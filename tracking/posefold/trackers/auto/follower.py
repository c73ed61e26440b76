"""Following one person through a sequence: finding them, sizing them, and finding them again."""

from dataclasses import replace
from itertools import chain

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import trunk_axes
from posefold.body.person import Person
from posefold.body.proportions import average_lengths
from posefold.body.shape import Body
from posefold.body.skeleton import MIRROR_JOINT, PELVIS, bone_lengths
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action
from posefold.perception.evidence import NO_EVIDENCE, Evidence, EvidenceScore
from posefold.rig.orientation import up_direction
from posefold.trackers.auto.aim import Aim
from posefold.trackers.auto.asking import Asker
from posefold.trackers.auto.fit import ContinuousFit
from posefold.trackers.auto.guidance import UNGUIDED, Guidance
from posefold.trackers.auto.solver import ROUGH_MISS_MM, Solver
from posefold.trackers.auto.start import Found, people_by_hull, people_by_keypoints, people_pointed_at, person_near
from posefold.trackers.auto.vigil import Vigil
from posefold.trackers.auto.watch import Watch
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import Estimate, Outcome, Report, StageTimer, StartElsewhere
from posefold.trackers.search import Search

SIZING_S = 1.5
_SIZING_EVERY_S = 0.05
_FACING_TEST_S = 0.35
# In the score: what moving forwards is worth, when outlines alone must tell front from back.
_FORWARDS_BONUS = 0.1
_ALARMS_TO_RESTART = 2
_SILENT_CALLS_TO_ALARM, _SILENT_CALLS_TO_SEARCH = 2, 6
_FIRST_AIMS = 4
_AIM_EVERY_S = (0.07, 0.25)  # in the opening, and after it
_LOST_AFTER_S = 0.25
_LOOK_EVERY_S = 0.08
_LOOKS_BETWEEN_HARD_LOOKS = 12


def follow_person(
    sequence: Sequence,
    method: Auto,
    actions: list[Action],
    start_pose: Array | None,
    person: Person,
    frames: range,
    report: Report,
    guidance: Guidance = UNGUIDED,
) -> Outcome:
    with Watch(sequence, method.cues, frames, guidance) as watch:
        follower = _Follower(watch, method, actions, sequence.fps, start_pose, person)
        for _ in watch:
            follower.step()
            if report(follower.estimates):
                break
        follower.finish()
    cues: list[str] = [cue for cue in method.cues if cue != "depth" and (cue != "keypoints" or watch.sources)]
    follower.timer.network_calls = watch.network_calls
    return Outcome(
        follower.estimates,
        follower.solver.search if follower.solver else None,
        follower.timer,
        cues,
        follower.aim.notices(),
        follower.vigil.disagreement_mm(),
    )


class _Follower:
    def __init__(
        self, watch: Watch, method: Auto, actions: list[Action], fps: float, start_pose: Array | None, person: Person
    ) -> None:
        self.estimates: list[Estimate | None] = []
        self.timer, self.aim = StageTimer(), Aim(watch.cameras)
        self.solver: Solver | None = None
        self._watch, self._method, self._actions, self._fps, self._start_pose = watch, method, actions, fps, start_pose
        self._asker, self.vigil = (
            Asker(watch, method.keypoint_rate, fps),
            Vigil(watch, "colour" in method.cues, person.height_mm),
        )
        self._person = person
        self._up = up_direction(watch.cameras)
        self._following, self._facing_known = False, True
        # The evidence since the person was last found, for as long as those frames may be redone.
        self._opening: list[Evidence] | None = None
        self._is_resuming = watch.guidance.is_resuming
        self._sized_frames, self._absent_frames = self._frames(SIZING_S) if self._is_resuming else 0, 0

    def step(self) -> None:
        if self._following:
            self._mend()
        else:
            self._look()
        solver, vigil = self.solver, self.vigil
        if not (self._following and solver):
            self.estimates.append(None)
            return
        if self._watch.frame in self._watch.guidance.pins:
            solver.restart(self._watch.guidance.moved_to_pins(self._watch.frame, solver.predict()))
        evidence = self._watch.evidence(solver.search.body.spheres(solver.predict()))
        if not (self._sized_frames or self._opening) or (self._is_resuming and not self.estimates):
            self._take_aim(solver, evidence)
        self.estimates.append(solver.solve(self.aim.corrected(evidence), sizing=self._is_sizing_due(evidence)))
        vigil.judge(solver)
        if self._start_pose is not None and len(self.estimates) == 1 and vigil.unseen_frames and not self._is_resuming:
            raise StartElsewhere(0, self._start_pose)
        if not vigil.unseen_frames and self._watch.frame % self._frames(_AIM_EVERY_S[self._opening is None]) == 0:
            self.aim.learn(solver.search, solver.fit)
        if self._opening is not None:
            self._opening.append(evidence)
            self._review_the_opening(solver)
        if vigil.unseen_frames > self._frames(_LOST_AFTER_S) + self._watch.lead:
            self.finish()
            return
        before, last = solver.search.past[0], solver.search.past[-1]
        self._asker.ask(
            last + self._watch.lead * (last - before)[PELVIS],
            support=0
            if vigil.unseen_frames
            else vigil.support * min(1, ROUGH_MISS_MM / solver.fit.typical_miss_mm) ** 3,
            alarmed=solver.alarmed or vigil.unseen_frames > 2 or vigil.silent_calls >= _SILENT_CALLS_TO_ALARM,
            sizing=self._opening is not None,
        )

    def finish(self) -> None:
        """End the stretch. Its last poses are no results if nothing bore them out."""
        unseen = self.vigil.unseen_frames
        if self._following and self._has_lapsed:
            self.estimates[-unseen:] = [None] * unseen
        elif self.solver:
            self._review_the_opening(self.solver, final=True)
        self._following, self._opening, self._absent_frames = False, None, 0

    @property
    def _has_lapsed(self) -> bool:
        """Whether the body has gone unseen for longer than keypoints take to arrive."""
        return self.vigil.unseen_frames > self._watch.lead + 1

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds * self._fps))

    def _look(self) -> None:
        """For the person, when they are not being followed."""
        if not self.estimates and self._start_pose is not None:
            self._watch.ask(self._watch.sources, self._start_pose, lead=0)
            self._begin(self._start_pose, bone_lengths(self._start_pose[None]), length_doubt=0.1)
            return
        looks, frames_since = divmod(self._absent_frames, self._frames(_LOOK_EVERY_S))
        self._absent_frames += 1
        if not frames_since and (found := self._search(effort=0 if looks % _LOOKS_BETWEEN_HARD_LOOKS else 2)):
            self._begin(found.pose, average_lengths(self._person.height_mm or found.height_mm))
            self._facing_known = found.facing_known

    def _search(self, effort: int) -> Found | None:
        watch = self._watch
        people = people_by_keypoints(watch, self._up, effort) if watch.sources else iter(())
        if effort or not watch.sources:  # the network may not know this person for one, as in a mask or a costume
            people = chain(people, people_by_hull(watch, self._up, self._actions, self._fps))
        if watch.guidance.pointer and self.solver is None:
            people = people_pointed_at(watch, self._up, people)
        found = next((p for p in people if self.vigil.could_be_our_person(p.pose, p.height_mm)), None)
        if found is None:
            self._watch.forget_sightings()  # they may be a bystander's
        return found

    def _begin(self, pose: Array, lengths: Array, *, length_doubt: float = 1.0) -> None:
        if self.solver is None:
            body = Body.of(self._person, lengths)
            fit = ContinuousFit(body, length_doubt=1e-3 if self._person.lengths_mm else length_doubt)
            score = EvidenceScore(NO_EVIDENCE, body)
            search = Search(
                body, self._actions, self._fps, np.random.default_rng(0), score, pose, [pose], self._actions[0]
            )
            self.solver = Solver(self._method, search, fit, self.timer)
        self.solver.restart(pose)
        self._following, self._opening = True, None if self._is_resuming else []
        self.vigil.reset()
        self._asker.cover_the_lead(pose)

    def _take_aim(self, solver: Solver, evidence: Evidence) -> None:
        """Before any sizing, which would take a knocked camera for a wider person."""
        for _ in range(_FIRST_AIMS):
            solver.solve(self.aim.corrected(evidence))
            self.aim.learn(solver.search, solver.fit)
            solver.restart(solver.search.pose)
            solver.predict()

    def _mend(self) -> None:
        """Start afresh from the keypoints if they keep objecting to the body, or keep not finding it."""
        assert self.solver
        vigil, found = self.vigil, None
        if vigil.silent_calls >= _SILENT_CALLS_TO_SEARCH or vigil.unseen_frames == 2 * self._watch.lead:
            vigil.silent_calls, found = 0, self._search(effort=0)
        elif vigil.alarms >= _ALARMS_TO_RESTART and not self._is_resuming:  # a reviewer outranks the keypoints
            vigil.alarms, found = 0, person_near(self._watch, self.solver.predict())
        if found and self._has_lapsed:
            self.finish()
            self._begin(found.pose, self.solver.search.body.lengths)
        elif found:
            self.solver.restart(found.pose)

    def _is_sizing_due(self, evidence: Evidence) -> bool:
        """Where there are keypoints, only their frames are used: outlines alone say little of where a joint is."""
        if (
            not self._facing_known
            or self.vigil.unseen_frames > self._watch.lead
            or self._sized_frames >= self._frames(SIZING_S)
        ):
            return False
        self._sized_frames += 1
        has_keypoints = self._watch.sources and self.vigil.silent_calls < _SILENT_CALLS_TO_ALARM
        return bool(evidence.sightings) if has_keypoints else self._sized_frames % self._frames(_SIZING_EVERY_S) == 0

    def _review_the_opening(self, solver: Solver, *, final: bool = False) -> None:
        """Settle the way that the person faces; then, with their body known, redo the first frames backwards."""
        if not self._opening or not (final or len(self._opening) >= self._frames(_FACING_TEST_S)):
            return
        search = solver.search
        if not self._facing_known:
            self._facing_known = True
            turned = search.pose[MIRROR_JOINT]  # the same limbs, of someone facing the other way
            if self._backwards(solver, turned)[1] > self._backwards(solver, search.pose)[1]:
                search.past, search.expectation = [pose[MIRROR_JOINT] for pose in search.past], None
                self.solver = solver = Solver(self._method, search, solver.fit, self.timer)
                search.adopt(turned)
        if final or self._sized_frames >= self._frames(SIZING_S):
            self.estimates[-len(self._opening) :] = self._backwards(solver, search.pose)[0]
            self._opening = None

    def _backwards(self, forwards: Solver, pose: Array) -> tuple[list[Estimate], float]:
        """The opening, tracked from its last frame to its first; and how well that fits someone who moves forwards."""
        assert self._opening
        search = replace(forwards.search, evaluations=0)
        solver = Solver(self._method, search, forwards.fit, self.timer)
        solver.restart(pose)
        estimates, fit = [], 0.0
        for evidence, earlier in zip(reversed(self._opening), reversed(self.estimates), strict=False):
            solver.predict()
            rival = earlier.pose if earlier and evidence.sightings else None
            estimates.append(solver.solve(self.aim.corrected(evidence), rival=rival))
            fit += search.score.total(search.pose[None])[0] / len(self._opening)
        forwards.search.evaluations += search.evaluations
        travel_mm = (estimates[0].pose - estimates[-1].pose)[PELVIS] @ trunk_axes(pose)[0]
        return estimates[::-1], fit + _FORWARDS_BONUS * float(np.tanh(travel_mm * self._fps / len(estimates) / 500))
