"""Scoring a result, and writing what the review page reads. All of it can be made again from the result.

frames.f32 has a row of little-endian float32 for each frame, so that the page can fetch any stretch: the pose, the
reference's pose, the body's spheres, the index of the nearest action, and the pose's point on each of that action's
manifolds; then the SHOWN_LANDMARKS, if the run has any. NaN marks a gap. summary.json has what the timeline shows,
and the sizes of a row's parts.
"""

import json
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from posefold.analysis.doubt import doubtful_stretches
from posefold.analysis.evaluation import evaluate, lined_up, listed
from posefold.analysis.floor import floor_of
from posefold.analysis.matching import match_references
from posefold.arrays import Array
from posefold.body.heading import body_centred, usual_up
from posefold.body.kinematics import directions_of
from posefold.body.skeleton import JOINTS
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.export.portrait import write_portrait
from posefold.formats.labels import Label, labels_beside
from posefold.formats.motion.files import read_reference, reference_files
from posefold.manifolds.action import Action
from posefold.manifolds.hierarchy import NODES
from posefold.trackers.fitted_body import surface_of
from posefold_web.datasets.models import Inputs, Sequence
from posefold_web.datasets.proxies import cameras_and_proxies, kept_open
from posefold_web.errors import explain
from posefold_web.runs.review_page import EVALUATION_FILE, FRAMES_FILE, PORTRAIT_FILE, SUMMARY_FILE, TORUS_FILES

_MOST_PREVIEWED = 3000


def write_for_review(
    folder: Path, result: Track, people: list[Track], sequence: Sequence, inputs: Inputs, actions: list[Action]
) -> dict[str, Any]:
    """Returns the evaluation, if there is a reference, and the `coverage_pct`. The result is one of the `people`."""
    folder.mkdir()
    if len(people) > 1:
        with suppress(InputError):  # footage that no longer opens must not cost the scores
            opened = kept_open(inputs)
            write_portrait(folder / PORTRAIT_FILE, result, [each for each in people if each is not result], opened)
    joints, first = result.motion.joints, result.motion.first_frame
    reference, report, labels, problems, wanted = _scored(result, people, sequence, inputs)
    covered = np.isfinite((joints + reference if report else joints)[..., 0]).sum()
    if report:
        (folder / EVALUATION_FILE).write_text(json.dumps(report))
    if result.trajectory:
        reference = body_centred(reference, usual_up(reference))
        _write_trajectory(folder, result, inputs)
    whole = np.isfinite(joints.sum(axis=(1, 2)))
    (spheres, capsules), floor = surface_of(result), floor_of(result)
    parts = {
        "pose": joints,
        "reference": reference,
        "spheres": spheres,
        "manifolds": _on_manifolds(result, whole, actions),
    }
    if (landmarks := result.motion.shown_landmarks) is not None:
        parts["landmarks"] = landmarks
    np.concatenate([part.reshape(len(joints), -1) for part in parts.values()], axis=1, dtype="<f4").tofile(
        folder / FRAMES_FILE
    )
    summary = {
        "firstFrame": first,
        "frameCount": len(joints),
        "row": {name: part[0].size for name, part in parts.items()},
        "capsules": capsules.tolist(),
        "centre": np.nanmedian(joints.reshape(-1, 3), axis=0).round().tolist(),
        "floor": {"up": floor.up.tolist(), "height": round(floor.height_mm)},
        "actions": [[name, len(list(frames))] for name, frames in groupby(result.actions)],
        "labels": [[label.first, label.last, label.action.casefold()] for label in labels],
        "confidence": np.rint(100 * result.confidence).astype(int).tolist(),
        "errors": (report and [mm and round(mm, 1) for mm in report["by_frame_mm"]]) or None,
        "jointErrors": list(report["by_joint_mm"].values()) if report else None,
        "doubtful": [[first + each.start, first + each.stop - 1] for each in doubtful_stretches(result, reference)],
        "nodes": [{"name": node.name, "level": node.level} for node in NODES],
        "curves": [
            {"action": action.name, "cyclic": action.cyclic, "points": [_rounded(action, node.name) for node in NODES]}
            for action in actions
        ],
        "problems": problems,
    }
    (folder / SUMMARY_FILE).write_text(json.dumps(summary, separators=(",", ":")))
    return report | {"coverage_pct": round(min(100 * float(covered) / max(wanted, 1), 100), 1)}


