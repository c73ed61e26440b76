"""How well two cameras' keypoints agree at each offset in time, and the offsets that suit all cameras."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, combinations

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD
from posefold.geometry.camera import Camera
from posefold.perception.keypoints.tracks import GRID_HZ, KeypointTrack, mm_per_unit
from posefold.rig.epipolar import PlaneLooks, essential_matrix, pair_people

_MOMENTS, _DELAYS_AT_ONCE = 60, 32
_NOISE_MM, NO_MATCH_MM = 15.0, 400.0
# Only a moment's best pair of people must be one person. Any other may be two, so it misses by this at most.
_STRANGERS_MM = 60.0
_LEAST_OVERLAP, _COARSE_TICKS = 0.4, 4
# Another offset that fits nearly as well, and is not the same dip, leaves the best in doubt. The margin is wide, since
# two cameras that see the same side of a person err alike, and so agree better at a wrong offset than at the right.
NEARLY_AS_WELL, _SAME_DIP_S = 1.5, 0.25


@dataclass(frozen=True, eq=False)
class Lines:
    """A track's grid on its camera's plane z = 1, from the tick `first` of the sequence's clock."""

    camera: Camera
    first: int
    looks: PlaneLooks

    @classmethod
    def of(cls, track: KeypointTrack, camera: Camera, offset_s: float) -> Lines:
        first, rows = track.grid
        points = camera.undistort(rows[..., :2].reshape(-1, 2)).reshape(rows.shape).clip(-10, 10)
        first += round(offset_s * GRID_HZ)
        return cls(camera, first, PlaneLooks(points[..., HEAD:, :], rows[..., HEAD:, 2], mm_per_unit(points[..., :2])))

    @cached_property
    def seen(self) -> Array:
        """The rows that have somebody."""
        return np.flatnonzero(self.looks.weights.any(axis=(1, 2)))

    @cached_property
    def whitening(self) -> Array:
        return self.looks.whitening()


def misses_mm(a: Lines, b: Lines, delays: Array, *, calibrated: bool) -> Array:
    """The usual distance from the epipolar lines, were `b` to start each of `delays` ticks later.

    People are paired afresh at each delay. Without a calibration, the lines are those that fit best at each.
    """
    misses = np.full(len(delays), NO_MATCH_MM)
    if len(a.seen) < GRID_HZ / 4 or not len(b.seen):
        return misses
    has_company = min(own.looks.weights.any(axis=2).sum() / len(own.seen) for own in (a, b)) > 1.5
    rows = a.seen[:: -(-len(a.seen) // (_MOMENTS // 2 if has_company else _MOMENTS))]
    others = rows + a.first - b.first - delays[:, None]
    within = np.isin(others, b.seen)
    least = _LEAST_OVERLAP * min(1, len(b.seen) / len(a.seen))
    possible = np.flatnonzero(within.mean(axis=1) > least)
    for some in batched(possible, _DELAYS_AT_ONCE, strict=False):
        misses[list(some)] = _misses_at(a, b, rows, others[list(some)], within[list(some)], calibrated=calibrated)
    return misses


def _misses_at(a: Lines, b: Lines, rows: Array, others: Array, within: Array, *, calibrated: bool) -> Array:
    """Of `a`'s rows against `b`'s `others` (delays, rows), which count where they are `within` its track."""
    delays, others = len(others), others * within
    essential, in_b = essential_matrix(a.camera, b.camera), b.looks.at(others)
    in_b = in_b._replace(weights=in_b.weights * within[..., None, None])
    our_slots, their_slots, fits = pair_people(a.looks.at(rows), in_b, essential if calibrated else None)
    paired = a.looks.at((rows[:, None], our_slots)), b.looks.at((others[..., None], their_slots))
    weights = paired[0].weights * paired[1].weights * (within[..., None] & (fits > 0))[..., None]
    ours, theirs = (own.points.reshape(delays, -1, 3) for own in paired)
    scales = [np.repeat(own.mm_per_unit.reshape(delays, -1), weights.shape[3], axis=1) for own in paired]

    def distances(essential: Array) -> tuple[Array, Array]:
        """Sampson's, and what they were divided by."""
        in_theirs, in_ours = ours @ essential.swapaxes(-1, -2), theirs @ essential
        slopes = np.hypot(
            *(np.hypot(m[..., 0], m[..., 1]) / s for m, s in zip((in_ours, in_theirs), scales, strict=True))
        )
        return np.vecdot(theirs, in_theirs) / (slopes + 1e-15), slopes + 1e-15

    if calibrated:
        found, _ = distances(essential)
    else:
        to_ours, to_theirs = a.whitening, b.whitening
        products = ((theirs @ to_theirs.T)[..., None] * (ours @ to_ours.T)[:, :, None]).reshape(delays, -1, 9)
        trust = likely = (weights * fits[..., None]).reshape(delays, -1)
        for _ in range(4):
            fitted = np.linalg.eigh((products * trust[..., None]).swapaxes(1, 2) @ products)[1][..., 0]
            found, slopes = distances(to_theirs.T @ fitted.reshape(-1, 3, 3) @ to_ours)
            evenness = np.median(slopes, axis=1, keepdims=True) / slopes
            trust = likely * evenness.clip(0.3, 3) ** 2 / (1 + (found / _NOISE_MM) ** 2)
    losses, shared = np.vecdot(weights, _loss(found).reshape(weights.shape)), weights.sum(axis=3)
    losses[..., 1:] = np.minimum(losses[..., 1:], shared[..., 1:] * _loss(_STRANGERS_MM))
    losses = losses.sum(axis=(1, 2)) / (shared.sum(axis=(1, 2)) + 1e-9)
    overlap = np.minimum(shared.any(axis=2).mean(axis=1) / min(1, len(b.seen) / len(a.seen)), 1)
    # A short overlap is easier to fit.
    usual = _NOISE_MM * np.sqrt(np.expm1(losses)) * (1 if calibrated else 1.3 - 0.3 * overlap)
    return np.where(overlap > _LEAST_OVERLAP, np.minimum(usual, NO_MATCH_MM), NO_MATCH_MM)


def _loss(miss_mm: Array | float) -> Array:
    return np.log1p(np.square(miss_mm) / _NOISE_MM**2)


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
