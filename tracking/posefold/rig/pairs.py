"""How well two cameras' keypoints agree at each offset in time, and the offsets that suit all cameras."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD
from posefold.geometry.camera import Camera
from posefold.perception.keypoints.tracks import GRID_HZ, KeypointTrack, mm_per_unit

_MOMENTS = 60
_NOISE_MM, NO_MATCH_MM = 15.0, 400.0
_LEAST_OVERLAP, _COARSE_TICKS = 0.4, 4
# Another offset that fits nearly as well, and is not the same dip, leaves the best in doubt. The margin is wide, since
# two cameras that see the same side of a person err alike, and so agree better at a wrong offset than at the right.
NEARLY_AS_WELL, _SAME_DIP_S = 1.5, 0.25


@dataclass(frozen=True, eq=False)
class Lines:
    """A track's grid on its camera's plane z = 1, from the tick `first` of the sequence's clock."""

    camera: Camera
    first: int
    points: Array
    weights: Array
    mm_per_unit: Array

    @classmethod
    def of(cls, track: KeypointTrack, camera: Camera, offset_s: float) -> Lines:
        first, rows = track.grid
        points = camera.undistort(rows[..., :2].reshape(-1, 2)).reshape(rows.shape).clip(-10, 10)
        first += round(offset_s * GRID_HZ)
        return cls(camera, first, points[:, HEAD:], rows[:, HEAD:, 2], mm_per_unit(points[..., :2]))


def misses_mm(a: Lines, b: Lines, delays: Array, *, calibrated: bool) -> Array:
    """The usual distance from the epipolar lines, were `b` to start each of `delays` ticks later.

    Without a calibration, the lines are those that fit best at each delay.
    """
    seen = np.flatnonzero(a.weights.any(axis=1))
    if len(seen) < GRID_HZ / 4 or not b.weights.any():
        return np.full(len(delays), NO_MATCH_MM)
    rows = seen[:: -(-len(seen) // _MOMENTS)]
    others = rows + a.first - b.first - delays[:, None]
    within, others = (others >= 0) & (others < len(b.points)), others.clip(0, len(b.points) - 1)
    weights = (a.weights[rows] * b.weights[others] * within[..., None]).reshape(len(delays), -1)
    ours, theirs = a.points[rows].reshape(-1, 3), b.points[others].reshape(len(delays), -1, 3)
    scales = [np.repeat(own, a.points.shape[1], axis=-1) for own in (a.mm_per_unit[rows], b.mm_per_unit[others])]

    def distances(essential: Array) -> tuple[Array, Array]:
        """Sampson's, and what they were divided by."""
        in_theirs, in_ours = ours @ essential.swapaxes(-1, -2), theirs @ essential
        slopes = np.hypot(
            *(np.hypot(m[..., 0], m[..., 1]) / s for m, s in zip((in_ours, in_theirs), scales, strict=True))
        )
        return np.vecdot(theirs, in_theirs) / (slopes + 1e-15), slopes + 1e-15

    if calibrated:
        turn = b.camera.rotation @ a.camera.rotation.T
        found, _ = distances(np.cross(np.eye(3), b.camera.translation - turn @ a.camera.translation) @ turn)
    else:
        to_ours, to_theirs = (_whitening(own) for own in (a, b))
        products = ((theirs @ to_theirs.T)[..., None] * (ours @ to_ours.T)[:, None]).reshape(len(delays), -1, 9)
        trust = weights
        for _ in range(4):
            fitted = np.linalg.eigh((products * trust[..., None]).swapaxes(1, 2) @ products)[1][..., 0]
            found, slopes = distances(to_theirs.T @ fitted.reshape(-1, 3, 3) @ to_ours)
            evenness = np.median(slopes, axis=1, keepdims=True) / slopes
            trust = weights * evenness.clip(0.3, 3) ** 2 / (1 + (found / _NOISE_MM) ** 2)
    losses = (weights * np.log1p((found / _NOISE_MM) ** 2)).sum(axis=1) / (weights.sum(axis=1) + 1e-9)
    shorter = min(1, np.count_nonzero(b.weights.any(axis=1)) / len(seen))
    overlap = np.minimum(weights.reshape(*others.shape, -1).any(axis=2).mean(axis=1) / shorter, 1)
    # A short overlap is easier to fit.
    usual = _NOISE_MM * np.sqrt(np.expm1(losses)) * (1 if calibrated else 1.3 - 0.3 * overlap)
    return np.where(overlap > _LEAST_OVERLAP, np.minimum(usual, NO_MATCH_MM), NO_MATCH_MM)


def _whitening(lines: Lines) -> Array:
    points = lines.points[lines.weights > 0, :2]
    (x, y), spread = points.mean(axis=0), points.std(axis=0).mean() + 1e-9
    return np.array([[1, 0, -x], [0, 1, -y], [0, 0, spread]]) / spread


@dataclass(frozen=True)
class Delay:
    """What a camera's offset lacks. `gain` is how many times better it then fits; `rivals_s` fit nearly as well."""

    seconds: float
    gain: float
    miss_mm: float
    rivals_s: tuple[float, ...] = ()


def find_delays(lines: Sequence[Lines], reach_s: float, *, calibrated: bool) -> list[Delay]:
    """The pair that agrees best comes first, and then whichever camera agrees best with those so far.

    The first of that pair has no delay.
    """
    reach = round(reach_s * GRID_HZ)
    coarse = np.arange(-(reach // _COARSE_TICKS), reach // _COARSE_TICKS + 1) * _COARSE_TICKS
    curves = {}
    for i, j in combinations(range(len(lines)), 2):
        curves[i, j] = np.log(misses_mm(lines[i], lines[j], coarse, calibrated=calibrated))
        curves[j, i] = curves[i, j][::-1]
    first = min(curves, key=lambda pair: curves[pair].min())[0]
    placed, delays = {first: 0}, {first: Delay(0.0, 1.0, 0.0)}

    def against_the_placed(camera: int) -> Array:
        return np.exp(np.mean([np.interp(coarse - at, coarse, curves[i, camera]) for i, at in placed.items()], axis=0))

    def exactly(camera: int, ticks: Array) -> Array:
        each = [misses_mm(lines[i], lines[camera], ticks - at, calibrated=calibrated) for i, at in placed.items()]
        return np.exp(np.log(each).mean(axis=0))

    while waiting := {camera: against_the_placed(camera) for camera in range(len(lines)) if camera not in placed}:
        camera, curve = min(waiting.items(), key=lambda item: item[1].min())
        ticks = coarse[curve.argmin()] + np.arange(-_COARSE_TICKS, _COARSE_TICKS + 1)
        fine = exactly(camera, ticks)
        best, as_it_is = int(ticks[fine.argmin()]), float(exactly(camera, np.zeros(1, int))[0])
        is_dip = (curve < np.roll(curve, 1)) & (curve <= np.roll(curve, -1)) & (curve < NEARLY_AS_WELL * curve.min())
        rivals = tuple((coarse[is_dip & (np.abs(coarse - best) > _SAME_DIP_S * GRID_HZ)] / GRID_HZ).tolist())
        placed[camera] = best
        delays[camera] = Delay(placed[camera] / GRID_HZ, as_it_is / fine.min(), float(fine.min()), rivals)
    return [delays[camera] for camera in range(len(lines))]
