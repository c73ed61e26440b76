"""Finding which looks of several cameras are of one person, where the cameras may be wrongly placed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD, MIRROR_JOINT
from posefold.geometry.camera import Camera, nearest_point
from posefold.perception.keypoints.matching import cheapest_matches
from posefold.perception.keypoints.tracks import GRID_HZ, KeypointTrack, mm_per_unit
from posefold.rig.bundle import WELL_SEEN, Bundle, placed_camera
from posefold.rig.epipolar import PlaneLooks, pair_people
from posefold.rig.identities import identities

_MOST_MOMENTS, _MOST_PAIRS = 120, 24
# A look supports a person fully where it meets them, and not at all from this far. A person takes this much support.
_GATE_MM, _LEAST_SUPPORT = 150.0, 1.4
# A camera that shares someone with the rest at fewer of its moments may be out of place, or else is at odds with them.
_DOUBTFUL_SHARE, _AT_ODDS_SHARE = 0.75, 0.25
_CLEARLY_MORE_SUPPORT = 1.1


@dataclass(frozen=True, eq=False)
class Detections:
    """`looks` is (cameras, moments, slots, 15, 3), as in a KeypointTrack, at the clock's `ticks`."""

    cameras: list[Camera]
    looks: Array
    ticks: Array

    @classmethod
    def of(
        cls, cameras: Sequence[Camera], tracks: Sequence[KeypointTrack], offsets_s: Mapping[str, float]
    ) -> Detections:
        """At moments when two cameras or more see somebody."""
        delays = [round(offsets_s[camera.name] * GRID_HZ) for camera in cameras]
        ends = [t.grid[0] + delay + end for t, delay in zip(tracks, delays, strict=True) for end in (0, len(t.grid[1]))]
        ticks = np.arange(min(ends), max(ends), GRID_HZ // 15)
        looks = np.zeros((len(tracks), len(ticks), max(track.looks.shape[1] for track in tracks), 15, 3))
        for own, track, delay in zip(looks, tracks, delays, strict=True):
            own[:, : track.looks.shape[1]] = track.at(ticks - delay)
        shared = np.flatnonzero(_is_whole(looks).any(axis=2).sum(axis=0) >= 2)
        shared = shared[:: max(1, -(-len(shared) // _MOST_MOMENTS))]
        return cls(list(cameras), looks[:, shared], ticks[shared])

    def only(self, indices: Sequence[int]) -> Detections:
        return Detections([self.cameras[index] for index in indices], self.looks[list(indices)], self.ticks)

    def with_camera(self, index: int, camera: Camera) -> Detections:
        return replace(self, cameras=[camera if n == index else old for n, old in enumerate(self.cameras)])

    def matched(self) -> Bundle:
        """The people whom the cameras see together. A camera that is out of place is matched from where it fits."""
        if self._is_one_person:
            return self._bundle(np.arange(len(self.ticks)), np.zeros(self.looks.shape[:2], int))
        best = self
        for index in np.argsort(self._groups.shares).tolist() if len(self.cameras) > 2 else []:
            if best._groups.shares[index] < _DOUBTFUL_SHARE:
                moved = best.placed(index, [n for n in range(len(self.cameras)) if n != index])
                best = moved if moved._groups.support > _CLEARLY_MORE_SUPPORT * best._groups.support else best
        bundle = best._bundle(best._groups.moments, best._groups.slots)
        rows, people = identities(bundle)
        return replace(bundle.at(rows), cameras=self.cameras, people=people)

    def paired(self) -> Bundle:
        """The people whom two cameras see together, wherever those stand."""
        if self._is_one_person:
            return self.matched()
        a, b = (
            PlaneLooks(_on_plane(c, own), own[..., HEAD:, 2], mm_per_unit(own[..., :2]) * c.matrix[0, 0])
            for c, own in zip(self.cameras, self.looks, strict=True)
        )
        ours, theirs, fits = (part[0] for part in pair_people(a, b.at(None), None))
        is_pair = fits > 0.2
        return self._bundle(np.nonzero(is_pair)[0], np.array([ours[is_pair], theirs[is_pair]]))

    def placed(self, index: int, by: Sequence[int]) -> Detections:
        """With one camera put where it sees the most of the people whom the cameras `by` see."""
        others = self.only(by)
        known = (
            others.matched() if self._is_one_person else others._bundle(others._groups.moments, others._groups.slots)
        )
        looks = self.looks[index, np.searchsorted(self.ticks, known.ticks)]
        points = known.triangulated().repeat(looks.shape[1], axis=0)
        camera = placed_camera(self.cameras[index], looks.reshape(-1, 15, 3), points, candidates=looks.shape[1])
        return self.with_camera(index, camera)

    @property
    def _is_one_person(self) -> bool:
        return self.looks.shape[2] == 1 or not len(self.ticks)

    def _bundle(self, moments: Array, slots: Array) -> Bundle:
        looks = self.looks[np.arange(len(self.cameras))[:, None], moments, slots] * (slots >= 0)[..., None, None]
        return Bundle(self.cameras, looks, self.ticks[moments], np.zeros(len(moments), int), slots)

    @cached_property
    def _groups(self) -> _Groups:
        """At each moment, the candidate with the most support takes its looks, and so on with those that are left."""
        misses = self._candidates_misses()
        each, left = np.arange(len(self.ticks)), np.maximum(1 - misses / _GATE_MM, 0)
        chosen, taken, supports = [], [], []
        for _ in range(self.looks.shape[2]):
            best = left.max(axis=3).sum(axis=0).argmax(axis=1)
            support, slots = left[:, each, best].max(axis=2), left[:, each, best].argmax(axis=2)
            slots[support == 0] = -1
            left = left * (np.arange(left.shape[3]) != slots[..., None, None])
            chosen.append(misses[:, each, best])
            taken.append(slots)
            supports.append(support.sum(axis=0))
        is_person = np.stack(supports, axis=1) >= _LEAST_SUPPORT
        if is_person[:, 0].mean() < _DOUBTFUL_SHARE:  # the check must see how they disagree, so best guesses count too
            is_person[:, 0] = (supports[0] > 0) | (not supports[0].any())
        slots = np.where(is_person, np.stack(taken, axis=2), -1)
        could_share = _is_whole(self.looks).any(axis=2) & is_person.any(axis=1)
        shares = (slots >= 0).any(axis=2).sum(axis=1) / np.maximum(could_share.sum(axis=1), 1)
        for index in np.flatnonzero(shares < _AT_ODDS_SHARE):
            own = np.where(is_person[..., None], np.stack(chosen, axis=2)[index], np.inf)
            people, nearest, costs = cheapest_matches(own)
            found, slots[index] = np.isfinite(costs), -1
            slots[index, np.nonzero(found)[0], people[found]] = nearest[found]
        total = float(np.stack(supports, axis=1)[is_person].sum())
        return _Groups(np.nonzero(is_person)[0], slots[:, is_person], shares, total)

    def _candidates_misses(self) -> Array:
        """Each two looks of two cameras give a candidate. Every look's miss (cameras, moments, candidates, slots).

        It is the joints' robust mean, in millimetres by the look's size, and so whatever the rig's scale.
        """
        rays = np.array([
            c.rays(own[..., HEAD:, :2].reshape(-1, 2)).reshape(own[..., HEAD:, :].shape)
            for c, own in zip(self.cameras, self.looks, strict=True)
        ])  # fmt: skip
        centres, weights = np.array([camera.centre for camera in self.cameras]), self.looks[..., HEAD:, 2]
        is_whole = _is_whole(self.looks)
        looks = [np.flatnonzero(own.any(axis=0)) if own.any() else np.zeros(1, int) for own in is_whole]
        pairs = sorted(combinations(range(len(centres)), 2), key=lambda pair: pair[1] - pair[0])[:_MOST_PAIRS]
        cameras, slots = np.array([((i, j), (p, q)) for i, j in pairs for p in looks[i] for q in looks[j]]).swapaxes(
            0, 1
        )
        points = nearest_point(centres[cameras][:, None], rays[cameras, :, slots].transpose(2, 0, 3, 1, 4))
        known = (weights[cameras, :, slots].min(axis=1) * is_whole[cameras, :, slots].all(axis=1)[..., None]).swapaxes(
            0, 1
        )
        misses = []
        for index, camera in enumerate(self.cameras):
            towards = points - camera.centre
            towards /= np.linalg.norm(towards, axis=3, keepdims=True) + 1e-12
            # Networks confuse left and right. The absolute value leaves a person behind a camera for the check to find.
            sides = np.array([rays[index], rays[index][:, :, MIRROR_JOINT[HEAD:] - HEAD]])
            cosines = np.abs(np.einsum("mnjx,kmsjx->kmnsj", towards, sides, optimize=True)).max(axis=0)
            mm_per_radian = mm_per_unit(self.looks[index, ..., :2]) * camera.matrix[0, 0]
            off_mm = np.sqrt(2 * np.maximum(1 - cosines, 0)) * mm_per_radian[:, None, :, None]
            shared = np.sqrt(known[:, :, None] * weights[index][:, None])
            mean = np.vecdot(shared, np.log1p(off_mm / _GATE_MM)) / (shared.sum(axis=3) + 1e-9)
            is_comparable = is_whole[index][:, None] & (shared.mean(axis=3) > WELL_SEEN / 2)
            misses.append(np.where(is_comparable, _GATE_MM * np.expm1(mean), np.inf))
        return np.array(misses)


@dataclass(frozen=True, eq=False)
class _Groups:
    """A row for each person at each of `moments`, with their slot in each camera (cameras, rows), or -1.

    `shares` say at how many of its moments each camera has a part in some row.
    """

    moments: Array
    slots: Array
    shares: Array
    support: float


def _is_whole(looks: Array) -> Array:
    return (looks[..., HEAD:, 2] > 0).mean(axis=-1) > 0.7


def _on_plane(camera: Camera, looks: Array) -> Array:
    return camera.undistort(looks[..., HEAD:, :2].reshape(-1, 2)).reshape(looks[..., HEAD:, :].shape)
