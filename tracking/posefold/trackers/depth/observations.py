"""A depth camera's scan, as observations for the fit."""

from collections.abc import Collection

import numpy as np

from posefold.arrays import Array
from posefold.data.observations import Cue, joined, observed
from posefold.perception.depth.scan import Scan
from posefold.perception.keypoints.sources import Sighting


def scan_observations(frame: int, scan: Scan, sightings: list[Sighting], cues: Collection[str]) -> Array:
    parts, camera = [sighting.keypoints for sighting in sightings], scan.camera
    if "depth" in cues:
        points = scan.points @ camera.rotation.T + camera.translation
        parts.append(observed(Cue.DEPTH, points[:, :2] / points[:, 2:], value=points[:, 2]))
    if "silhouette" in cues:
        rays, inwards = scan.outline[3:6].T @ camera.rotation.T, scan.outline[7:].T @ camera.rotation.T
        parts.append(observed(Cue.OUTLINE, rays[:, :2] / rays[:, 2:], direction=inwards[:, :2]))
    observations = joined(parts)
    observations["frame"] = np.int32(frame)
    return observations
