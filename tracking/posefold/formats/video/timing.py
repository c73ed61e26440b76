"""Putting cameras that start at other moments, or run at other rates, on one clock."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from posefold.arrays import Array, Size
from posefold.errors import InputError
from posefold.formats.limits import MOST_FRAMES
from posefold.formats.video.footage import Footage

_MOST_EMPTY_FRAMES = 100_000
_SAME_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Retimed:
    """Footage that shows its `source`'s nearest frame at each tick, and black where the source has none.

    `picks` has the source's frame for each tick, or -1.
    """

    source: Footage
    picks: Array

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def size(self) -> Size:
        return self.source.size

    @property
    def fps(self) -> float | None:
        return self.source.fps

    @property
    def frame_count(self) -> int:
        return len(self.picks)

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]:
        picks, black = self.picks[start:], np.zeros((*size[::-1], *(() if grey else (3,))), np.uint8)
        reached = int(picks[picks >= 0][0]) - 1 if (picks >= 0).any() else 0
        pictures, picture = self.source.frames(size, grey=grey, start=reached + 1), black
        for pick in picks.tolist():
            if pick > reached:
                picture, reached = next(islice(pictures, pick - reached - 1, None), black), pick
            yield picture if pick >= 0 else black

    def samples(self, size: Size, count: int) -> list[Array]:
        return self.source.samples(size, count)


def clock_for(path: Path, times: Mapping[str, Array], rates: Mapping[str, float]) -> tuple[Array, float]:
    """The ticks, from 0 for as long as most cameras run, and their rate. `times` has each camera's on that clock.

    They are the frames of the fastest camera, however unevenly it took them, if it starts at 0.
    """
    fastest = max(rates.values())
    end = sorted(own[-1] + 0.5 / rates[name] for name, own in times.items())[(len(times) - 1) // 2]
    if end * fastest > MOST_FRAMES + 1:
        raise InputError(
            f"{path}: {end:,.0f} s at {fastest:g} frames a second are over the limit of {MOST_FRAMES:,} frames. "
            "Check the frame rate, and that the offsets are in seconds."
        )
    if end * fastest > _MOST_EMPTY_FRAMES + sum(len(own) * fastest / rates[name] for name, own in times.items()):
        raise InputError(
            f"{path}: with these offsets, over {_MOST_EMPTY_FRAMES:,} frames would have no picture. Count them from "
            "the camera that starts first, and check the frame rate."
        )
    leaders = [name for name, own in times.items() if own[0] == 0 and rates[name] > (1 - _SAME_RATE) * fastest]
    leader = next((name for name in leaders if times[name][-1] + 1 / rates[name] > end), None)
    ticks = times[leader] if leader else np.arange(max(np.ceil(end * fastest), 0)) / fastest
    return ticks[ticks < end], rates[leader] if leader else fastest


def nearest_frames(times: Array, fps: float, ticks: Array) -> Array:
    picks = np.rint(np.interp(ticks, times, np.arange(len(times))) - 1e-6).astype(int)
    return np.where((ticks > times[0] - 0.6 / fps) & (ticks < times[-1] + 0.6 / fps), picks, -1)


def run_together(times: Mapping[str, Array], rates: Mapping[str, float]) -> bool:
    """Whether frame n is one moment in all of them, as with a shared trigger, whatever their time stamps say."""
    counts = [len(own) for own in times.values()]
    alike = max(counts) <= min(counts) + 2 and max(rates.values()) <= (1 + _SAME_RATE) * min(rates.values())
    return alike and not any(own[0] for own in times.values())
