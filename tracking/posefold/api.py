"""Posefold from Python, as docs/python.md describes it."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from posefold.analysis.gait import gait_of_run
from posefold.analysis.matching import evaluate_people
from posefold.body.person import Person
from posefold.data.record import (
    RigRecord,
)
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.export.files import SUFFIXES, write_export
from posefold.formats.calibration import cameras_in_toml
from posefold.formats.run_folder import RECORD_FILE
from posefold.formats.sequence import open_sequence
from posefold.manifolds.action import load_action
from posefold.progress import Progress, ignore_progress
from posefold.trackers.method import DEFAULT_METHOD, make_method

__all__ = ["InputError", "Track", "calibrate", "evaluate", "export", "track"]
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
    offsets_s: Mapping[str, float] | None = None,
    progress: Progress = ignore_progress,
    **parameters: Any,
) -> Track:
    """Track the main person, or several `people`. Options and `parameters` are those of `posefold track`.

    `progress(done, total)` is called after every frame; raise from it to cancel.
    """
    chosen = make_method(method, parameters)
    if frames.step not in (None, 1) or min(frames.start or 0, frames.stop or 0) < 0 or frames.stop == 0:
        raise InputError(f"{frames} is not a range of frames. Write it as slice(100, 200).")
    from posefold.trackers import run  # brings in numba, which exporting and evaluating do without

    result = run.track(
        open_sequence(Path(sequence), cameras=cameras, fps=fps, offsets_s=offsets_s),
        chosen,
        start_pose=None if start_pose is None else Path(start_pose),
        actions=[load_action(action) for action in actions],
        person=Person(height_mm),
        frames=frames,
        seed=seed,
        progress=progress,
    )
    for each in (result, *result.people):
        each.record.update({"gait": gait_of_run(each), "sequence": str(Path(sequence).absolute()), "stated_fps": fps})
    return result


def calibrate(
    sequence: AnyPath,
    *,
    height_mm: float | None = None,
    refine: bool = False,
    cameras: Collection[str] = (),
    fps: float | None = None,
    offsets_s: Mapping[str, float] | None = None,
    progress: Progress = ignore_progress,
) -> RigRecord:
    """As `posefold calibrate`. The `calibration` is TOML; beside it are `offsets_s`, `residuals_px` and `findings`."""
    from posefold.rig import calibrate, check

    opened = open_sequence(Path(sequence), cameras=cameras, fps=fps, offsets_s=offsets_s)
    height_mm = Person(height_mm).height_mm
    if refine and not opened.calibrated:
        raise InputError(f"{sequence}: has no calibration to refine. Add it, or calibrate afresh.")
    if refine:
        verdict = check.check_rig(opened, height_mm=height_mm, progress=progress)
    elif height_mm:
        verdict = calibrate.calibrate(opened, height_mm, progress)
    else:
        raise InputError("Calibrating takes the person's height, for the scale. Give it, as in --height-mm 1750.")
    verdict.require_sound(opened.path)
    return verdict.record()


def export(
    result: Track, kind: str, out: AnyPath, *, sequence: AnyPath | None = None, progress: Progress = ignore_progress
) -> list[str]:
    """As `posefold export`. Returns any warnings."""
    if kind not in SUFFIXES:
        raise InputError(f"There is no format named {kind}. Choose from {', '.join(SUFFIXES)}.")
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    if kind != "video":
        whose = f"This is the main one of {len(result.people)} people. For another, export their folder, as people/2."
        return [whose] * (len(result.people) > 1) + write_export(Path(out), result, kind)
    from posefold.export.overlay import write_overlay

    record = result.record
    if not (source := sequence or record.get("sequence")):
        raise InputError("This result does not say where its footage is. Give the sequence, with --sequence.")
    opened = open_sequence(
        Path(source), cameras=record["cameras"], fps=record.get("stated_fps"), offsets_s=record.get("offsets_s")
    )
    if any(Path(out).resolve() == footage.path.resolve() for view in opened.views for footage in view.streams):
        raise InputError(f"{out}: is the footage itself. Write to another file.")
    if "rig" in record:
        opened = opened.adjusted(cameras_in_toml(record["rig"]["calibration"], Path(RECORD_FILE)), opened.offsets_s)
    write_overlay(Path(out), result, opened, progress)
    return []


def evaluate(result: Track, reference: AnyPath) -> dict[str, Any]:
    """What `posefold evaluate --json` prints."""
    return evaluate_people(result, Path(reference))
