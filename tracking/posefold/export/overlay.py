"""A video of every camera, upright, with the skeleton drawn over it."""

from collections.abc import Iterator
from contextlib import closing
from math import ceil, sqrt
from pathlib import Path

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import BONE_ENDS, SHOWN_LINES, SHOWN_POINTS
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.export.proxy import shown_views, upright_pictures
from posefold.formats.sequence import Sequence
from posefold.formats.video.footage import size_within
from posefold.formats.video.h264 import write_video
from posefold.geometry.camera import Camera
from posefold.perception.prefetch import side_by_side
from posefold.progress import Progress, ignore_progress

_WIDEST_PX, _SUBPIXEL_BITS = 1920, 4
# As on the review page, in blue, green and red.
_SIDE_BGR = {("left", "left"): (255, 182, 56), ("right", "right"): (28, 159, 255)}
_LINE_BGR = [
    _SIDE_BGR.get((SHOWN_POINTS[a].split("_")[0], SHOWN_POINTS[b].split("_")[0]), (255, 255, 255))
    for a, b in SHOWN_LINES
]


def write_overlay(path: Path, result: Track, sequence: Sequence, progress: Progress = ignore_progress) -> None:
    """One frame for each of the result's."""
    shown, first, count = shown_views(sequence), result.motion.first_frame, len(result.actions)
    if first >= sequence.frame_count or first + count > 1.1 * sequence.frame_count:
        raise InputError(
            f"{sequence.path}: has {sequence.frame_count} frames, and the result goes on to frame {first + count - 1}. "
            "It needs the footage and the offsets that it was tracked with."
        )
    columns = ceil(sqrt(len(shown)))
    cameras = {view: camera.resized(size_within(camera.known_size, _WIDEST_PX // columns)) for view, camera in shown}
    width, height = (
        side + side % 2 for side in np.max([camera.known_size for camera in cameras.values()], axis=0).tolist()
    )
    size = (columns * width, ceil(len(shown) / columns) * height)

    joints, landmarks = result.motion.joints, result.motion.shown_landmarks
    poses = joints if landmarks is None else np.concatenate([joints, landmarks], axis=1)
    lines = BONE_ENDS if landmarks is None else SHOWN_LINES

    def points_in(index: int, camera: Camera, frame: int) -> Array:
        if result.trajectory:
            pixels = result.trajectory.pixels[frame, index]
            return shown[index][0].camera.pixels_in(camera, pixels) if np.isfinite(pixels).all() else pixels
        pose = poses[frame]
        return np.where((pose @ camera.rotation[2] + camera.translation[2] > 0)[:, None], camera.project(pose), np.nan)

    def sheets(frames: Iterator[list[Array]]) -> Iterator[Array]:
        for frame, pictures in enumerate(frames):
            progress(frame, count)
            sheet = np.zeros((*size[::-1], 4), np.uint8)
            for index, (camera, picture) in enumerate(zip(cameras.values(), pictures, strict=True)):
                for ends, colour in zip(points_in(index, camera, frame)[lines], _LINE_BGR, strict=False):
                    if (np.abs(ends) < 1e4).all():
                        start, end = np.rint(ends * 2**_SUBPIXEL_BITS).astype(int).tolist()
                        cv2.line(picture, start, end, colour, 2, cv2.LINE_AA, _SUBPIXEL_BITS)
                top, left = index // columns * height, index % columns * width
                sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
            caption = f"{first + frame}  {result.actions[frame]}"
            for colour, thickness in (((0, 0, 0), 4), ((255, 255, 255), 1)):
                cv2.putText(sheet, caption, (10, 26), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, thickness, cv2.LINE_AA)
            yield sheet

    reader = side_by_side(
        list(cameras), lambda view: upright_pictures(view, cameras[view], first), count=count, depth=8
    )
    with closing(reader):
        write_video(path, sheets(reader), size, sequence.fps)