def write_preview(path: Path, result: Track) -> None:
    """By frame, of those that were re-tracked: the coordinates of the joints, and of any SHOWN_LANDMARKS."""
    motion, landmarks = result.motion, result.motion.shown_landmarks
    frames = np.concatenate([np.arange(*each) for each in result.record["retracked_frames"]])[:_MOST_PREVIEWED]
    parts = [part[frames - motion.first_frame] for part in (motion.joints, landmarks) if part is not None]
    rows = np.hstack(parts).reshape(len(frames), -1).round(1)
    path.write_text(json.dumps({int(frame): listed(row) for frame, row in zip(frames, rows, strict=True)}))


def _rounded(action: Action, node: str) -> list[list[float]]:
    return [[float(f"{value:.3g}") for value in point] for point in action.manifolds[node].curve[::2]]


def own_reference(reference: Path | None, result: Track, people: list[Track]) -> Path | None:
    """The file of the sequence's reference that matches this one of a run's people, if any does."""
    files = reference_files(reference) if reference else []
    if len(files) * len(people) <= 1:
        return next(iter(files), None)
    match = match_references(people, [read_reference(file) for file in files]).get(people.index(result))
    return None if match is None else files[match]


def _scored(
    result: Track, people: list[Track], sequence: Sequence, inputs: Inputs
) -> tuple[Array, dict[str, Any], list[Label], list[str | None], int]:
    """Last is how many joints a whole result would have. A fault in the reference must not cost the result."""
    poses, report, problems, labels = np.full_like(result.motion.joints, np.nan), {}, [], []
    wanted = inputs.shown_frames * len(JOINTS)
    try:
        path = own_reference(sequence.reference_file, result, people)
    except InputError as error:
        path, problems = None, [explain(error)]
    if path:
        try:
            labels = labels_beside(path)
        except InputError as error:
            problems.append(explain(error))
        try:
            reference, alignment = lined_up(result, read_reference(path))
            report = evaluate(result, reference, labels=labels, align=False) | {"alignment": alignment}
            poses = reference.at(result.motion.times)
            wanted = np.isfinite(reference.at(np.arange(inputs.shown_frames) / (inputs.fps or 1))[..., 0]).sum()
            problems += [alignment] * bool(alignment)
        except InputError as error:
            problems.append(explain(error))
    return poses, report, labels, problems, wanted


def _on_manifolds(result: Track, whole: Array, actions: list[Action]) -> Array:
    """A frame that fits no action is shown on the last that did."""
    rows = np.full((len(whole), 1 + 2 * len(NODES)), np.nan)
    names, index = [action.name for action in actions], 0
    for frame, name in enumerate(result.actions if actions else []):
        rows[frame, 0] = index = names.index(name) if name in names else index
    for index, action in enumerate(actions):
        if (frames := whole & (rows[:, 0] == index)).any():
            directions = directions_of(result.motion.joints[frames])
            rows[frames, 1:] = np.hstack([action.manifolds[node.name].points_of(directions) for node in NODES])
    return rows


def _write_trajectory(folder: Path, result: Track, inputs: Inputs) -> None:
    """View and phase; the joints in each proxy, (frames, cameras, joints, 2); and both silhouettes."""
    trajectory = result.trajectory
    assert trajectory
    by_frame = {"viewDeg": listed(trajectory.view_deg), "phase": listed(trajectory.phase)}
    (folder / TORUS_FILES["trajectory"]).write_text(json.dumps(by_frame))
    pixels = trajectory.pixels.astype("<f4")
    for own, name in zip(pixels.swapaxes(0, 1), result.record["cameras"], strict=True):
        camera, proxy = cameras_and_proxies(inputs)[name]
        if (known := np.isfinite(own[..., 0])).any():
            own[known] = camera.pixels_in(proxy, own[known])
    pixels.tofile(folder / TORUS_FILES["pixels"])
    trajectory.silhouettes.tofile(folder / TORUS_FILES["silhouettes"])
