"""Learning an action's torus from silhouettes of Posefold's own body."""

from collections.abc import Callable

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.drawing import Canvas
from posefold.body.kinematics import with_lengths
from posefold.body.proportions import height_of
from posefold.body.shape import BEND_SPREAD_MM, FREE_SIZES, SHARED_SIZE_COVARIANCE, SIZE_SPREAD, Body
from posefold.body.skeleton import JOINTS, MIRROR_BONE, bone_lengths
from posefold.errors import InputError
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import rotation_about
from posefold.manifolds.action import Action
from posefold.manifolds.torus import BUILT_IN_FOLDER, ELEVATIONS_DEG, Torus, cycle_of, fit_map, grid, map_at, poses_at
from posefold.perception.segmentation.figure import Figure

_VIEWS, _PHASES = 36, 32
_RANK = 56
_STRANGERS = 2000
_CANVAS_PX = 150
_DISTANCE_IN_HEIGHTS = 3.5
# How far another person's joint strays from the cycle, in heights.
_STRAY = np.array(
    [{"head": 0.012, "elbow": 0.016, "wrist": 0.028}.get(joint.split("_")[-1], 0.007) for joint in JOINTS]
)
# Keeps the features from trusting what the made-up people happen to agree on, as a share of their mean variance.
_VARIANCE_FLOOR = 0.3


def torus_of(action: Action, still_working: Callable[[], None] = lambda: None) -> Torus:
    """Ready-made for the built-in cycles."""
    if not action.cyclic:
        raise InputError(f"Method torus follows a cycle, and {action.name} is a one-off action. Choose one like walk.")
    for path in BUILT_IN_FOLDER.glob("*.npz"):
        if path.stem == action.name and np.allclose((ready := Torus.load(path)).cycle, cycle_of(action), atol=0.01):
            return ready
    return learn_torus(action, still_working)


def learn_torus(action: Action, still_working: Callable[[], None] = lambda: None) -> Torus:
    cycle = cycle_of(action)
    studio, points = _Studio(cycle), grid(_VIEWS, _PHASES).reshape(-1, 2)
    shots = []
    for elevation in range(len(ELEVATIONS_DEG)):
        still_working()
        shots.append([studio.typical(elevation, point) for point in points])
    placings, distances = (np.array([[shot[part] for shot in row] for row in shots], "f4") for part in (0, 1))
    rng = np.random.default_rng(0)
    stranger_points, elevations = rng.random((_STRANGERS, 2)), rng.integers(len(ELEVATIONS_DEG), size=_STRANGERS)
    strangers = np.array([studio.stranger(e, p, rng) for e, p in zip(elevations, stranger_points, strict=True)], "f4")
    still_working()

    typical = distances.reshape(-1, distances.shape[-1])
    mean = typical.mean(axis=0)
    basis = _principal_axes(np.concatenate([typical[::3], strangers]) - mean, rng)
    values = np.concatenate([placings, (distances - mean) @ basis.T], axis=2)
    weights = np.stack(np.split(fit_map(points, np.concatenate(values, axis=1)), len(ELEVATIONS_DEG), axis=1))
    expected = np.stack([map_at(w[:, -_RANK:], stranger_points) for w in weights])[elevations, np.arange(_STRANGERS)]
    misses = (strangers - mean) @ basis.T - expected
    variances, axes = np.linalg.eigh(misses.T @ misses / _STRANGERS)
    whitening = axes / np.sqrt(variances + _VARIANCE_FLOOR * variances.mean())
    return Torus(cycle, mean, basis, whitening.astype("f4"), weights)


def _principal_axes(rows: Array, rng: np.random.Generator) -> Array:
    """The leading ones, by subspace iteration, in a tenth of a whole SVD's time."""
    axes = rng.standard_normal((rows.shape[1], _RANK + 16), np.float32)
    for _ in range(4):
        axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
    return np.linalg.svd(rows @ axes, full_matrices=False)[2][:_RANK] @ axes.T


class _Studio:
    """Cameras on the +X axis, one above another, and a body that turns in front of them."""

    def __init__(self, cycle: Array) -> None:
        self._cycle = cycle
        self._body = Body.average(bone_lengths(cycle))
        self._height = height_of(self._body.lengths)
        distance = _DISTANCE_IN_HEIGHTS * self._height
        reach = np.linalg.norm(cycle, axis=2).max() + 0.17 * self._height
        self._focal_px = _CANVAS_PX / 2 * (distance - reach / 2) / reach
        self._mm_per_px = distance / self._focal_px
        self._canvases = [
            Canvas(Camera.looking_at("", distance * at, np.zeros(3), size=(_CANVAS_PX,) * 2, focal_px=self._focal_px))
            for at in (np.array([np.cos(angle), 0, np.sin(angle)]) for angle in np.radians(ELEVATIONS_DEG))
        ]

    def typical(self, elevation: int, point: Array) -> tuple[Array, Array]:
        """The joints' offsets followed by the figure's height in mm, and its distances."""
        pose = self._pose(point)
        figure = Figure.of(self._mask(elevation, self._body, pose))
        offsets = figure.offsets_of(self._canvases[elevation].camera.project(pose))
        return np.append(offsets, figure.height * self._mm_per_px), figure.distances.ravel()

    def stranger(self, elevation: int, point: Array, rng: np.random.Generator) -> Array:
        """The distances of someone of another build and style, under a camera that is less true, in a flawed mask."""
        stretch = rng.normal(1, 0.04, len(self._body.lengths))
        lengths = self._body.lengths * (stretch + stretch[MIRROR_BONE]) / 2
        sizes = self._body.sizes + rng.normal(0, SIZE_SPREAD)
        sizes[*FREE_SIZES.T] += rng.multivariate_normal(np.zeros(len(FREE_SIZES)), SHARED_SIZE_COVARIANCE)
        pose = self._pose(point) + rng.normal(0, _STRAY[:, None] * self._height, (len(JOINTS), 3))
        pose = with_lengths(pose[None], lengths)[0] @ rotation_about(np.eye(3)[1], rng.normal(0, 0.07))
        mask = self._mask(elevation, Body(lengths, sizes, rng.normal(0, BEND_SPREAD_MM)), pose)
        rows, columns = np.nonzero(mask)
        for spot in rng.integers(len(rows), size=rng.integers(3)):
            radius = round(rng.uniform(0.01, 0.05) * self._height / self._mm_per_px)
            cv2.circle(mask, (int(columns[spot]), int(rows[spot])), radius, int(rng.integers(2)) * 255, cv2.FILLED)
        return Figure.of(mask, roll=rng.normal(0, 0.04)).distances.ravel()

    def _pose(self, point: Array) -> Array:
        return poses_at(self._cycle, point[1:])[0] @ rotation_about(np.eye(3)[2], 2 * np.pi * point[0]).T

    def _mask(self, elevation: int, body: Body, pose: Array) -> Array:
        shown, *_ = self._canvases[elevation].draw(body.spheres(pose))
        return np.uint8(255) * (shown >= 0)
