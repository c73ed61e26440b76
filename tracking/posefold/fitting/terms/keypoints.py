"""A keypoint's ray passes through its marker. So does a reviewer's pin, which is never doubted."""

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import FIRST_KEYPOINT
from posefold.body.segments import DOF_NAMES
from posefold.body.skeleton import KEYPOINTS, SIDES
from posefold.data.observations import Cue
from posefold.fitting.jacobians import XYZ, Residuals, cauchy, correction_columns, fading
from posefold.fitting.window import Rays, Window
from posefold.geometry.rotations import normalised

# Networks move a hip's keypoint along the thigh as the hip bends, so it is trusted less then.
_HIP_FLEXIONS = {FIRST_KEYPOINT + KEYPOINTS.index(f"{s}_hip"): DOF_NAMES.index(f"{s}_thigh.y") for s in SIDES}
_HIP_SLIDES_RAD = 0.4
_STEPS = np.zeros(6, int)


def ray_offsets(window: Window, rays: Rays) -> tuple[Array, Array]:
    """Where each ray's marker was when the picture was taken, and the shortest vector from the ray to there."""
    points = window.body.markers[rays.frames, rays.markers, :3]
    points = points + rays.lags_s[:, None] * window.velocities[rays.frames, rays.markers]
    offsets = points - rays.origins
    return points, offsets - rays.directions * np.vecdot(offsets, rays.directions)[:, None]


def keypoint_residuals(window: Window, cue: Cue) -> Residuals:
    """Two for each ray: the marker's distance from it, across the picture and down it."""
    rays, settings = window.rays[cue], window.settings
    points, offsets = ray_offsets(window, rays)
    noise = window.constants.noise_mm[cue, rays.cameras]
    weights = rays.weights / noise
    if cue is not Cue.PIN:
        weights *= settings.keypoint_weight * fading(np.linalg.norm(offsets, axis=1), 1.4 * settings.reach * noise)
        for marker, flexion in _HIP_FLEXIONS.items():
            own = rays.markers == marker
            weights[own] *= cauchy(window.poses[rays.frames[own], flexion], _HIP_SLIDES_RAD)
    twice = np.arange(len(points)).repeat(2)
    pairs = rays.turn_axes - rays.directions[:, None] * np.matvec(rays.turn_axes, rays.directions)[..., None]
    rays, normals = Rays(*(column[twice] for column in rays)), normalised(pairs.reshape(-1, 3))
    features, gradients = correction_columns(rays, points[twice], normals, window.velocities[rays.frames, rays.markers])
    return Residuals(
        rays.frames,
        np.vecdot(offsets[twice], normals),
        weights[twice],
        np.hstack([4 * rays.markers[:, None] + XYZ, features]),
        np.hstack([normals, gradients]),
        _STEPS,
        rays.cameras,
    )
