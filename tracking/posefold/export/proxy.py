"""Videos for a browser: undistorted and upright, so that a pinhole camera overlays them exactly."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2

from posefold.arrays import Array
from posefold.formats.sequence import Sequence
from posefold.formats.video.footage import size_within
from posefold.formats.video.h264 import write_video
from posefold.formats.view import View
from posefold.geometry.camera import Camera
from posefold.progress import Progress, ignore_progress
from posefold.rig.orientation import up_direction, upright_pinhole

_LONGEST_SIDE_PX = 960


def proxy_cameras(sequence: Sequence) -> list[Camera]:
    up = up_direction(sequence.cameras + sequence.unused_cameras)
    pinholes = [upright_pinhole(camera, up) for camera in sequence.cameras]
    sizes = (size_within(camera.known_size, _LONGEST_SIDE_PX) for camera in pinholes)
    return [c.resized((w + w % 2, h + h % 2)) for c, (w, h) in zip(pinholes, sizes, strict=True)]


def shown_views(sequence: Sequence) -> list[tuple[View, Camera]]:
    """With their proxies' cameras. A depth camera that has colour too is shown twice, depth first."""
    views = list(zip(sequence.views, proxy_cameras(sequence), strict=True))
    view, camera = views[0]
    return [(replace(view, video=None), camera), *views] if view.depth and view.video else views


def write_proxy(
    path: Path,
    view: View,
    pinhole: Camera,
    fps: float,
    progress: Progress = ignore_progress,
    frames: range | None = None,
) -> None:
    """One frame for each of the sequence's, however unevenly those were taken; or for each of `frames`."""
    start, count = (frames.start, len(frames)) if frames else (0, None)

    def pictures() -> Iterator[Array]:
        for index, picture in enumerate(islice(upright_pictures(view, pinhole, start), count)):
            progress(index + 1, view.footage.frame_count)
            yield picture

    write_video(path, pictures(), pinhole.known_size, fps, light=True)


def upright_pictures(view: View, pinhole: Camera, start: int = 0) -> Iterator[Array]:
    """As BGRA, which OpenCV remaps in half the time of BGR."""
    source = view.camera.resized(size_within(view.camera.known_size, _LONGEST_SIDE_PX))
    across, down = cv2.split(source.source_pixels(pinhole))
    pictures = view.footage.frames(source.known_size, start=start)
    return (cv2.remap(cv2.cvtColor(each, cv2.COLOR_BGR2BGRA), across, down, cv2.INTER_LINEAR) for each in pictures)
