"""Bundle adjustment on people's keypoints, whose limbs keep their lengths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import BONE_ENDS, HEAD, MIRROR_BONE, MIRROR_JOINT, Bone
from posefold.geometry.camera import Camera, nearest_point
from posefold.perception.keypoints.sources import ARMS, LEGS
from posefold.perception.keypoints.tracks import mm_per_unit

# A camera's unknowns are a turn, a shift, the logarithm of its focal length, and k1.
POSE, POSE_AND_LENS, FIXED = (np.arange(8) < count for count in (6, 8, 0))
WELL_SEEN = 0.3
_NUDGES = np.array([1e-5] * 3 + [1e-2] * 3 + [1e-5] * 2)
_NOISE_MM, _OUTLIER_MM, _LENGTH_NOISE_MM = 15.0, 25.0, 15.0
# Neighbouring moments err together, so the lens's priors weigh as if there were only this many.
_INDEPENDENT_MOMENTS = 12
_USUAL_FOCAL, _FOCAL_SPREAD, _ALIKE_FOCAL_SPREAD, _K1_SPREAD = 1.0, 0.5, 0.1, 0.12
_BONES = np.array([bone for bone in Bone if bone not in (Bone.SPINE, Bone.NECK)])
_LENGTH_OF_BONE = np.unique(np.minimum(_BONES, MIRROR_BONE[_BONES]), return_inverse=True)[1]
_ENDS = BONE_ENDS[_BONES] - HEAD
_IS_SHANK = np.isin(_BONES, (Bone.LEFT_SHANK, Bone.RIGHT_SHANK))
_POINTS, _MOST_POINTS_TO_PLACE_BY = 15 - HEAD, 1500


@dataclass(frozen=True, eq=False)
class Bundle:
    """`looks` is (cameras, rows, 15, 3), as in a KeypointTrack. Joints start at HEAD.

    A row is one of the `people` at one of the clock's `ticks`; person 0 is the main one. `slots` (cameras, rows) say
    where each look is in its camera's track, with -1 for none.
    """

    cameras: list[Camera]
    looks: Array
    ticks: Array
    people: Array
    slots: Array

    def only(self, indices: list[int]) -> Bundle:
        cameras = [self.cameras[index] for index in indices]
        return replace(self, cameras=cameras, looks=self.looks[indices], slots=self.slots[indices])

    def at(self, rows: Array) -> Bundle:
        return Bundle(self.cameras, self.looks[:, rows], self.ticks[rows], self.people[rows], self.slots[:, rows])

    def without(self, index: int) -> Bundle:
        return self.only([n for n in range(len(self.cameras)) if n != index])

    def thinned(self) -> Bundle:
        """With about as many rows as moments, however many people there are."""
        return self.at(np.arange(0, len(self.ticks), round(len(self.ticks) / len(np.unique(self.ticks)))))

    def halves(self) -> list[Bundle]:
        return [self.at(rows) for rows in np.array_split(np.argsort(self.ticks), 2)]

    def with_camera(self, index: int, camera: Camera) -> Bundle:
        return replace(self, cameras=[camera if n == index else old for n, old in enumerate(self.cameras)])

    def triangulated(self) -> Array:
        """(rows, 15, 3), with NaN for what fewer than two cameras see."""
        centres = np.array([camera.centre for camera in self.cameras])
        rays = np.stack([c.rays(own[..., :2].reshape(-1, 2)).reshape(own.shape) for c, own in self._each], axis=2)
        seen = weights = np.moveaxis(self.looks[..., 2], 0, 2)
        for _ in range(3):
            points = nearest_point(centres, rays, weights)
            weights = seen / (1 + (np.moveaxis(self.misses_mm(points), 0, 2) / (2 * _OUTLIER_MM)) ** 2) + 1e-6 * seen
        return np.where((seen > 0).sum(axis=2, keepdims=True) >= 2, points, np.nan)

    def misses_px(self, points: Array) -> Array:
        known = np.nan_to_num(points)
        return np.array([np.linalg.norm(c.project(known) - own[..., :2], axis=2) for c, own in self._each]).clip(0, 1e6)

    def misses_mm(self, points: Array) -> Array:
        """Of each look, by the person's size in that picture, and so whatever the rig's scale."""
        return np.nan_to_num(self.misses_px(points) * mm_per_unit(self.looks[..., :2])[..., None], nan=1e6).clip(0, 1e6)

    def usual_misses(self, points: Array, *, in_px: bool = False) -> Array:
        """Each camera's median; infinite for one that sees none of the points."""
        misses = (self.misses_px if in_px else self.misses_mm)(points)[..., HEAD:]
        counted = (self.looks[..., HEAD:, 2] > WELL_SEEN) & np.isfinite(points[:, HEAD:, 0])
        return np.array(
            [np.median(own[mask]) if mask.any() else np.inf for own, mask in zip(misses, counted, strict=True)]
        )

    def placed(self, index: int, points: Array) -> Bundle:
        return self.with_camera(index, placed_camera(self.cameras[index], self.looks[index], points))

    def sided(self) -> Bundle:
        """With the arms, and the legs, of a look swapped if they then fit the other cameras clearly better."""
        points, looks = self.triangulated(), self.looks.copy()
        as_seen, mirrored = self.misses_mm(points), self.misses_mm(points[:, MIRROR_JOINT])
        for limbs in (ARMS, LEGS):
            is_swapped = mirrored[..., limbs].sum(axis=2) < 0.6 * as_seen[..., limbs].sum(axis=2)
            looks[is_swapped, limbs] = self.looks[is_swapped][:, MIRROR_JOINT[limbs]]
        return replace(self, looks=looks)

    def adjusted(self, free: Sequence[Array], steps: int = 25) -> tuple[Bundle, float]:
        """By Levenberg and Marquardt's method, and its final cost. `free` flags each camera's unknowns."""
        problem = _Problem(self, np.array(free))
        state, damping = problem.start, 1e-3
        cost = problem.cost(state)
        for _ in range(steps):
            trial = problem.stepped(state, damping)
            if (trial_cost := problem.cost(trial)) < cost:
                state, gain, cost, damping = trial, 1 - trial_cost / cost, trial_cost, damping / 5
                if gain < 2e-5:
                    break
            else:
                damping *= 8
        return replace(self, cameras=problem.cameras(state[0])), cost

    @property
    def _each(self) -> list[tuple[Camera, Array]]:
        return list(zip(self.cameras, self.looks, strict=True))


