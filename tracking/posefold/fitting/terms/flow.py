"""The skin under a ray moves to the next frame as the optical flow says."""

from typing import NamedTuple

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.markers import CAPSULE_MARKERS, CAPSULE_SEGMENT
from posefold.body.posing import axes_of
from posefold.data.observations import Cue
from posefold.fitting.jacobians import FIRST_TWIST, Residuals, fading
from posefold.fitting.window import Rays, Window
from posefold.geometry.vectors import along, clamp, cross, dot, from_axes, minus, put, row, to_axes

_STEPS = np.arange(2).repeat(6)


class Skin(NamedTuple):
    """Where each ray first meets the body: the segment, or -1, and the place in that segment's axes."""

    segments: Array
    places: Array


def skin_under(window: Window) -> Skin:
    body = window.body
    return Skin(*_first_hits(window.rays[Cue.FLOW], body.markers, body.axes, body.origins))


def flow_residuals(window: Window, cue: Cue = Cue.FLOW, skin: Skin | None = None) -> Residuals:
    """How much further the skin moves along each observation's direction than was seen."""
    rays, body, settings = window.rays[cue], window.body, window.settings
    skin = skin or skin_under(window)
    has_next = np.append(np.diff(window.frames) == 1, False)[rays.frames]
    chosen = np.flatnonzero(has_next & (skin.segments >= 0))
    values, gradients = _slips(rays, chosen, skin.segments, skin.places, body.axes, body.origins)
    noise = window.constants.noise_mm[cue, rays.cameras[chosen]]
    weights = settings.flow_weight * np.sqrt(rays.weights[chosen]) * fading(values, settings.reach * noise) / noise
    features = FIRST_TWIST + 6 * skin.segments[chosen, None] + np.arange(12) % 6
    return Residuals(rays.frames[chosen], values, weights, features, gradients, _STEPS, rays.cameras[chosen])


@kernel
def _first_hits(rays: Rays, markers: Array, axes: Array, origins: Array) -> tuple[Array, Array]:
    """A ray meets a capsule where it meets the capsule's sphere that is nearest to it."""
    segments, places = np.empty(len(rays.frames), np.int64), np.empty((len(rays.frames), 3))
    for n in range(len(segments)):
        frame, ray, origin = rays.frames[n], row(rays.directions, n), row(rays.origins, n)
        spheres, nearest, segment = markers[frame], 1e9, -1
        for capsule in range(len(CAPSULE_MARKERS)):
            first, second = CAPSULE_MARKERS[capsule, 0], CAPSULE_MARKERS[capsule, 1]
            start, axis = minus(row(spheres, first), origin), minus(row(spheres, second), row(spheres, first))
            axis_across = along(axis, ray, -dot(axis, ray))
            share = clamp(-dot(start, axis_across) / (dot(axis_across, axis_across) + 1.0), 0.0, 1.0)
            centre = along(start, axis, share)
            radius = spheres[first, 3] + share * (spheres[second, 3] - spheres[first, 3])
            squared_half_chord = radius**2 - dot(centre, centre) + dot(centre, ray) ** 2
            depth = dot(centre, ray) - np.sqrt(abs(squared_half_chord))
            if squared_half_chord > 0 and depth < nearest:
                nearest, segment = depth, CAPSULE_SEGMENT[capsule]
        segments[n], owner = segment, max(segment, 0)
        offset = minus(along(origin, ray, nearest), row(origins[frame], owner))
        put(places, n, to_axes(axes_of(axes[frame], owner), offset))
    return segments, places


@kernel
def _slips(
    rays: Rays, chosen: Array, segments: Array, places: Array, axes: Array, origins: Array
) -> tuple[Array, Array]:
    values, gradients = np.zeros(len(chosen)), np.empty((len(chosen), 12))
    for index, n in enumerate(chosen):
        segment, across = segments[n], row(rays.across, n)
        for step in range(2):
            frame = rays.frames[n] + step
            # The normal of the plane through the camera that the skin should lie in, before and after.
            normal = along(across, row(rays.directions, n), -rays.values[n]) if step else along(across, across, -2.0)
            lever = from_axes(axes_of(axes[frame], segment), row(places, n))
            values[index] += dot(normal, along(minus(row(origins[frame], segment), row(rays.origins, n)), lever, 1.0))
            torque = cross(lever, normal)
            for axis in range(3):
                gradients[index, 6 * step + axis], gradients[index, 6 * step + 3 + axis] = normal[axis], torque[axis]
    return values, gradients
