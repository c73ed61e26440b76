"""Everyone's keypoints through a stretch of one camera's footage, found without any calibration."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD
from posefold.formats.sequence import Sequence
from posefold.formats.view import View
from posefold.perception.keypoints.following import MOST_PEOPLE, SURE, follow_by_network, follow_ready
from posefold.perception.pictures import working_size
from posefold.progress import Progress
from posefold.threads import in_threads

GRID_HZ = 120
_LONGEST_S, _MOST_LOOKS, _MOST_LOOKS_A_SECOND = 20.0, 240, 15
_HIDDEN_WEIGHT = 0.02
_USUAL_SPAN_MM = 1550


@dataclass(frozen=True, eq=False)
class KeypointTrack:
    """`looks` is (N, slots, 15, 3): each joint's x and y in the footage, and its weight, at the camera's own `times`.

    A slot holds one person at a time, but not always the same one.
    """

    times: Array
    looks: Array

    @property
    def seen(self) -> Array:
        """(N, slots)"""
        return self.looks[..., HEAD:, 2].mean(axis=2) > SURE / 2

    @property
    def moments_seen(self) -> int:
        return int(self.seen.any(axis=1).sum())

    @cached_property
    def grid(self) -> tuple[int, Array]:
        """Smoothed onto GRID_HZ, so that noise is alike at every offset: its first tick, and the rows from there."""
        ticks = np.arange(round(self.times[0] * GRID_HZ), round(self.times[-1] * GRID_HZ) + 1)
        spacing_s = np.median(np.diff(self.times)) if len(self.times) > 1 else 1.0
        nearness = np.exp(-0.5 * ((ticks[:, None] / GRID_HZ - self.times) / (0.55 * spacing_s)) ** 2)
        weights = np.where(self.looks[..., 2] > 0, np.maximum(self.looks[..., 2] ** 2, _HIDDEN_WEIGHT), 0)
        pixels = np.tensordot(nearness, self.looks[..., :2] * (weights > 0)[..., None], 1)
        present = np.tensordot(nearness, weights > 0, 1)
        is_whole = present > 0.9 * nearness.sum(axis=1)[:, None, None]
        mean_weights = is_whole * np.tensordot(nearness, weights, 1) / (present + 1e-9)
        return int(ticks[0]), np.concatenate([pixels / (present[..., None] + 1e-9), mean_weights[..., None]], axis=3)

    def at(self, ticks: Array) -> Array:
        """With no weight outside the track."""
        first, rows = self.grid
        found = rows[(ticks - first).clip(0, len(rows) - 1)]
        found[..., 2] *= ((ticks >= first) & (ticks < first + len(rows)))[..., None, None]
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
    looks, slots = np.zeros((len(frames), MOST_PEOPLE, 15, 3)), 1
    for index, found in enumerate(islice(_looks(view, frames), len(frames))):
        for slot, look in found.items():
            looks[index, slot], slots = look, max(slots, slot + 1)
        progress(index + 1, len(frames))
    return KeypointTrack(times, looks[:, :slots])


def _looks(view: View, frames: range) -> Iterator[dict[int, Array]]:
    if view.keypoints:
        yield from follow_ready(map(view.keypoints.people, frames), view.camera.known_size)
    elif view.video:
        size = working_size(view)
        scale, half = np.append([view.camera.known_size[0] / size[0]] * 2, 1), (0.5, 0.5, 0)
        for found in follow_by_network(islice(view.video.frames(size, start=frames.start), 0, None, frames.step)):
            yield {slot: (look + half) * scale - half for slot, look in found.items()}
