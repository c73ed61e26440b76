"""An arm does not stick out of the silhouette.

The outline's own term only asks that every ray touches the body, so a limb that no ray belongs to could be anywhere.
"""

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.markers import sphere
from posefold.body.skeleton import SIDES
from posefold.data.observations import Cue
from posefold.fitting.jacobians import XYZ, Residuals, cauchy
from posefold.fitting.terms.surface import CLEAN_OUTLINE_MM
from posefold.fitting.window import Rays, Window
from posefold.geometry.vectors import along, dot, minus, row

_MARKERS = np.array([sphere(name, side) for name in ("elbow", "wrist", "fingers") for side in SIDES])
_REACH_MM = 100.0
# Further along the outline than this from its nearest ray, a marker is beside a stretch that was not seen.
_BESIDE_MM = 50.0


def protrusions(window: Window) -> tuple[Array, Array]:
    """The arms' spheres that have their centres outside a camera's nearest outline ray, and those rays' indices."""
    rays, markers = window.rays[Cue.OUTLINE], window.body.markers
    nearest = _nearest_rays(rays, markers, len(window.scene.cameras))
    _, _, which = found = np.nonzero(nearest >= 0)
    own, chosen = _MARKERS[which], nearest[found]
    offsets, inwards = markers[rays.frames[chosen], own, :3] - rays.origins[chosen], rays.across[chosen]
    outside, beside = -np.vecdot(offsets, inwards), np.vecdot(offsets, np.cross(inwards, rays.directions[chosen]))
    kept = (outside > 0) & (np.abs(beside) < _BESIDE_MM + outside)
    return own[kept], chosen[kept]


def protrusion_residuals(window: Window, pairs: tuple[Array, Array] | None = None) -> Residuals:
    """How far the `pairs` of `protrusions` lie apart."""
    rays, (own, chosen) = window.rays[Cue.OUTLINE], pairs or protrusions(window)
    inwards = rays.across[chosen]
    outside = np.vecdot(rays.origins[chosen] - window.body.markers[rays.frames[chosen], own, :3], inwards)
    # A camera whose outlines are noisy misses limbs, too.
    trust = (CLEAN_OUTLINE_MM / window.constants.noise_mm[Cue.OUTLINE, rays.cameras[chosen]]) ** 2
    weights = np.minimum(trust, 1) * cauchy(outside, _REACH_MM) / window.settings.protrusion_mm
    return Residuals(rays.frames[chosen], outside, weights, 4 * own[:, None] + XYZ, -inwards, np.zeros(3, int))


@kernel
def _nearest_rays(rays: Rays, markers: Array, cameras: int) -> Array:
    """(frames, cameras, markers): each one's index, or -1."""
    nearest = np.full((len(markers), cameras, len(_MARKERS)), -1)
    least = np.full(nearest.shape, 1e12)
    for n in range(len(rays.frames)):
        frame, camera, direction = rays.frames[n], rays.cameras[n], row(rays.directions, n)
        for index in range(len(_MARKERS)):
            offset = minus(row(markers[frame], _MARKERS[index]), row(rays.origins, n))
            miss = along(offset, direction, -dot(offset, direction))
            if dot(miss, miss) < least[frame, camera, index]:
                nearest[frame, camera, index], least[frame, camera, index] = n, dot(miss, miss)
    return nearest
