"""Moving annotations to other frame numbers when the cameras' offsets change."""

from statistics import median_low
from typing import Any

from posefold.formats import sequence as files
from posefold.formats.video.timing import nearest_frames
from posefold_web.annotations.editing import supersede
from posefold_web.annotations.kinds import pin_key
from posefold_web.annotations.models import Revision
from posefold_web.datasets.models import Sequence


def keep_on_their_pictures(sequence: Sequence, before: files.Sequence, after: files.Sequence, **_: Any) -> None:
    """Each move is an edit in the history. A swap counts its own run's frames, and stays."""
    old = {each.key: each for each in Revision.current(sequence).exclude(kind="swap")}
    new = {}
    for each in old.values():
        if data := _moved(each.data or {}, before, after):
            new[pin_key(data) if each.kind == "pin" else each.key] = (each, data)
    removed = {key: (each, None) for key, each in old.items() if key not in new}
    for key, (source, data) in (removed | new).items():
        if key not in old or old[key].data != data:
            supersede(sequence, key, kind=source.kind, data=data, author_id=source.author_id)


def _moved(data: dict[str, Any], before: files.Sequence, after: files.Sequence) -> dict[str, Any] | None:
    """With its own camera, or else with most. A point in a picture that is no longer shown is given up."""
    shifts = {name: seconds - before.offsets_s[name] for name, seconds in after.offsets_s.items()}
    fields = [name for name in ("frame", "first", "last") if name in data]
    times = before.times.take([data[name] for name in fields], mode="clip")
    times += shifts.get(data.get("camera", ""), median_low(shifts.values()))
    if "camera" in data and (times[-1] < -0.5 / after.fps or times[0] > after.times[-1] + 0.5 / after.fps):
        return None
    frames = nearest_frames(after.times, after.fps, times.clip(0, after.times[-1]))
    return data | dict(zip(fields, frames.tolist(), strict=True))
