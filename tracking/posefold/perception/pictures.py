"""The size at which a camera's pictures are worked on, and its empty scene at that size."""

import numpy as np

from posefold.arrays import Size
from posefold.formats.video.footage import size_within
from posefold.formats.view import View
from posefold.geometry.camera import Camera, middle_of
from posefold.perception.segmentation.background import Background

# At this size a pixel is about 5 mm of a person who fills half of the picture; more only costs time.
_LONGEST_SIDE_PX = 960
_LARGEST_PX, _SMALLEST_PX = 2048, 480
# The millimetres in a pixel that halving may lead to: for a small picture, and for a large one, which costs more.
_COARSEST_MM = (7.5, 15.0)
_EMPTY_CLIP_SAMPLES = 5
FOOTAGE_SAMPLES = 21


def working_size(view: View) -> Size:
    return size_within(view.camera.known_size, _LONGEST_SIDE_PX)


def sizes_for_the_person(cameras: list[Camera]) -> list[Size]:
    """Each camera's pictures halved for as long as someone in the middle of the rig keeps enough pixels.

    Halving is the cheapest scaling, and a person who is far away keeps more of the picture than one who is near.
    """
    middle = middle_of(cameras)
    sizes = []
    for camera in cameras:
        longest, mm_per_px = max(camera.known_size), np.linalg.norm(camera.centre - middle) / camera.matrix[0, 0]
        while longest > _LARGEST_PX or (
            longest >= 2 * _SMALLEST_PX and 2 * mm_per_px <= _COARSEST_MM[longest > _LONGEST_SIDE_PX]
        ):
            longest, mm_per_px = longest // 2, 2 * mm_per_px
        sizes.append(size_within(camera.known_size, longest))
    return sizes


def working_camera(view: View) -> Camera:
    return view.camera.resized(working_size(view))


def background_of(view: View, size: Size | None = None) -> Background:
    """From its empty clip, or else from the footage itself."""
    source, count = (view.background, _EMPTY_CLIP_SAMPLES) if view.background else (view.footage, FOOTAGE_SAMPLES)
    return Background.from_samples(source.samples(size or working_size(view), count))
