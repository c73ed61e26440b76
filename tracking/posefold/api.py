"""Posefold from Python, as docs/python.md describes it."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any

from posefold.analysis import evaluation
from posefold.body.person import Person
from posefold.errors import InputError
from posefold.formats.labels import labels_beside
from posefold.formats.motion_files import read_motion
from posefold.formats.sequence import open_sequence
from posefold.formats.track import Track
from posefold.manifolds.action import load_action
from posefold.progress import Progress, ignore_progress
from posefold.trackers import run
from posefold.trackers.method import DEFAULT_METHOD, make_method

__all__ = ["InputError", "Track", "evaluate", "track"]
AnyPath = str | PathLike[str]


def track(
    sequence: AnyPath,
    *,
    method: str = DEFAULT_METHOD,
    actions: Collection[str | Path] = (),
    start_pose: AnyPath | None = None,
    cameras: Collection[str] = (),
    frames: slice = slice(None),
    fps: float | None = None,
    height_mm: float | None = None,
    seed: int = 0,
    progress: Progress = ignore_progress,
    **parameters: Any,
) -> Track:
    """Track one person through a sequence folder. Options and `parameters` are those of `posefold track`.

    `progress(done, total)` is called after every frame; raise from it to cancel.
    """
    chosen = make_method(method, parameters)
    if frames.step not in (None, 1) or min(frames.start or 0, frames.stop or 0) < 0 or frames.stop == 0:
        raise InputError(f"{frames} is not a range of frames. Write it as slice(100, 200).")
    return run.track(
        open_sequence(Path(sequence), cameras=cameras, fps=fps),
        chosen,
        start_pose=None if start_pose is None else Path(start_pose),
        actions=[load_action(action) for action in actions],
        person=Person(height_mm),
        frames=frames,
        seed=seed,
        progress=progress,
    )


def evaluate(result: Track, reference: AnyPath) -> dict[str, Any]:
    """What `posefold evaluate --json` prints."""
    return evaluation.evaluate(result, read_motion(Path(reference)), labels=labels_beside(Path(reference)))
