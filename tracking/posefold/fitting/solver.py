"""Gauss-Newton steps on windows of frames, with or without the constants that they share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from posefold.arrays import Array
from posefold.body.segments import ORIENTATION
from posefold.data.observations import Cue
from posefold.fitting.camera_prior import correction_information
from posefold.fitting.jacobians import SHAPES, Residuals, feature_jacobians
from posefold.fitting.normal_equations import NormalEquations
from posefold.fitting.shape_prior import ShapePrior
from posefold.fitting.terms.acceleration import acceleration_residuals, angular_acceleration_residuals
from posefold.fitting.terms.anatomy import limit_residuals, pose_prior_residuals
from posefold.fitting.terms.flow import flow_residuals
from posefold.fitting.terms.keypoints import keypoint_residuals
from posefold.fitting.terms.manifold import manifold_residuals
from posefold.fitting.terms.planted_feet import planted_residuals
from posefold.fitting.terms.standing import standing_residuals
from posefold.fitting.terms.surface import surface_residuals
from posefold.fitting.terms.targets import target_residuals
from posefold.fitting.window import LEAST_NOISE_MM, Constants, Window

_CUE_TERMS: dict[Cue, Callable[[Window, Cue], Residuals]] = {
    Cue.OUTLINE: surface_residuals,
    Cue.NETWORK_OUTLINE: surface_residuals,
    Cue.DEPTH: surface_residuals,
    Cue.KEYPOINT: keypoint_residuals,
    Cue.PIN: keypoint_residuals,
    Cue.FLOW: flow_residuals,
}
_LONGEST_TURN_RAD, _SETTLED_FRAMES = 0.5, 0.15
_SPREAD_PER_MEDIAN, _FEWEST_FOR_NOISE = 1.483, 30
_NO_CONSTANTS = np.empty(0)
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def _prior_terms(window: Window) -> Iterator[Callable[[Window], Residuals]]:
    settings = window.settings
    yield from (limit_residuals, pose_prior_residuals)
    if len(window.frames) > 2 and np.isfinite(settings.acceleration_mm_s2):
        yield from (acceleration_residuals, angular_acceleration_residuals)
    if len(window.frames) > 1 and np.isfinite(settings.planted_mm_s):
        yield planted_residuals
    if len(window.runs(2)) and np.isfinite(settings.standing_knee_rad):
        yield standing_residuals
    if window.targets is not None:
        yield target_residuals
    if window.expected_limbs is not None:
        yield manifold_residuals


def cue_residuals(window: Window) -> dict[Cue, Residuals]:
    """Of the cues that the window has."""
    return {cue: term(window, cue) for cue, term in _CUE_TERMS.items() if len(window.rays[cue].frames)}


def linearise(window: Window, *, with_constants: bool = False) -> tuple[NormalEquations, dict[Cue, Residuals]]:
    equations = NormalEquations(feature_jacobians(window, with_constants=with_constants))
    by_cue = cue_residuals(window)
    for residuals in (*by_cue.values(), *(term(window) for term in _prior_terms(window))):
        equations.add(residuals)
    return equations, by_cue


def robust_cost(window: Window) -> float:
    """For telling which of two fits to the same observations is the better."""
    settings, noise_mm = window.settings, window.constants.noise_mm
    weights = {Cue.KEYPOINT: settings.keypoint_weight, Cue.PIN: 1, Cue.FLOW: 0, Cue.DEPTH: settings.depth_weight}
    cost = sum(np.sum((rows.weights * rows.values) ** 2) for rows in (term(window) for term in _prior_terms(window)))
    for cue, rows in cue_residuals(window).items():
        misses = rows.values / (settings.reach * noise_mm[cue, rows.cameras])
        cost += (weights.get(cue, settings.outline_weight) * settings.reach) ** 2 * np.log1p(misses**2).sum()
    return float(cost)


def fit_poses(window: Window, reaches: Iterable[float]) -> Window:
    """One step for each of the `reaches`, which multiply the settings' own: wide ones first, to find the basin."""
    for reach in reaches:
        window, _ = step_poses(window, reach)
    return window


