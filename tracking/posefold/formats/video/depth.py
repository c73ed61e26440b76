"""A depth camera's footage: 16-bit images of millimetres along the optical axis, where zero is no reading."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from posefold.arrays import Array, Size
from posefold.errors import InputError
from posefold.formats.video.footage import open_footage
from posefold.formats.video.images import Images, is_images, read_image

# Sensors read from about half a metre, and a person further than ten is too coarse to track.
_USUAL_RANGE_MM = (500, 10_000)
_SHOWN_SPAN_MM = (1600, 4000)
_REMEDY = "Save the sensor's own readings as 16-bit PNG files of millimetres, one for each frame."


@dataclass(frozen=True)
class Depth:
    """As Footage, it is coloured from near (red) to far (blue) over `shown_mm`, and black without a reading."""

    images: Images
    shown_mm: tuple[float, float]
    fps: None = None

    @classmethod
    def open(cls, path: Path) -> Self:
        if not is_images(path):
            raise InputError(f"{path}: depth is not read from a video, which mostly keeps only 8 bits. {_REMEDY}")
        images = open_footage(path)
        assert isinstance(images, Images)
        depths = (_read(file, images.size)[::4, ::4] for file in images.spread(3))
        readings = np.concatenate([depth[depth > 0] for depth in depths])
        near, usual, far = np.percentile(readings, [1, 50, 99]) if len(readings) else (1000, 3000, 5000)
        if not _USUAL_RANGE_MM[0] <= usual <= _USUAL_RANGE_MM[1]:
            raise InputError(
                f"{path}: the depth seems to be in another unit than millimetres: its usual reading is {usual:.0f}, "
                f"where a person stands at 1,000 to 5,000. {_REMEDY}"
            )
        return cls(images, (near - 300, near - 300 + np.clip(far - near, *_SHOWN_SPAN_MM)))

    @property
    def path(self) -> Path:
        return self.images.path

    @property
    def size(self) -> Size:
        return self.images.size

    @property
    def frame_count(self) -> int:
        return self.images.frame_count

    def reading(self, frame: int, size: Size) -> Array:
        """Picked, since a mean across an edge is a surface that is not there."""
        depth = _read(self.images.files[frame], self.size)
        return depth if size == self.size else cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)

    def sample_readings(self, size: Size, count: int) -> list[Array]:
        return [self.reading(frame, size) for frame in range(0, self.frame_count, -(-self.frame_count // count))]

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]:
        return (self._coloured(self.reading(frame, size), grey) for frame in range(start, self.frame_count))

    def samples(self, size: Size, count: int) -> list[Array]:
        return [self._coloured(depth, False) for depth in self.sample_readings(size, count)]

    def _coloured(self, depth: Array, grey: bool) -> Array:
        near, far = self.shown_mm
        nearness = ((far - depth) * (235 / (far - near))).clip(0, 235).astype(np.uint8) + 20
        picture = nearness if grey else cv2.applyColorMap(nearness, cv2.COLORMAP_TURBO)
        picture[depth == 0] = 0
        return picture


def holds_depth(path: Path) -> bool:
    try:
        return _is_depth(read_image(Images.open(path).files[0], cv2.IMREAD_UNCHANGED)) if is_images(path) else False
    except InputError:
        return False


def _is_depth(image: Array) -> bool:
    return image.dtype == np.uint16 and image.ndim == 2


def _read(file: Path, size: Size) -> Array:
    image = read_image(file, cv2.IMREAD_UNCHANGED)
    if image.dtype == np.uint8:
        raise InputError(f"{file}: is an 8-bit picture of the depth, which has lost the distances. {_REMEDY}")
    if not _is_depth(image):
        kind = "has several channels" if image.ndim > 2 else f"holds {image.dtype} numbers, perhaps in another unit"
        raise InputError(f"{file}: {kind}. {_REMEDY}")
    if image.shape[::-1] != size:
        raise InputError(f"{file}: its size differs from that of the first frame. Give all frames one size.")
    return image
