"""One person's keypoints through a stretch of one camera's footage, found without any calibration."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD, LEFT_HIP, LEFT_SHOULDER, RIGHT_HIP, RIGHT_SHOULDER
from posefold.formats.sequence import Sequence
from posefold.formats.view import View
from posefold.geometry.rotations import normalised
from posefold.perception.keypoints.crops import Mask, Square, closer_squares
from posefold.perception.keypoints.networks import NETWORKS
from posefold.perception.keypoints.sources import joint_pixels
from posefold.perception.pictures import working_size
from posefold.progress import Progress
from posefold.threads import in_threads

GRID_HZ = 120
# The thorax has no keypoint, so its row holds the top of the head.
CROWN = 1
_LONGEST_S, _MOST_LOOKS, _MOST_LOOKS_A_SECOND = 20.0, 240, 15
_SURE, _HIDDEN_WEIGHT = 0.5, 0.02
_LOOKS_BETWEEN_SEARCHES = 6
_USUAL_SPAN_MM = 1550


@dataclass(frozen=True, eq=False)
class KeypointTrack:
    """`looks` is (N, 15, 3): each joint's x and y in the footage, and its weight, at the camera's own `times`."""

    times: Array
    looks: Array

    @property
    def seen(self) -> Array:
        return self.looks[:, HEAD:, 2].mean(axis=1) > _SURE / 2

    @cached_property
    def grid(self) -> tuple[int, Array]:
        """Smoothed onto GRID_HZ, so that noise is alike at every offset: its first tick, and the rows from there."""
        ticks = np.arange(round(self.times[0] * GRID_HZ), round(self.times[-1] * GRID_HZ) + 1)
        spacing_s = np.median(np.diff(self.times)) if len(self.times) > 1 else 1.0
        nearness = np.exp(-0.5 * ((ticks[:, None] / GRID_HZ - self.times) / (0.55 * spacing_s)) ** 2)
        weights = np.where(self.looks[..., 2] > 0, np.maximum(self.looks[..., 2] ** 2, _HIDDEN_WEIGHT), 0)
        pixels = np.tensordot(nearness, self.looks[..., :2] * (weights > 0)[..., None], 1)
        present = nearness @ (weights > 0)
        is_whole = present > 0.9 * nearness.sum(axis=1, keepdims=True)
        mean_weights = is_whole * (nearness @ weights) / (present + 1e-9)
        return int(ticks[0]), np.dstack([pixels / (present[..., None] + 1e-9), mean_weights])

    def at(self, ticks: Array) -> Array:
        """With no weight outside the track."""
        first, rows = self.grid
        found = rows[(ticks - first).clip(0, len(rows) - 1)]
        found[..., 2] *= ((ticks >= first) & (ticks < first + len(rows)))[..., None]
        return found


def mm_per_unit(points: Array) -> Array:
    """The millimetres in a picture's unit, from a person's joints in it (..., 15, 2), were they of usual size."""
    return _USUAL_SPAN_MM / (np.linalg.norm(np.ptp(points[..., HEAD:, :], axis=-2), axis=-1) + 1e-9)


def find_keypoint_tracks(sequence: Sequence, progress: Progress) -> list[KeypointTrack]:
    """For each recording, through the middle of the sequence. One with neither video nor keypoints sees nobody."""
    middle_s, chosen = sequence.times[-1] / 2, []
    for view in sequence.recordings:
        times, fps = sequence.own_times(view)
        start_s = np.clip(
            middle_s - sequence.offsets_s[view.camera.name] - _LONGEST_S / 2, 0, max(times[-1] - _LONGEST_S, 0)
        )
        first, stop = np.searchsorted(times, [start_s, start_s + _LONGEST_S]).tolist()
        frames = range(first, stop, max(1, round(fps / _MOST_LOOKS_A_SECOND), round((stop - first) / _MOST_LOOKS)))
        chosen.append((view, frames, times[first : stop : frames.step]))
    total = sum(len(frames) for _, frames, _ in chosen)
    return in_threads([partial(_track, *each) for each in chosen], total, progress)


def _track(view: View, frames: range, times: Array, progress: Progress) -> KeypointTrack:
    looks = np.zeros((len(frames), 15, 3))
    for index, found in enumerate(islice((_ready if view.keypoints else _by_network)(view, frames), len(frames))):
        looks[index] = 0 if found is None else found
        progress(index + 1, len(frames))
    return KeypointTrack(times, looks)


def _ready(view: View, frames: range) -> Iterator[Array | None]:
    assert view.keypoints
    last = None
    for frame in frames:
        people = [joint_pixels(points) for points in view.keypoints.people(frame)]
        people = [person for person in people if np.count_nonzero(person[:, 2]) >= 9]
        found = max(people, key=_prominence(view.camera.known_size, last), default=None)
        last = last if found is None else found
        yield found


def _by_network(view: View, frames: range) -> Iterator[Array | None]:
    if view.video is None:
        return
    size = working_size(view)
    scale, misses = view.camera.known_size[0] / size[0], 0
    past: list[Array] = []
    for picture in islice(view.video.frames(size, start=frames.start), 0, None, frames.step):
        found = None
        if past and misses < 3:
            step = (past[-1] - past[-2:][0])[[LEFT_HIP, RIGHT_HIP], :2].mean(axis=0)
            found = _look(picture, _square_round(past[-1], step))
        if found is None and misses % _LOOKS_BETWEEN_SEARCHES == 0:
            found, past = _search(picture, past[-1] if past else None), []
        past, misses = (past, misses + 1) if found is None else ([*past[-1:], found], 0)
        yield None if found is None else np.column_stack([(found[:, :2] + 0.5) * scale - 0.5, found[:, 2]])


def _search(picture: Array, last: Array | None) -> Array | None:
    """With the picture turned every way; and then closer, for someone small."""
    size = np.array(picture.shape[1::-1])
    ups = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) * size.max() / 2
    for squares in ([Square(size / 2, up) for up in ups], closer_squares(size, ups[0])):
        detected = sorted(
            (each for square in squares for each in NETWORKS.detector.detect(picture, square)), key=lambda d: -d[0]
        )
        rough = (_look(picture, square) for _, square in detected[:4])
        people = [_look(picture, _square_round(person, 0)) for person in rough if person is not None]
        if sure := [person for person in people if person is not None]:
            return max(sure, key=_prominence(size, last))
    return None


def _prominence(size: Array | tuple[int, int], last: Array | None) -> Callable[[Array], float]:
    """Large, well seen, and near the middle or near where the person last was."""
    place = np.divide(size, 2) if last is None else np.median(last[last[:, 2] > 0, :2], axis=0)

    def of(person: Array) -> float:
        points = person[person[:, 2] > 0, :2]
        distance = np.linalg.norm(np.median(points, axis=0) - place) / max(size)
        return float(np.ptp(points, axis=0).max() * person[HEAD:, 2].mean() ** 2 / (0.15 + distance))

    return of


def _square_round(person: Array, step: Array | float) -> Square:
    hips, shoulders = (
        person[pair, :2].mean(axis=0) for pair in ([LEFT_HIP, RIGHT_HIP], [LEFT_SHOULDER, RIGHT_SHOULDER])
    )
    radius = max(np.linalg.norm(person[HEAD:, :2] - hips, axis=1).max(), 1.75 * np.linalg.norm(shoulders - hips), 8)
    return Square(hips + step, 1.35 * radius * normalised(shoulders - hips + 1e-6))


def _look(picture: Array, square: Square) -> Array | None:
    found = NETWORKS.look(picture, square)
    if found is None or found[0][:14, 2].mean() < _SURE:
        return None
    person = joint_pixels(found[0])
    person[CROWN] = _crown(found[1], person[HEAD]) if found[1] else 0
    return person


def _crown(mask: Mask, head: Array) -> Array:
    """The top of the mask over the head. The crop is upright."""
    x, y = np.linalg.solve(mask.picture_from_crop[:, :2], head[:2] - mask.picture_from_crop[:, 2]).round().astype(int)
    strip = mask.logits[max(y - 30, 0) : max(y, 0), max(x - 6, 0) : max(x + 7, 0)].max(axis=1, initial=-10)
    outside = np.flatnonzero(strip < 0)
    if not len(outside) or outside[-1] == len(strip) - 1:
        return np.zeros(3)
    above, below = strip[outside[-1] : outside[-1] + 2]
    return np.append(mask.picture_from_crop @ (x, y - len(strip) + outside[-1] + above / (above - below), 1), head[2])
