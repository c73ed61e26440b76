"""Keeping annotations on their pictures when a sequence's offsets, rate or pairing change."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from posefold.errors import InputError
from posefold.formats import sequence as files
from posefold.formats.video.timing import nearest_frames
from posefold_web.annotations.editing import supersede
from posefold_web.annotations.kinds import pin_key
from posefold_web.annotations.models import Revision
from posefold_web.datasets.models import Inputs, Sequence
from posefold_web.datasets.proxies import kept_open


def keep_on_their_pictures(sequence: Sequence, before: Sequence, **_: Any) -> None:
    """Each move is an edit in the history. A swap counts its own run's frames, and stays."""
    old = {each.key: each for each in Revision.current(sequence).exclude(kind="swap")}
    if not old or _is_unmoved(before, sequence):
        return
    with suppress(InputError):  # the earlier footage may be replaced because it no longer opens
        move, new = Move(before.open(), sequence.open()), {}
        for each in old.values():
            if data := move(each.data or {}):
                new[pin_key(data) if each.kind == "pin" else each.key] = (each, data)
        removed = {key: (each, None) for key, each in old.items() if key not in new}
        for key, (source, data) in (removed | new).items():
            if key not in old or old[key].data != data:
                supersede(sequence, key, kind=source.kind, data=data, author_id=source.author_id)


def _is_unmoved(before: Inputs, after: Inputs) -> bool:
    return after.has_the_frames_of(before) and after.offsets_s == before.offsets_s


def as_in(inputs: Inputs, sequence: Sequence, kind: str, data: Any) -> Any:
    """An annotation's data on the frames of any of the sequence's inputs. None if they lack its picture."""
    if not data or kind == "swap" or inputs is sequence or inputs.has_the_frames_of(sequence):
        return data
    return _kept_move(kept_open(sequence), kept_open(inputs))(data)


@dataclass(frozen=True)
class Move:
    before: files.Sequence
    after: files.Sequence

    def __call__(self, data: dict[str, Any]) -> dict[str, Any] | None:
        """With its own camera, or else with most. A point in a picture that is no longer shown is given up."""
        after, cameras, camera = self.after, self._cameras, data.get("camera")
        if camera and camera not in cameras:
            return None
        fields = [name for name in ("frame", "first", "last") if name in data]
        times = self.before.times.take([data[name] for name in fields], mode="clip")
        moves = [
            (times - self.before.offsets_s[old]) * pace + after.offsets_s[new]
            for old, (new, pace) in cameras.items()
            if camera in (None, old)
        ]
        times = sorted(moves, key=lambda each: each[0])[(len(moves) - 1) // 2] if moves else times
        if camera and (times[-1] < -0.5 / after.fps or times[0] > after.times[-1] + 0.5 / after.fps):
            return None
        frames = nearest_frames(after.times, after.fps, times.clip(0, after.times[-1]))
        renamed = {"camera": cameras[camera][0]} if camera else {}
        return data | dict(zip(fields, frames.tolist(), strict=True)) | renamed

    @cached_property
    def _cameras(self) -> dict[str, tuple[str, float]]:
        """Each one's new name, and how much longer its time is. It goes with its file or else with its name."""
        by_file = {view.footage.path: view for view in self.after.recordings}
        by_name = {view.camera.name: view for view in self.after.recordings}
        return {
            old.camera.name: (new.camera.name, self.before.own_times(old)[1] / self.after.own_times(new)[1])
            for old in self.before.recordings
            if (new := by_file.get(old.footage.path) or by_name.get(old.camera.name))
        }


_kept_move = lru_cache(4)(Move)
