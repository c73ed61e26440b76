"""A small picture of a person, to tell them from the others by."""

from pathlib import Path

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.data.track import Track
from posefold.export.proxy import shown_views, upright_pictures
from posefold.formats.sequence import Sequence
from posefold.geometry.camera import Camera

_WIDTH_PX, _HEIGHT_PX, _ROOM, _FRAMES_TRIED = 96, 128, 1.3, 60


def write_portrait(path: Path, person: Track, others: list[Track], sequence: Sequence) -> None:
    """A JPEG, from the camera and the frame that show them largest, whole, and clear of the others."""
    seen = np.flatnonzero(np.isfinite(person.motion.joints).all(axis=(1, 2)))
    if not len(seen):
        return
    frames, views, scores = seen[:: len(seen) // _FRAMES_TRIED + 1], shown_views(sequence), []
    for _, camera in views:
        low, high = _boxes(person.motion.joints[frames], camera)
        clear = _shared(low, high, np.zeros(2), np.array(camera.known_size))
        for other in others:
            clear *= 1 - _shared(low, high, *_boxes(other.motion.joints[frames], camera))
        scores.append(np.nan_to_num(clear**4 * (high - low)[:, 1] * person.confidence[frames]))
    index, at = np.unravel_index(np.argmax(scores), (len(views), len(frames)))
    (view, camera), frame = views[index], int(frames[at])
    (low,), (high,) = _boxes(person.motion.joints[[frame]], camera)
    picture = next(upright_pictures(view, camera, person.motion.first_frame + frame), None)
    if picture is not None and scores[index][at]:
        size = np.array([_WIDTH_PX, _HEIGHT_PX])
        crop = np.ceil(size * _ROOM * ((high - low) / size).max()).astype(int)
        cut = cv2.getRectSubPix(cv2.cvtColor(picture, cv2.COLOR_BGRA2BGR), crop.tolist(), ((low + high) / 2).tolist())
        path.write_bytes(
            cv2.imencode(".jpg", cv2.resize(cut, size.tolist(), interpolation=cv2.INTER_AREA))[1].tobytes()
        )


def _boxes(joints: Array, camera: Camera) -> tuple[Array, Array]:
    """Two corners for each pose; NaN for a gap, or behind the camera."""
    is_ahead = joints @ camera.rotation[2] + camera.translation[2] > 0
    pixels = np.where(is_ahead[..., None], camera.project(joints.reshape(-1, 3)).reshape(len(joints), -1, 2), np.nan)
    return pixels.min(axis=1), pixels.max(axis=1)


def _shared(low: Array, high: Array, other_low: Array, other_high: Array) -> Array:
    """The share of each box that lies in the other."""
    sides = (np.minimum(high, other_high) - np.maximum(low, other_low)).clip(0)
    return np.nan_to_num(sides.prod(axis=1) / (high - low).prod(axis=1))