def step_poses(window: Window, reach: float = 1.0) -> tuple[Window, NormalEquations]:
    """Also returns the factorised equations that gave the step."""
    settings = window.settings
    window = window.using(replace(settings, reach=reach * settings.reach))
    equations, _ = linearise(window)
    equations.eliminate_frames()
    return window.moved(_stepped(window.poses, equations.pose_steps(_NO_CONSTANTS))).using(settings), equations


def fit_constants(
    windows: list[Window], prior: ShapePrior, steps: int, most_steps: int = 0, each: Map = map
) -> list[Window]:
    """Fits the windows' poses together with the constants that they share, and measures each cue's noise.

    It takes more than `steps`, up to `most_steps`, while a camera's clock is still on its way. `each` may spread the
    windows over threads.
    """

    def reduce(window: Window) -> tuple[NormalEquations, Array, Array, dict[Cue, Residuals]]:
        equations, by_cue = linearise(window, with_constants=True)
        return equations, *equations.eliminate_frames(), by_cue

    # Frames share their errors, so a long recording knows the body no better than a short one.
    share = min(1.0, windows[0].settings.independent_frames / sum(len(window.frames) for window in windows))
    shape_information, of_shape, of_cameras = np.linalg.inv(prior.covariance), slice(SHAPES), slice(SHAPES, None)
    for taken in range(1, max(steps, most_steps) + 1):
        constants = windows[0].constants
        equations, informations, gradients, residuals = zip(*each(reduce, windows), strict=True)
        information, gradient = share * np.sum(informations, axis=0), share * np.sum(gradients, axis=0)
        halves = [
            (share * np.sum(own, axis=0)[of_cameras, of_cameras], share * np.sum(slopes, axis=0)[of_cameras])
            for own, slopes in zip(_halved(informations), _halved(gradients), strict=True)
        ]
        stiffness = correction_information(windows, halves)
        information[of_shape, of_shape] += shape_information
        gradient[of_shape] += shape_information @ (constants.shape - prior.mean)
        information[of_cameras, of_cameras] += np.diag(stiffness.ravel())
        gradient[of_cameras] += (stiffness * constants.corrections).ravel()
        step = -np.linalg.solve(information, gradient)
        constants = Constants(
            constants.shape + step[of_shape],
            constants.corrections + step[of_cameras].reshape(-1, 3),
            _measured_noise(constants.noise_mm, residuals),
        )
        windows = [
            window.moved(_stepped(window.poses, own.pose_steps(step)), constants)
            for window, own in zip(windows, equations, strict=True)
        ]
        if taken >= steps and np.ptp(step[of_cameras][2::3]) * windows[0].scene.fps < _SETTLED_FRAMES:
            break
    return windows


def _halved(by_window: tuple[Array, ...]) -> list[Array]:
    return np.array_split(np.array(by_window), min(len(by_window), 2))


def _measured_noise(noise_mm: Array, residuals: Iterable[dict[Cue, Residuals]]) -> Array:
    """From the median residual of each cue in each camera."""
    noise_mm = noise_mm.copy()
    for cue in set(Cue) - {Cue.PIN}:
        found = [by_cue[cue] for by_cue in residuals if cue in by_cue]
        if not found:
            continue
        misses, owners = np.abs(np.concatenate([r.values for r in found])), np.concatenate([r.cameras for r in found])
        for camera in range(noise_mm.shape[1]):
            if len(own := misses[owners == camera]) >= _FEWEST_FOR_NOISE:
                noise_mm[cue, camera] = max(_SPREAD_PER_MEDIAN * np.median(own), LEAST_NOISE_MM[cue])
    return noise_mm


def _stepped(poses: Array, steps: Array) -> Array:
    """A frame's step is cut short where it is too long for the linearisation, and its pelvis turns by at most π."""
    poses = poses + steps / np.maximum(np.abs(steps[:, 3:]).max(axis=1, keepdims=True) / _LONGEST_TURN_RAD, 1)
    radians = np.linalg.norm(poses[:, ORIENTATION], axis=1, keepdims=True)
    poses[:, ORIENTATION] *= np.where(radians > np.pi, 1 - 2 * np.pi / np.maximum(radians, 1), 1)
    return poses
