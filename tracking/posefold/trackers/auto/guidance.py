"""A reviewer's pins and blind spots, as changes to the observations."""

from collections.abc import Collection

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import FIRST_KEYPOINT
from posefold.body.skeleton import KEYPOINTS, POINTS
from posefold.data.corrections import BlindSpot, Correction, Pin
from posefold.data.observations import Cue, joined, observed
from posefold.geometry.camera import Camera


class Guidance:
    """Corrections on other cameras are passed over."""

    def __init__(self, corrections: Collection[Correction], cameras: list[Camera]) -> None:
        index = {camera.name: number for number, camera in enumerate(cameras)}
        self._spots = [
            (
                index[each.camera],
                each,
                cone_of(cameras[index[each.camera]], each) @ cameras[index[each.camera]].rotation.T,
            )
            for each in corrections
            if isinstance(each, BlindSpot) and each.camera in index
        ]
        self._pins = joined(
            observed(
                Cue.PIN,
                cameras[index[each.camera]].undistort(np.array([each.point]))[:, :2],
                frame=each.frame,
                camera=index[each.camera],
                marker=POINTS.index(each.joint),
            )
            for each in corrections
            if isinstance(each, Pin) and each.camera in index
        )

    def pinned_points(self, frame: int) -> Array:
        """Their indices among the POINTS."""
        return np.unique(self._pins["marker"][self._pins["frame"] == frame])

    def applied(self, frames: Array, observations: Array) -> Array:
        """With the pins of these frames, and without what is in a blind spot or is a keypoint that a pin overrules."""
        pins, is_kept = self._pins[np.isin(self._pins["frame"], frames)], np.ones(len(observations), bool)
        for camera, spot, normals in self._spots:
            is_inside = (observations["point"] @ normals[:, :2].T + normals[:, 2]).min(axis=1, initial=1) >= 0
            is_then = (observations["frame"] >= spot.first) & (observations["frame"] <= spot.last)
            is_kept &= ~(is_inside & is_then & (observations["camera"] == camera))
        for frame, name in {(pin["frame"], POINTS[pin["marker"]]) for pin in pins}:
            if name in KEYPOINTS:
                is_kept &= (observations["frame"] != frame) | (
                    observations["marker"] != FIRST_KEYPOINT + KEYPOINTS.index(name)
                )
        return joined([observations[is_kept], pins])


def cone_of(camera: Camera, spot: BlindSpot) -> Array:
    """The normals of its sides in the world, pointing inward."""
    corners = camera.rays(np.array(spot.corners))
    normals = np.cross(corners, np.roll(corners, -1, axis=0))
    return normals * np.sign(normals @ corners.mean(axis=0))[:, None]