def placed_camera(camera: Camera, looks: Array, points: Array, *, candidates: int = 1) -> Camera:
    """Put where it sees the points (rows, 15, 3) as in its looks, if there is such a place.

    Only one row in every `candidates` need pair a look with the right person.
    """
    usable = (looks[:, HEAD:, 2] > WELL_SEEN) & np.isfinite(points[:, HEAD:, 0])
    if usable.sum() < 30:
        return camera
    plane, world = camera.undistort(looks[:, HEAD:][usable, :2])[:, :2].copy(), points[:, HEAD:][usable]
    step = 1 if candidates == 1 else -(-len(world) // _MOST_POINTS_TO_PLACE_BY)
    near = 3 * _OUTLIER_MM / np.median(mm_per_unit(looks[usable.any(axis=1), :, :2])) / camera.matrix[0, 0]
    found, turn, shift, _ = cv2.solvePnPRansac(
        world[::step].copy(),
        plane[::step].copy(),
        np.eye(3),
        None,
        iterationsCount=300 * candidates**2,
        reprojectionError=near,
        flags=cv2.SOLVEPNP_EPNP if candidates == 1 else cv2.SOLVEPNP_AP3P,  # its smaller samples are more often right
    )
    return replace(camera, rotation=cv2.Rodrigues(turn)[0], translation=shift.ravel()) if found else camera


# The cameras' changes (cameras, 8), the points (rows, points, 3), and each person's limbs' lengths in turn.
State = tuple[Array, Array, Array]


class _Problem:
    """A lens that is not free is taken out of the looks beforehand, so it may be of any model."""

    def __init__(self, bundle: Bundle, free: Array) -> None:
        points = bundle.triangulated()[:, HEAD:]
        whole = np.isfinite(points).all(axis=(1, 2))
        looks, self._given, self._free = bundle.looks[:, whole], bundle.cameras, free
        self._focals = np.array([camera.matrix[0, 0] for camera in self._given])
        self._k1s = np.array([camera.distortion[0] for camera in self._given]) * free[:, 7]
        self._seen = np.array(
            [_off_centre(*each) for each in zip(self._given, looks[:, :, HEAD:, :2], free[:, 7], strict=True)]
        )
        self._weights = looks[:, :, HEAD:, 2]
        self._mm_per_px = np.minimum(mm_per_unit(looks[..., :2]), 1e3)[..., None, None]
        spans = np.linalg.norm(np.subtract(*points[whole][:, _ENDS.T].swapaxes(0, 1)), axis=2)
        people, kinds = np.unique(bundle.people[whole], return_inverse=True)[1], _LENGTH_OF_BONE.max() + 1
        self._length_of_bone = kinds * people[:, None] + _LENGTH_OF_BONE
        # The first person's shank is held, or the whole scene would shrink.
        self._is_held = (people[:, None] == 0) & _IS_SHANK
        self._moments = len(np.unique(bundle.ticks[whole]))
        lengths = np.array([np.median(spans[self._length_of_bone == n]) for n in np.unique(self._length_of_bone)])
        self.start = (np.zeros(free.shape), points[whole], lengths)

    def cameras(self, changes: Array) -> list[Camera]:
        found = []
        for camera, change, flags, k1 in zip(self._given, changes, self._free, self._k1s, strict=True):
            rotation, translation = cv2.Rodrigues(change[:3])[0] @ camera.rotation, camera.translation + change[3:6]
            camera = replace(camera, rotation=rotation, translation=translation)
            if flags[7]:
                matrix = camera.matrix @ np.diag([*[np.exp(change[6])] * 2, 1])
                camera = replace(camera, matrix=matrix, distortion=np.array([k1 + change[7], 0, 0, 0, 0]))
            found.append(camera)
        return found

    def cost(self, state: State) -> float:
        misses, stretches = self._misses(*state[:2]), self._stretches(*state[1:])[0]
        losses = (self._weights * _loss((misses**2).sum(axis=3))).sum() / _NOISE_MM**2
        total = losses + _loss(stretches**2).sum() / _LENGTH_NOISE_MM**2 + (self._priors(state[0])[0] ** 2).sum()
        return float(total / self._weights.sum())

    def stepped(self, state: State, damping: float) -> State:
        """Each row's points are eliminated first (the Schur complement)."""
        changes, points, lengths = state
        cameras, rows, each = len(changes), len(points), np.arange(_POINTS)
        misses, (stretches, directions) = self._misses(changes, points), self._stretches(points, lengths)
        trust = np.sqrt(self._weights * _trust((misses**2).sum(axis=3)))[..., None] / _NOISE_MM
        by_point = np.zeros((rows, cameras, _POINTS, 2, _POINTS, 3))
        by_shared = np.zeros((rows, cameras, _POINTS, 2, 8 * cameras + len(lengths)))
        for axis in range(3):
            slopes = trust * (self._misses(changes, points + 0.01 * np.eye(3)[axis]) - misses) / 0.01
            by_point[:, :, each, :, each, axis] = slopes.transpose(2, 1, 0, 3)
        for unknown, nudge in enumerate(_NUDGES):
            slopes = trust * (self._misses(changes + nudge * np.eye(8)[unknown], points) - misses) / nudge
            for camera in np.flatnonzero(self._free[:, unknown]):
                by_shared[:, camera, :, :, 8 * camera + unknown] = slopes[camera]
        bones, bone_trust = np.arange(len(_ENDS)), np.sqrt(_trust(stretches**2)) / _LENGTH_NOISE_MM
        bone_by_point, bone_by_shared = (
            np.zeros((rows, len(bones), _POINTS, 3)),
            np.zeros((rows, len(bones), by_shared.shape[-1])),
        )
        bone_by_point[:, bones, _ENDS[:, 0]] = directions * bone_trust[..., None]
        bone_by_point[:, bones, _ENDS[:, 1]] = -directions * bone_trust[..., None]
        bone_by_shared[np.arange(rows)[:, None], bones, 8 * cameras + self._length_of_bone] = (
            -bone_trust * ~self._is_held
        )

        def stacked(of_looks: Array, of_bones: Array, columns: int) -> Array:
            return np.concatenate([part.reshape(rows, -1, columns) for part in (of_looks, of_bones)], axis=1)

        own, shared = (
            stacked(by_point, bone_by_point, 3 * _POINTS),
            stacked(by_shared, bone_by_shared, by_shared.shape[-1]),
        )
        both = np.concatenate([shared, stacked((trust * misses).swapaxes(0, 1), bone_trust * stretches, 1)], axis=2)
        own_information, coupling = own.swapaxes(1, 2) @ own, own.swapaxes(1, 2) @ both
        absorbed = np.linalg.solve(
            own_information * (1 + damping * np.eye(3 * _POINTS)) + 1e-9 * np.eye(3 * _POINTS), coupling
        )
        flat = both.reshape(-1, both.shape[2])
        reduced = flat.T @ flat - np.tensordot(coupling, absorbed, ((0, 1), (0, 1)))
        information, pull = reduced[:-1, :-1], -reduced[:-1, -1]
        priors, prior_slopes = self._priors(changes)
        information[: changes.size, : changes.size] += prior_slopes.T @ prior_slopes
        pull[: changes.size] -= prior_slopes.T @ priors
        step = np.linalg.solve(information + np.diag(damping * information.diagonal() + 1e-9), pull)
        moves = -(absorbed[..., -1] + absorbed[..., :-1] @ step).reshape(points.shape)
        return changes + step[: changes.size].reshape(-1, 8), points + moves, lengths + step[changes.size :]

    def _misses(self, changes: Array, points: Array) -> Array:
        """(cameras, rows, points, 2), in millimetres at the person."""
        rotations = np.array(
            [cv2.Rodrigues(c[:3])[0] @ camera.rotation for c, camera in zip(changes, self._given, strict=True)]
        )
        shifts = np.array([camera.translation for camera in self._given]) + changes[:, 3:6]
        local = points @ rotations.swapaxes(1, 2)[:, None] + shifts[:, None, None]
        plane = local[..., :2] / np.maximum(local[..., 2:], 50)
        focal, k1 = (
            own[:, None, None, None]
            for own in (self._focals * np.exp(changes[:, 6].clip(-3, 3)), self._k1s + changes[:, 7])
        )
        return (focal * plane * (1 + k1 * (plane**2).sum(axis=3, keepdims=True)) - self._seen) * self._mm_per_px

    def _stretches(self, points: Array, lengths: Array) -> tuple[Array, Array]:
        spans = points[:, _ENDS[:, 0]] - points[:, _ENDS[:, 1]]
        sizes = np.linalg.norm(spans, axis=2) + 1e-6
        return sizes - lengths[self._length_of_bone], spans / sizes[..., None]

    def _priors(self, changes: Array) -> tuple[Array, Array]:
        """Residuals and slopes: lenses are ordinary, and alike."""
        count, has_lens = len(changes), self._free[:, 7]
        focals = (
            np.log(self._focals / [_USUAL_FOCAL * max(camera.known_size) for camera in self._given]) + changes[:, 6]
        )
        slopes = np.zeros((3, count, count, 8))
        slopes[0, ..., 6], slopes[2, ..., 7] = np.eye(count) / _FOCAL_SPREAD, np.eye(count) / _K1_SPREAD
        slopes[1, ..., 6] = (np.eye(count) - 1 / count) / _ALIKE_FOCAL_SPREAD
        slopes *= has_lens[:, None] * np.sqrt(self._moments / _INDEPENDENT_MOMENTS)
        residuals = slopes[..., 6] @ focals + slopes[..., 7] @ (self._k1s + changes[:, 7])
        return residuals.ravel(), slopes.reshape(3 * count, -1)


def _off_centre(camera: Camera, pixels: Array, keeps_its_lens: bool) -> Array:
    if keeps_its_lens:
        return pixels - camera.matrix[:2, 2]
    return camera.matrix[0, 0] * camera.undistort(pixels.reshape(-1, 2))[:, :2].reshape(pixels.shape)


def _loss(squared_mm: Array) -> Array:
    """Cauchy's."""
    return _OUTLIER_MM**2 * np.log1p(squared_mm / _OUTLIER_MM**2)


def _trust(squared_mm: Array) -> Array:
    return 1 / (1 + squared_mm / _OUTLIER_MM**2)
