"""The three things that are asked of networks. Tracking, calibration and the torus know them only by these."""

from typing import NamedTuple, Protocol

from posefold.arrays import Array
from posefold.perception.keypoints.blazepose import BlazePose
from posefold.perception.keypoints.crops import Mask, Square


class Detector(Protocol):
    def detect(self, picture: Array, square: Square) -> list[tuple[float, Square]]:
        """Each person's score, and an upright square round them with their hips at its centre."""


class KeypointModel(Protocol):
    def keypoints(self, picture: Array, square: Square) -> Array | None:
        """The KEYPOINTS as x, y and a weight from 0 to 1; None if nobody is there. One that it lacks has no weight."""


class Segmenter(Protocol):
    def segment(self, picture: Array, square: Square) -> Mask | None:
        """The mask of the person in the square."""


class Networks(NamedTuple):
    """Any thread may call them."""

    detector: Detector
    keypoint_model: KeypointModel
    segmenter: Segmenter | None

    def look(self, picture: Array, square: Square) -> tuple[Array, Mask | None] | None:
        """The keypoints and the mask of whoever is in the square."""
        points = self.keypoint_model.keypoints(picture, square)
        return None if points is None else (points, self.segmenter.segment(picture, square) if self.segmenter else None)


_BLAZEPOSE = BlazePose()
NETWORKS = Networks(_BLAZEPOSE, _BLAZEPOSE, _BLAZEPOSE)
