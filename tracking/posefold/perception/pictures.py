"""The size at which a camera's pictures are worked on, and its empty scene at that size."""

from posefold.arrays import Size
from posefold.formats.video.footage import size_within
from posefold.formats.view import View
from posefold.geometry.camera import Camera
from posefold.perception.segmentation.background import Background

# At this size a pixel is about 5 mm of a person who fills half of the picture; more only costs time.
_LONGEST_SIDE_PX = 960
_EMPTY_CLIP_SAMPLES = 5
FOOTAGE_SAMPLES = 21


def working_size(view: View) -> Size:
    return size_within(view.camera.known_size, _LONGEST_SIDE_PX)


def working_camera(view: View) -> Camera:
    return view.camera.resized(working_size(view))


def background_of(view: View) -> Background:
    """From its empty clip, or else from the footage itself."""
    source, count = (view.background, _EMPTY_CLIP_SAMPLES) if view.background else (view.footage, FOOTAGE_SAMPLES)
    return Background.from_samples(source.samples(working_size(view), count))
