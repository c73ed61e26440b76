"""A video of every camera, upright, with the skeleton drawn over it."""

from collections.abc import Iterator
from contextlib import closing
from math import ceil, sqrt
from pathlib import Path

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import BONE_ENDS, HEAD, SHOWN_LINES, SHOWN_POINTS
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.export.colours import person_colour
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
    """One frame for each of the result's. Several people are drawn in their own colours, with their numbers."""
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

    people = [_shown_points(each) for each in result.people or [result]]

    def points_in(index: int, camera: Camera, poses: Array, frame: int) -> Array:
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
                for number, poses in enumerate(people, 1):
                    _draw(picture, points_in(index, camera, poses, frame), number if len(people) > 1 else None)
                top, left = index // columns * height, index % columns * width
                sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
            _write(sheet, f"{first + frame}  {result.actions[frame]}", (10, 26), (255, 255, 255))
            yield sheet

    reader = side_by_side(
        list(cameras), lambda view: upright_pictures(view, cameras[view], first), count=count, depth=8
    )
    with closing(reader):
        write_video(path, sheets(reader), size, sequence.fps)


def _shown_points(person: Track) -> Array:
    joints, landmarks = person.motion.joints, person.motion.shown_landmarks
    return joints if landmarks is None else np.concatenate([joints, landmarks], axis=1)


def _draw(picture: Array, points: Array, number: int | None) -> None:
    """A skeleton, in its sides' colours or in that of the person with this number."""
    own = tuple(bytes.fromhex(person_colour(number)[1:])[::-1]) if number else None
    lines = SHOWN_LINES if len(points) == len(SHOWN_POINTS) else BONE_ENDS
    for ends, colour in zip(points[lines], _LINE_BGR, strict=False):
        if (np.abs(ends) < 1e4).all():
            start, end = np.rint(ends * 2**_SUBPIXEL_BITS).astype(int).tolist()
            cv2.line(picture, start, end, own or colour, 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    if own and (np.abs(points[HEAD]) < 1e4).all():
        _write(picture, str(number), (int(points[HEAD, 0]) - 7, int(points[HEAD, 1]) - 20), own)


def _write(picture: Array, text: str, at: tuple[int, int], colour: tuple[int, ...]) -> None:
    for shade, thickness in (((0, 0, 0), 4), (colour, 1)):
        cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.7, shade, thickness, cv2.LINE_AA)
