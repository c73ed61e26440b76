"""A background that keeps learning, wherever the person is known not to be."""

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.perception.segmentation.background import Background, Box
from posefold.perception.segmentation.silhouette import COARSE_STEP, thinned

# Outside this change in brightness, the camera is covered or blinded.
_USABLE_GAIN = (0.45, 2.2)
_LEAST_CHANGED_SHARE = 0.002
_SQUARE = np.ones((3, 3), np.uint8)


class LiveBackground:
    """`unknown` is 255 where the empty scene has not been seen yet, or None once all of it has."""

    def __init__(self, known: Background | None, first_picture: Array) -> None:
        self.model = known or Background.from_samples([first_picture])
        self.unknown = None if known else np.full(first_picture.shape[:2], 255, np.uint8)
        self.usable = True
        self._gain = np.ones(3)
        self._last_coarse: Background | None = None

    def follow_light(self, picture: Array) -> None:
        """Measure the light, or the exposure, against the model's. It may show the camera not to be `usable`."""
        gain = self.model.gain_of(picture)
        self.usable = bool(_USABLE_GAIN[0] < gain[1] < _USABLE_GAIN[1])
        if self.usable:
            self._gain = gain

    def foreground(self, picture: Array, box: Box) -> Array:
        return self.model.foreground(picture, box, self._gain)

    def fill_unknown(self, picture: Array, person: Array) -> None:
        """`person` is a mask of the whole picture that surely covers them."""
        if self.unknown is not None:
            self._replace(picture, self.unknown & ~person)
            self.unknown &= person
            self.unknown = self.unknown if self.unknown.any() else None

    def absorb_changes(self, picture: Array, person: Array) -> None:
        """Take in what differs from the model and has not moved since the last call: a chair, or someone standing."""
        small = thinned(picture)
        whole = (0, 0, small.shape[1], small.shape[0])
        before, self._last_coarse = self._last_coarse, Background.from_samples([small])
        if before is None:
            return
        changed: Array = self.model.thinned(COARSE_STEP).foreground(small, whole, self._gain) & ~before.foreground(
            small, whole
        )
        changed = cv2.morphologyEx(cv2.subtract(changed, thinned(person)), cv2.MORPH_OPEN, _SQUARE)
        if cv2.countNonZero(changed) > _LEAST_CHANGED_SHARE * changed.size:
            grown = cv2.resize(cv2.dilate(changed, _SQUARE), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            self._replace(picture, grown & ~person)

    def _replace(self, picture: Array, where: Array) -> None:
        left, top, width, height = cv2.boundingRect(where)
        if width:
            rows, columns = slice(top, top + height), slice(left, left + width)
            in_usual_light = cv2.transform(picture[rows, columns], np.diag(1 / self._gain))
            fresh = Background.from_samples([in_usual_light]).planes
            np.copyto(self.model.planes[:, rows, columns], fresh, where=where[rows, columns] > 0)
