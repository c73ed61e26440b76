"""The continuous fit: robust Gauss-Newton steps of the whole body onto outlines and keypoints."""

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import BONES
from posefold.body.proportions import OWN_LENGTH, UPRIGHT, length_covariance
from posefold.body.shape import BEND_SPREAD_MM, BENDS, FREE_SIZES, SHARED_SIZE_COVARIANCE, SIZE_SPREAD, Body
from posefold.body.skeleton import Bone
from posefold.perception.evidence import EvidenceScore
from posefold.trackers.auto.equations import Terms, linearised, stepped, unpacked
from posefold.trackers.search import Search
from posefold.trackers.thesis.free_search import segment_moves, trunk_moves

_SEGMENTS = np.arange(Bone.NECK, BONES)
_SIZE_INDEX = tuple(FREE_SIZES.T)
# Neighbouring rays err together, and keypoints are biased, so both count for less than their own errors suggest.
_RAY_NOISE_MM, _KEYPOINT_NOISE_MM = 12.0, 20.0
_KEYPOINT_REACH_MM, _FAR_KEYPOINT_REACH_MM = 70.0, 500.0
# Where the usual miss is several times this, as with loose clothes, rays count for that much less beside keypoints.
_CLEAN_MISS_MM, _MOST_DOUBT = 6.0, 2.5
_PREDICTION_NOISE_MM_AT_60_HZ, _NO_PREDICTION_NOISE_MM = 45.0, 150.0
_BEND_STEP_MM = 15.0
# Frames share their errors too, so the body's size keeps only this share of what each shows.
_SIZING_WEIGHT = 0.3
_AIM_REACH_MM = 40.0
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
        self._information, self._joint_slopes = np.eye(1), np.zeros((1, 15, 3))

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
        led_by_keypoints: bool = False,
        sizing: bool = False,
    ) -> None:
        """One step for each reach, which is the miss at which an outline ray begins to count for less.

        `led_by_keypoints` ignores the outlines and trusts far keypoints, to bring a lost limb back.
        """
        body, pose, terms = search.body, search.pose, self._terms(search, predicted, sizing)
        if led_by_keypoints:
            terms = terms._replace(ray_noise_mm=1e9, keypoint_reach_mm=_FAR_KEYPOINT_REACH_MM)
        traits = before = _traits(body)
        for reach_mm in reaches_mm:
            moves = np.concatenate([trunk_moves(pose, 1.0), segment_moves(pose, _SEGMENTS, 1.0)])
            bends, shape = slice(len(moves), len(moves) + BENDS), slice(len(moves) + BENDS, None)
            unknowns = len(moves) + (len(traits) if sizing else BENDS)
            residuals, slopes, self._joint_slopes = linearised(
                pose, traits, body.sizes, moves, unknowns, terms, float(reach_mm)
            )
            self._information = information = slopes @ slopes.T
            pull, change = -(slopes @ residuals), traits - before
            diagonal = information.reshape(-1)[:: unknowns + 1]
            diagonal[: len(moves)] += _DAMPING
            diagonal[bends] += BEND_SPREAD_MM**-2 + _BEND_STEP_MM**-2
            pull[bends] -= traits[:BENDS] / BEND_SPREAD_MM**2 + change[:BENDS] / _BEND_STEP_MM**2
            if sizing:
                information[shape, shape] += self._shape_information / _SIZING_WEIGHT
                pull[shape] -= self._shape_information @ change[BENDS:] / _SIZING_WEIGHT
            step = np.linalg.solve(information, pull)
            pose, traits, _ = stepped(
                pose, traits, body.sizes, moves, step / max(1, np.abs(step).max() / _LONGEST_STEP_MM)
            )
            search.evaluations += 1
        if sizing:
            self._shape_information = _SIZING_WEIGHT * np.linalg.inv(np.linalg.inv(information)[shape, shape])
        search.body = Body(*unpacked(traits, body.sizes), traits[:BENDS])
        search.adopt(pose)

    def camera_equations(self, search: Search, shifts: Array) -> tuple[Array, Array]:
        """The normal equations for moving each camera's rays along two `shifts` (cameras, 2, 3), with the pose free."""
        assert isinstance(search.score, EvidenceScore)
        body, pose, evidence = search.body, search.pose, search.score.evidence
        sideways = np.repeat(np.eye(3)[:, None], len(pose), axis=1)
        moves = np.concatenate([sideways, trunk_moves(pose, 1.0), segment_moves(pose, _SEGMENTS, 1.0)])
        terms = self._terms(search, None, sizing=False)
        residuals, slopes, _ = linearised(pose, _traits(body), body.sizes, moves, len(moves), terms, _AIM_REACH_MM)
        # Keypoints' residuals come first, two a joint, and the rays' last. Moving rays is moving the body back.
        owners = np.full(len(residuals), -1)
        owners[: 2 * len(pose) * len(evidence.sightings)] = np.repeat(evidence.sighting_cameras, 2 * len(pose))
        owners[len(owners) - len(evidence.ray_cameras) :] = evidence.ray_cameras
        by_camera = (-shifts @ slopes[:3] * (owners == np.arange(len(shifts))[:, None, None])).reshape(-1, len(owners))
        by_pose = slopes[3:]
        absorbed = np.linalg.solve(by_pose @ by_pose.T + _DAMPING * np.eye(len(by_pose)), by_pose @ by_camera.T)
        unabsorbed = by_camera - absorbed.T @ by_pose
        return unabsorbed @ by_camera.T, -(unabsorbed @ residuals)

    def joint_noise(self) -> Array:
        """How far, in millimetres, each joint could move without the last step noticing."""
        slopes = self._joint_slopes.reshape(len(self._information), -1)
        return np.sqrt((slopes * np.linalg.solve(self._information, slopes)).sum(axis=0).reshape(-1, 3).sum(axis=1))

    def _terms(self, search: Search, predicted: Array | None, sizing: bool) -> Terms:
        score = search.score
        assert isinstance(score, EvidenceScore)
        directions, noise = search.expectation or (UPRIGHT, _UPRIGHT_NOISE)
        doubt = min(max(self.typical_miss_mm / _CLEAN_MISS_MM, 1.0), _MOST_DOUBT) if len(score.keypoints) else 1.0
        prediction_noise_mm = _PREDICTION_NOISE_MM_AT_60_HZ * 60 / search.fps
        return Terms(
            rays=score.evidence.rays,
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
