"""Robust Gauss-Newton steps of the 15-point body onto a scan, between the searches for its limbs."""

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import BONES
from posefold.body.proportions import OWN_LENGTH, UPRIGHT, length_covariance
from posefold.body.shape import BEND_SPREAD_MM, BENDS, FREE_SIZES, SHARED_SIZE_COVARIANCE, SIZE_SPREAD, Body
from posefold.body.skeleton import Bone
from posefold.trackers.depth.equations import Terms, linearised, stepped, unpacked
from posefold.trackers.depth.score import DepthScore
from posefold.trackers.search import Search
from posefold.trackers.thesis.free_search import segment_moves, trunk_moves

_SEGMENTS = np.arange(Bone.NECK, BONES)
_SIZE_INDEX = tuple(FREE_SIZES.T)
# Neighbouring rays err together, and keypoints are biased, so both count for less than their own errors suggest.
_RAY_NOISE_MM, _KEYPOINT_NOISE_MM = 12.0, 20.0
_KEYPOINT_REACH_MM = 70.0
# Where the usual miss is several times this, as with loose clothes, rays count for that much less beside keypoints.
_CLEAN_MISS_MM, _MOST_DOUBT = 6.0, 2.5
_PREDICTION_NOISE_MM_AT_60_HZ, _NO_PREDICTION_NOISE_MM = 45.0, 150.0
_BEND_STEP_MM = 15.0
# Frames share their errors too, so the body's size keeps only this share of what each shows.
_SIZING_WEIGHT = 0.3
_DAMPING = 80.0**-2
_LONGEST_STEP_MM = 120.0
# The trunk and the head are expected to be upright in any action. Without one, nothing is expected of the limbs.
_UPRIGHT_NOISE = np.array([1, 0.08, 0.08, 0.2, *[10] * 8], float)
_IS_LIMB = np.arange(BONES) >= Bone.LEFT_THIGH


class ContinuousFit:
    """It remembers how well the body's size is known, and how well outlines usually fit."""

    def __init__(self, body: Body, *, length_doubt: float) -> None:
        """`length_doubt` is 1 for lengths that are a mere guess, and near 0 for known ones."""
        lengths = len(OWN_LENGTH)
        covariance = np.zeros((lengths + len(FREE_SIZES),) * 2)
        covariance[:lengths, :lengths] = length_covariance(body.lengths) * length_doubt**2
        covariance[lengths:, lengths:] = np.diag((SIZE_SPREAD[_SIZE_INDEX] / 2) ** 2) + SHARED_SIZE_COVARIANCE
        self._shape_information = np.linalg.inv(covariance)
        self.typical_miss_mm = _CLEAN_MISS_MM

    def notice_misses(self, misses: Array) -> None:
        """Of the outline rays near the fitted body."""
        if len(misses) > 40:
            median = np.partition(misses, len(misses) // 2)[len(misses) // 2]
            self.typical_miss_mm += 0.2 * (float(median) - self.typical_miss_mm)

    def refine(
        self,
        search: Search,
        reaches_mm: tuple[float, ...],
        *,
        predicted: Array | None,
        sizing: bool = False,
    ) -> None:
        """One step for each reach, which is the miss at which an outline ray begins to count for less."""
        body, pose, terms = search.body, search.pose, self._terms(search, predicted, sizing)
        traits = before = _traits(body)
        for reach_mm in reaches_mm:
            moves = np.concatenate([trunk_moves(pose, 1.0), segment_moves(pose, _SEGMENTS, 1.0)])
            bends, shape = slice(len(moves), len(moves) + BENDS), slice(len(moves) + BENDS, None)
            unknowns = len(moves) + (len(traits) if sizing else BENDS)
            residuals, jacobian = linearised(pose, traits, body.sizes, moves, unknowns, terms, float(reach_mm))
            information = jacobian @ jacobian.T
            descent, change = -(jacobian @ residuals), traits - before
            diagonal = information.reshape(-1)[:: unknowns + 1]
            diagonal[: len(moves)] += _DAMPING
            diagonal[bends] += BEND_SPREAD_MM**-2 + _BEND_STEP_MM**-2
            descent[bends] -= traits[:BENDS] / BEND_SPREAD_MM**2 + change[:BENDS] / _BEND_STEP_MM**2
            if sizing:
                information[shape, shape] += self._shape_information / _SIZING_WEIGHT
                descent[shape] -= self._shape_information @ change[BENDS:] / _SIZING_WEIGHT
            step = np.linalg.solve(information, descent)
            pose, traits, _ = stepped(
                pose, traits, body.sizes, moves, step / max(1, np.abs(step).max() / _LONGEST_STEP_MM)
            )
            search.evaluations += 1
        if sizing:
            self._shape_information = _SIZING_WEIGHT * np.linalg.inv(np.linalg.inv(information)[shape, shape])
        search.body = Body(*unpacked(traits, body.sizes), traits[:BENDS])
        search.adopt(pose)

    def _terms(self, search: Search, predicted: Array | None, sizing: bool) -> Terms:
        score = search.score
        assert isinstance(score, DepthScore)
        directions, noise = search.expectation or (UPRIGHT, _UPRIGHT_NOISE)
        doubt = min(max(self.typical_miss_mm / _CLEAN_MISS_MM, 1.0), _MOST_DOUBT) if len(score.keypoints) else 1.0
        prediction_noise_mm = _PREDICTION_NOISE_MM_AT_60_HZ * 60 / search.fps
        return Terms(
            rays=score.rays,
            ray_noise_mm=_RAY_NOISE_MM * (doubt**2 if sizing else doubt),
            keypoints=score.keypoints,
            # Sizing adds up the keypoints' bias over many frames, so clean outlines must outweigh them further.
            keypoint_noise_mm=_KEYPOINT_NOISE_MM * (_MOST_DOUBT / doubt if sizing else 1),
            keypoint_reach_mm=_KEYPOINT_REACH_MM,
            predicted=search.pose if predicted is None else predicted,
            predicted_noise_mm=_NO_PREDICTION_NOISE_MM if predicted is None else prediction_noise_mm,
            directions=np.where(_IS_LIMB[:, None], directions, UPRIGHT),
            direction_noise=np.where(_IS_LIMB, noise, _UPRIGHT_NOISE),
        )


def _traits(body: Body) -> Array:
    return np.concatenate([body.bends, body.lengths[OWN_LENGTH], body.sizes[_SIZE_INDEX]])
