"""One camera with its footage."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from posefold.arrays import Array
from posefold.data.notices import Notice, NoticeCode
from posefold.errors import InputError
from posefold.formats.openpose import KeypointFiles
from posefold.formats.video.depth import Depth
from posefold.formats.video.file import Video
from posefold.formats.video.footage import Footage
from posefold.formats.video.timing import Retimed
from posefold.geometry.camera import Camera

# Encoders trim or pad a picture to whole blocks at its right and bottom, which leaves the calibration as it is.
_BLOCK_PX = 16


@dataclass(frozen=True, eq=False)
class View:
    """Its camera is sized to its footage. It has some of a video, masks and depth.

    Where it is not on its own clock, `picks` has its own frame for each of the sequence's, or -1.
    """

    camera: Camera
    video: Footage | None
    masks: Footage | None
    background: Footage | None
    keypoints: KeypointFiles | None = None
    depth: Depth | None = None
    picks: Array | None = None

    @property
    def footage(self) -> Footage:
        """What a person would watch: the video, or else the depth or the masks."""
        footage = self.video or self.depth or self.masks
        assert footage is not None
        return footage

    @property
    def streams(self) -> list[Footage]:
        return [footage for footage in (self.video, self.masks, self.depth) if footage]

    def is_running(self, frame: int) -> bool:
        return self.picks is None or bool(self.picks[frame] >= 0)

    def retimed(self, picks: Array) -> Self:
        if self.depth:
            raise InputError(f"{self.depth.path}: a lone depth camera has nothing to be offset from. Give no offset.")
        video, masks = (footage and Retimed(footage, picks) for footage in (self.video, self.masks))
        return replace(
            self, video=video, masks=masks, keypoints=self.keypoints and self.keypoints.picked(picks), picks=picks
        )


def with_square_pixels(footage: Footage | None, camera: Camera | None) -> Footage | None:
    """A video as a player stretches it, unless its calibration is of the pixels as they are stored."""
    if not isinstance(footage, Video):
        return footage
    is_as_stored = camera and not (camera.size and _same_shape(camera.size, footage.shown_size))
    return footage if is_as_stored else replace(footage, size=footage.shown_size)


def sized_view(view: View, notices: list[Notice]) -> View:
    """With its camera fitted to its footage's size and turn."""
    camera, footage = view.camera, view.footage
    size = footage.size
    for other in (view.masks, view.background, view.depth):
        if other and not _same_shape(other.size, size):
            remedy = "Register the colour to the depth" if other is view.depth else "Record both with the same settings"
            raise InputError(
                f"{other.path}: is {_show(other.size)} but {footage.path.name} is {_show(size)}. {remedy}."
            )
    tagged_turns = footage.quarter_turns if isinstance(footage, Video) else 0
    if camera.size is None:
        off_centre = [np.abs(camera.matrix[:2, 2] / sides - 0.5).max() for sides in (size, size[::-1])]
        if tagged_turns % 2 and off_centre[1] < off_centre[0]:
            camera = replace(camera, size=size[::-1])
        elif off_centre[0] > 0.2:
            text = f"Camera {camera.name} may be calibrated for another size than {_show(size)}."
            notices.append(Notice(NoticeCode.PICTURE_SIZE, text))
    if camera.size and not _fits(camera.size, size) and _fits(camera.size[::-1], size):
        # Without a tag to say which way the pictures were turned, the check of the rig finds out.
        turns = tagged_turns if tagged_turns % 2 else -camera.turns_to_upright if camera.turns_to_upright % 2 else -1
        text = f"{footage.path.name} is turned from how {camera.name} was calibrated; that is allowed for."
        notices.append(Notice(NoticeCode.TURNED_VIDEO, text))
        camera = camera.turned(turns)
    if camera.size and camera.size != size:
        mismatch = f"is {_show(size)} but camera {camera.name} was calibrated at {_show(camera.size)}"
        if np.abs(np.subtract(camera.size, size)).max() < _BLOCK_PX:
            text = f"{footage.path.name} {mismatch}; it is taken as trimmed at the right and bottom."
            notices.append(Notice(NoticeCode.PICTURE_SIZE, text))
        elif _same_shape(camera.size, size):
            text = f"{footage.path.name} {mismatch}; the calibration is scaled to match."
            notices.append(Notice(NoticeCode.PICTURE_SIZE, text))
            camera = camera.resized(size)
        else:
            raise InputError(f"{footage.path}: {mismatch}. Use a calibration made at the footage's size.")
    return replace(view, camera=replace(camera, size=size))


def _fits(a: tuple[int, int], b: tuple[int, int]) -> bool:
    return _same_shape(a, b) or bool(np.abs(np.subtract(a, b)).max() < _BLOCK_PX)


def _same_shape(a: tuple[int, int], b: tuple[int, int]) -> bool:
    return abs(a[0] * b[1] / (a[1] * b[0]) - 1) < 0.01


def _show(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"
