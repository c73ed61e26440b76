"""A ray through the outline just touches the body's surface, and a depth reading lies on it."""

import numpy as np

from posefold.arrays import Array, kernel, single
from posefold.body.contact import closest_approach, match_rays
from posefold.body.markers import CAPSULE_MARKERS
from posefold.data.observations import Cue
from posefold.fitting.jacobians import FIRST_CORRECTION, Residuals, fading
from posefold.fitting.window import Rays, Window
from posefold.geometry.vectors import along, cross, dot, minus, row

# Noise beyond this comes from clothes, shadows or the calibration, and does not average out over many rays.
CLEAN_OUTLINE_MM = 7.0
_WIDEST_MM = 10.0  # nor may it widen the reach further, or holes and shadows would count in full
_STEPS = np.zeros(11, int)
_RAY_HALF_LENGTH_MM = 2000.0


def surface_residuals(window: Window, cue: Cue) -> Residuals:
    """Each one's distance from the nearest capsule; negative inside it."""
    rays, settings, is_depth = window.rays[cue], window.settings, cue is Cue.DEPTH
    gaps, features, gradients = _gaps(rays, window.body.markers, window.velocities, is_depth)
    noise = window.constants.noise_mm[cue, rays.cameras]
    weight = (settings.depth_weight if is_depth else settings.outline_weight) * np.sqrt(
        np.minimum(CLEAN_OUTLINE_MM / noise, 1)
    )
    weights = weight * np.sqrt(rays.weights) * fading(gaps, settings.reach * np.minimum(noise, _WIDEST_MM)) / noise
    return Residuals(rays.frames, gaps, weights, features, gradients, _STEPS, rays.cameras)


@kernel
def _packed(rays: Rays, start: int, stop: int, markers: Array, is_depth: bool) -> Array:
    """For `match_rays`. A depth reading is a ray of no length, with the body behind it."""
    packed = np.empty((10, stop - start), single)
    for n in range(start, stop):
        origin, direction = row(rays.origins, n), row(rays.directions, n)
        if is_depth:
            optical_axis = cross(row(rays.turn_axes[n], 0), row(rays.turn_axes[n], 1))
            distance, length, inward = rays.values[n] / dot(direction, optical_axis), 0.0, direction
        else:
            distance = dot(minus(row(markers, 0), origin), direction) - _RAY_HALF_LENGTH_MM
            length, inward = 2 * _RAY_HALF_LENGTH_MM, row(rays.across, n)
        first, column = along(origin, direction, distance), n - start
        for axis in range(3):
            packed[axis, column], packed[3 + axis, column] = first[axis], direction[axis]
            packed[7 + axis, column] = inward[axis]
        packed[6, column] = length
    return packed


@kernel
def _gaps(rays: Rays, markers: Array, velocities: Array, is_depth: bool) -> tuple[Array, Array, Array]:
    count, start = len(rays.frames), 0
    gaps, features, gradients = np.empty(count), np.empty((count, 11), np.int64), np.empty((count, 11))
    while start < count:
        frame, stop = rays.frames[start], start
        while stop < count and rays.frames[stop] == frame:
            stop += 1
        spheres, moving = markers[frame], velocities[frame]
        packed = _packed(rays, start, stop, spheres, is_depth)
        nearest, capsules = match_rays(packed, spheres, CAPSULE_MARKERS)
        for n in range(start, stop):
            first, second = CAPSULE_MARKERS[capsules[n - start], 0], CAPSULE_MARKERS[capsules[n - start], 1]
            x, y, z, share = closest_approach(packed, n - start, spheres, first, second)
            distance = np.sqrt(x * x + y * y + z * z) + 1e-6
            normal = (float(x / distance), float(y / distance), float(z / distance))
            speed = (1 - share) * dot(normal, row(moving, first)) + share * dot(normal, row(moving, second))
            gaps[n] = nearest[n - start] + rays.lags_s[n] * speed
            for column in range(4):
                slope = normal[column] if column < 3 else -1.0
                features[n, column], gradients[n, column] = 4 * first + column, (1 - share) * slope
                features[n, 4 + column], gradients[n, 4 + column] = 4 * second + column, share * slope
            centre = along(row(spheres, first), minus(row(spheres, second), row(spheres, first)), share)
            by_turn = cross(normal, minus(centre, row(rays.origins, n)))
            for column in range(3):
                features[n, 8 + column] = FIRST_CORRECTION + 3 * rays.cameras[n] + column
                gradients[n, 8 + column] = dot(by_turn, row(rays.turn_axes[n], column)) if column < 2 else speed
        start = stop
    return gaps, features, gradients
