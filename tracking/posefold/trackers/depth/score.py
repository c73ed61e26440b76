"""A scan with its keypoints, and the score that `auto` gives poses on them."""

from collections.abc import Collection

import numpy as np

from posefold.arrays import Array, kernel
from posefold.body.limits import LIMITS, excesses
from posefold.body.shape import SPHERES, Body, place_spheres
from posefold.perception.depth.scan import Scan
from posefold.perception.depth.score import ScanScore
from posefold.perception.keypoints.sources import Sighting
from posefold.trackers.depth.ray_score import RayScore
from posefold.trackers.method import HullMethod

_USUAL = HullMethod.defaults(depth=True)
_KEYPOINT_WEIGHT = 0.2
# What it costs to pass a joint's limit by a millimetre.
_EXCESS_WEIGHT = 2e-4


class DepthScore(RayScore):
    """The continuous fit takes its rays from here. Searches also pay for a body in empty space, or past its limits."""

    def __init__(self, scan: Scan, sightings: list[Sighting], body: Body, cues: Collection[str]) -> None:
        split = scan.outline.shape[1]
        rays = np.ascontiguousarray(
            scan.rays[:, 0 if "silhouette" in cues else split : None if "depth" in cues else split]
        )
        super().__init__(rays, sightings, body)
        depth_weight = ("depth" in cues) * (_USUAL["depth_weight"] if "silhouette" in cues else 1.0)
        self.scan = scan
        self.shape = ScanScore(scan, body, contact_weight=_USUAL["contact_weight"], depth_weight=depth_weight)
        self._keypoints_alone = RayScore(rays[:, :0].copy(), sightings, body)

    def total(self, poses: Array) -> Array:
        values = self.shape.total(poses) - _EXCESS_WEIGHT * _excesses(poses, self._body.bent_sizes)
        return values + _KEYPOINT_WEIGHT * self._keypoints_alone.total(poses) if self.sightings else values

    def by_part(self, pose: Array) -> Array:
        return self.shape.by_part(pose)


@kernel
def _excesses(poses: Array, sizes: Array) -> Array:
    totals, spheres, each = np.zeros(len(poses)), np.empty((SPHERES, 4)), np.empty(LIMITS)
    for n in range(len(poses)):
        place_spheres(poses[n], sizes, spheres)
        excesses(poses[n], spheres, each)
        for limit in range(LIMITS):
            totals[n] += abs(each[limit])
    return totals
