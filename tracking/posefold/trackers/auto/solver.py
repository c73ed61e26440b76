"""One frame of `auto`: HMS-MA's stages between two continuous fits."""

from dataclasses import replace
from functools import partial

import numpy as np

from posefold.arrays import Array
from posefold.body.contact import TOUCH_MM, match_rays
from posefold.body.kinematics import with_lengths
from posefold.body.shape import FOOT_SPHERES
from posefold.body.skeleton import ANKLE_OF_FOOT, JOINTS
from posefold.formats.labels import OTHER_ACTION
from posefold.perception.evidence import Evidence, EvidenceScore
from posefold.trackers.auto.fit import ContinuousFit
from posefold.trackers.methods import Auto
from posefold.trackers.outcome import Estimate, StageTimer
from posefold.trackers.search import Search
from posefold.trackers.thesis.prediction import Extrapolate

# A keypoint that is seen this well, and missed by this much, is a sign of a lost limb.
_SURE_KEYPOINT, _ALARM_MM = 0.7, 100
# Outline rays further than this from the body are of something else.
_NEAR_MM = 80
# Outlines that usually miss by more than this are rough, as from loose clothes or grey footage.
ROUGH_MISS_MM = 11
# A joint's expected error: a floor, and shares of the fit's own uncertainty and of the outlines' usual miss.
# Fitted to the real errors on rendered and real sequences, with four cameras and with two.
_ERROR_MODEL = (10.0, 1.3, 2.3)
_HALF_CONFIDENCE_MM = 50


class Solver:
    """After `solve`: `touching` has the camera of each outline ray that the body meets, `touching_share` is their
    share of the rays near it, and `alarmed` is whether the keypoints object."""

    def __init__(self, method: Auto, search: Search, fit: ContinuousFit, timer: StageTimer) -> None:
        self.search, self.fit = search, fit
        self.touching, self.touching_share, self.alarmed = np.empty(0, int), 0.0, False
        self._timer = timer
        self._naming, *self._guiding = method.stages()
        self._has_keypoints = False
        self._extrapolate = Extrapolate(method.momentum)
        self._restarted = False

    def restart(self, pose: Array) -> None:
        """From a rough pose of the frame that is about to be solved."""
        self.search.past = [with_lengths(pose[None], self.search.body.lengths)[0]]
        self.search.expectation, self._restarted = None, True

    def predict(self) -> Array:
        self._extrapolate(self.search)
        return self.search.pose

    def solve(self, evidence: Evidence, *, sizing: bool = False, rival: Array | None = None) -> Estimate:
        """Go on from the prediction. With `sizing`, the body's lengths and girths are refined too.

        A `rival` is another estimate of this frame, which is taken if it differs much and fits better.
        """
        search, fit = self.search, self.fit
        sightings = [sighting.sided_like(search.pose) for sighting in evidence.sightings]
        # If half of the cameras seem to have swapped the sides, it may be the body that has. Limbs can also fit two
        # cameras' outlines while they are swapped in only one.
        swapped = 2 * sum(a is not b for a, b in zip(sightings, evidence.sightings, strict=True)) >= max(
            len(sightings), 1
        )
        evidence = replace(evidence, sightings=sightings)
        search.score, search.penalty = EvidenceScore(evidence, search.body), None
        predicted = search.pose if len(search.past) > 1 else None
        pace = max(1, 60 / search.fps)
        reaches_mm = (90 * pace, 60, 40, 30) if predicted is None else (35 * pace, 25)
        self._timer.run(partial(fit.refine, reaches_mm=reaches_mm, predicted=predicted), search, "fit")
        before = search.pose
        self._timer.run(self._naming, search)
        self._has_keypoints |= bool(sightings)
        # Rough outlines cannot judge a manifold's proposal, and would let it overrule the keypoints.
        if self._has_keypoints and fit.typical_miss_mm > ROUGH_MISS_MM:
            search.expectation = None
        else:
            for stage in self._guiding:
                self._timer.run(stage, search)
        predicted = None if predicted is None else predicted + search.pose - before
        self._timer.run(
            partial(fit.refine, reaches_mm=(18, TOUCH_MM), predicted=predicted, sizing=sizing), search, "fit"
        )
        if rival is not None and np.abs(rival - search.pose).max() > _ALARM_MM:
            self._timer.run(partial(self._try_instead, pose=rival), search, "fit")
        misses = self._keypoint_misses(evidence)
        if misses.max() > _ALARM_MM:
            self._timer.run(self._try_instead, search, "fit")
            misses = self._keypoint_misses(evidence)
        self.alarmed = swapped or bool(misses.max() > _ALARM_MM)
        # The step from a rough pose to the fitted one is no motion.
        search.past = [search.pose] if self._restarted else [search.past[-1], search.pose]
        self._restarted = False
        return self._estimate(evidence)

    def _try_instead(self, search: Search, pose: Array | None = None) -> None:
        """Fit from another pose, or else from where the keypoints lead. They pick the basin; outlines set the place."""
        search.penalty = None
        search.adopt(search.pose)
        held, value, body = search.pose, search.value, search.body
        if pose is None:
            self.fit.refine(search, (1, 1), predicted=None, led_by_keypoints=True)
        else:
            search.adopt(pose)
        self.fit.refine(search, (35, 20, TOUCH_MM), predicted=None)
        if search.value > value:
            search.past = [earlier + search.pose - held for earlier in search.past]  # the jump is no motion
        else:
            search.adopt(held, value)
            search.body = body

    def _keypoint_misses(self, evidence: Evidence) -> Array:
        """For each joint, the miss that a third of the cameras that are sure of it reach; 0 where none is."""
        if not evidence.sightings:
            return np.zeros(len(JOINTS))
        misses = [np.where(s.weights > _SURE_KEYPOINT, s.misses(self.search.pose), np.nan) for s in evidence.sightings]
        ranked = np.sort(misses, axis=0)  # NaN goes last
        return np.nan_to_num(ranked[np.isfinite(ranked).sum(axis=0) * 2 // 3, np.arange(len(JOINTS))])

    def _estimate(self, evidence: Evidence) -> Estimate:
        search = self.search
        gaps, _ = match_rays(evidence.rays, search.body.spheres(search.pose))
        misses = np.abs(gaps)
        touches, near = misses < 1.5 * TOUCH_MM, misses[misses < _NEAR_MM]
        self.touching = evidence.ray_cameras[touches]
        self.touching_share = len(self.touching) / max(len(near), 1)
        self.fit.notice_misses(near)
        return estimate_of(search, self.fit)


def estimate_of(search: Search, fit: ContinuousFit) -> Estimate:
    floor_mm, per_noise, per_miss = _ERROR_MODEL
    errors_mm = np.sqrt(floor_mm**2 + (per_noise * fit.joint_noise()) ** 2 + (per_miss * fit.typical_miss_mm) ** 2)
    action = search.action.name if search.action_fits else OTHER_ACTION
    feet = search.body.spheres(search.pose)[FOOT_SPHERES, :3] - search.pose[ANKLE_OF_FOOT]
    return Estimate(search.pose, action, float(_confidence(errors_mm.mean())), _confidence(errors_mm), feet)


def _confidence(expected_error_mm: Array) -> Array:
    return 1 / (1 + (expected_error_mm / _HALF_CONFIDENCE_MM) ** 2)
