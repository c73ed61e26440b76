"""The vertical and the floor, from planted soles, arcs of flight, balance, level cameras and the calibration's axes."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from posefold.analysis.flight import GRAVITY_MM_S2, centre_of_mass, flights
from posefold.arrays import Array
from posefold.body.heading import Z_UP
from posefold.body.skeleton import (
    FEET,
    HEAD,
    LEFT_ANKLE,
    LEFT_KNEE,
    PELVIS,
    RIGHT_ANKLE,
    RIGHT_KNEE,
    bone_lengths,
    leg_length,
)
from posefold.data.confidence import UNSEEN_CONFIDENCE
from posefold.data.motion import Motion
from posefold.data.track import Track
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import nearest_axis, normalised

_ANKLES = [LEFT_ANKLE, RIGHT_ANKLE]
_ANKLE_HEIGHT_LEGS = 0.11
_STILL_MM_S, _LOW_MM, _SOLE_MM, _FOOTPRINT_MM = 150.0, 30.0, 8.0, 150.0
_ROLLING_SHARE = 0.2  # a foot that rolls or slides says this much of the floor, against one that lies flat
_ARC_MM = 20.0
# How far each kind of evidence usually is from the vertical.
_CAMERA_ROLL_RAD, _BALANCE_RAD, _ANY_POSTURE_RAD = np.radians([1.5, 5, 30])
# Any one may be quite wrong, as soles are on a ramp, so its cost has the tails of Student's t with this many degrees.
_TAILS = 4
_ROLLED = 3.0  # a camera this many times further from level than usual was not meant to be level
# The log odds that a calibration has an axis upright rather than merely near.
_AXIS_ODDS = 6.0
_MOST_POINTS = 20_000


class Floor(NamedTuple):
    """The plane where `point @ up` equals `height_mm`."""

    up: Array
    height_mm: float


def floor_of(result: Track) -> Floor:
    """As its record has it, or else as its motion shows it."""
    record = result.record
    if "up" in record and "floor_mm" in record:
        return Floor(normalised(np.array(record["up"], float)), record["floor_mm"])
    return find_floor(result.motion)


def seen_legs(result: Track) -> Array:
    """By frame: whether the cameras bore out both knees and ankles."""
    if result.joint_confidence is None:
        return result.confidence > 0
    return result.joint_confidence[:, [LEFT_KNEE, RIGHT_KNEE, *_ANKLES]].min(axis=1) >= UNSEEN_CONFIDENCE


def find_floor(
    motion: Motion, cameras: Collection[Camera] = (), *, is_seen: Array | None = None, up: Array | None = None
) -> Floor:
    """The feet count in the frames where they `is_seen`. Without a whole pose, Z is up."""
    is_whole = np.isfinite(motion.joints).all(axis=(1, 2))
    if not is_whole.any():
        return Floor(Z_UP if up is None else up, 0.0)
    is_seen = is_whole if is_seen is None else is_whole & is_seen
    soles = _Soles(motion, is_seen if is_seen.any() else is_whole)
    if up is None:
        up = _vertical(motion, soles if is_seen.any() else None, cameras, is_whole)
    return Floor(up, soles.level(up) - soles.lift_mm)


def _vertical(motion: Motion, soles: _Soles | None, cameras: Collection[Camera], is_whole: Array) -> Array:
    poses = motion.joints[is_whole]
    guess = up = _over_the_stiller_foot(poses)
    for _ in range(4):  # which soles are down, and which frames in the air, depends on the vertical
        of_feet = [soles.flatness(up), *_arcs(motion, soles, up)] if soles else []
        matrices = np.array([_balance(poses, up), *of_feet, *(_level(camera, up) for camera in cameras)])
        evidence = _Evidence(matrices, np.array([np.inf] * (1 + len(of_feet)) + [_ROLLED**2] * len(cameras)))
        starts = (up, guess, nearest_axis(guess), _least(matrices.sum(axis=0), guess))
        up = min(map(evidence.settled, starts), key=evidence.cost)
    # A world that is a camera's own frame has its axes where that camera happened to point.
    axes_are_chosen = not any(np.allclose(camera.rotation, np.eye(3), atol=1e-3) for camera in cameras)
    axis = nearest_axis(up)
    return axis if axes_are_chosen and evidence.cost(axis) < evidence.cost(up) + _AXIS_ODDS else up


class _Evidence(NamedTuple):
    """Each of the `matrices` gives a squared, whitened miss, as `up @ A @ up`. Past its `most`, it has no say."""

    matrices: Array
    most: Array

    def cost(self, up: Array) -> float:
        return float(_TAILS / 2 * np.log1p((self.matrices @ up @ up).clip(0, self.most) / _TAILS).sum())

    def settled(self, up: Array) -> Array:
        """The nearest minimum of the cost, by reweighting."""
        for _ in range(15):
            squared = (self.matrices @ up @ up).clip(0)
            up = _least(np.tensordot((squared < self.most) / (1 + squared / _TAILS), self.matrices, 1), up)
        return up


def _least(matrix: Array, towards: Array) -> Array:
    """The direction in which a quadratic form is least."""
    direction = np.linalg.eigh(matrix)[1][:, 0]
    return direction if direction @ towards >= 0 else -direction


def _along(direction: Array, radians: float) -> Array:
    direction = normalised(direction)
    return (np.eye(3) - np.outer(direction, direction)) / radians**2


def _over_the_stiller_foot(poses: Array) -> Array:
    """A first guess. The trunk is none: it may be level, as in an arabesque."""
    feet = poses[:, _ANKLES]
    steps = np.linalg.norm(np.diff(feet, axis=0, append=feet[-1:]), axis=2)
    shares = 1 / (steps + steps.mean() / 10 + 1e-6)
    return normalised(np.mean(centre_of_mass(poses) - np.vecmat(shares / shares.sum(axis=1)[:, None], feet), axis=0))


def _balance(poses: Array, up: Array) -> Array:
    """However someone leans, their mass is on average over the lower foot, so long as that leg carries them."""
    feet, centres = poses[:, _ANKLES], centre_of_mass(poses)
    heights = feet @ up
    shares = np.exp((heights.min(axis=1, keepdims=True) - heights) / _LOW_MM)
    support = np.vecmat(shares / shares.sum(axis=1, keepdims=True), feet)
    is_carried = np.linalg.norm(poses[:, PELVIS] - support, axis=1) > 0.85 * leg_length(bone_lengths(poses))
    if not is_carried.any():
        return _along(np.mean(poses[:, HEAD] - support, axis=0), _ANY_POSTURE_RAD)
    return _along(np.mean((centres - support)[is_carried], axis=0), _BALANCE_RAD)


def _level(camera: Camera, up: Array) -> Array:
    """People set a camera up with one side of its picture level."""
    side = min(camera.rotation[:2], key=lambda axis: abs(axis @ up))
    return np.outer(side, side) / _CAMERA_ROLL_RAD**2


def _arcs(motion: Motion, soles: _Soles, up: Array) -> Iterator[Array]:
    for flight in flights(motion, soles.clearance(up)):
        if abs(np.linalg.norm(flight.acceleration) / GRAVITY_MM_S2 - 1) < 0.25:
            yield _along(flight.acceleration, _ARC_MM / (GRAVITY_MM_S2 * flight.seconds**2 / 8))


class _Soles:
    """Heels and toes, or else the ankles, which are `lift_mm` over the floor when a foot is flat."""

    def __init__(self, motion: Motion, is_seen: Array) -> None:
        feet = motion.feet
        if feet is None or not np.isfinite(feet[is_seen]).all():
            feet = motion.joints[:, _ANKLES]
        has_feet = feet.shape[1] == len(FEET)
        self.lift_mm = 0.0 if has_feet else _ANKLE_HEIGHT_LEGS * leg_length(bone_lengths(motion.joints[is_seen]))
        self._all = np.where(is_seen[:, None, None], feet, np.nan)
        steps = np.gradient(self._all, axis=0) if len(is_seen) > 1 else 0 * self._all
        frames = np.flatnonzero(is_seen)[:: is_seen.sum() * len(FEET) // _MOST_POINTS + 1]
        self._points = self._all[frames]
        self._is_still = np.linalg.norm(steps[frames], axis=2) * motion.fps < _STILL_MM_S
        self._is_flat = self._is_still & self._is_still[:, [1, 0, 3, 2]] if has_feet else self._is_still

    def clearance(self, up: Array) -> Array:
        """By frame, of the lowest."""
        return (self._all @ up).min(axis=1) - self.level(up)

    def level(self, up: Array) -> float:
        """Where the lowest sole mostly is. The search starts low, since a runner is often in the air."""
        heights = (self._points @ up).min(axis=1)
        level = np.percentile(heights, 25, method="nearest")
        for _ in range(5):
            level = np.average(heights, weights=np.exp(-(((heights - level) / (3 * _SOLE_MM)) ** 2)))
        return float(level)

    def flatness(self, up: Array) -> Array:
        """Those that are down lie on one plane. On a treadmill none is still, so there the lowest counts."""
        heights = self._points @ up
        over_mm = heights - heights.min(axis=1, keepdims=True)
        is_lowest, is_low = over_mm == 0, over_mm < _LOW_MM  # a raised foot may be held still, too
        is_down = np.where(self._is_still.any(axis=1, keepdims=True), self._is_still & is_low, is_lowest)
        if not is_down.any():
            return np.zeros((3, 3))
        points = self._points[is_down]
        # A footprint counts once, however long the foot stays in it.
        _, cells, counts = np.unique(points // _FOOTPRINT_MM, axis=0, return_inverse=True, return_counts=True)
        shares = np.where(self._is_flat[is_down], 1, _ROLLING_SHARE) / counts[cells].clip(np.median(counts[cells]) / 2)
        weights = shares
        for _ in range(8):
            offsets = points - np.average(points, axis=0, weights=weights)
            scatter = (weights * offsets.T) @ offsets
            normal = np.linalg.eigh(scatter / _SOLE_MM**2 + _along(up, _BALANCE_RAD))[1][:, 0]
            misses = np.abs(offsets @ normal)
            noise_mm = max(1.5 * np.quantile(misses, 0.5, weights=shares, method="inverted_cdf"), _SOLE_MM)
            weights = shares / (1 + (misses / (2 * noise_mm)) ** 2) ** 2
        return (scatter - np.linalg.eigvalsh(scatter)[0] * np.eye(3)) / noise_mm**2
