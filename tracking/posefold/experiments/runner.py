"""Running trials on every core, with each sequence's hulls built once."""

import multiprocessing
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from posefold.analysis.evaluation import evaluate
from posefold.data.record import (
    RunRecord,
)
from posefold.errors import InputError
from posefold.experiments.plan import Trial
from posefold.experiments.results import Row
from posefold.formats.folders import visible_entries
from posefold.formats.labels import Label, labels_beside
from posefold.formats.layout import find_reference
from posefold.formats.motion.files import read_reference
from posefold.formats.sequence import Sequence, open_sequence
from posefold.manifolds.action import built_in_actions, load_action
from posefold.perception.hull.store import HullStore
from posefold.progress import Progress, ignore_progress
from posefold.trackers.method import make_method
from posefold.trackers.run import track


@dataclass(frozen=True)
class Scene:
    name: str
    sequence: Sequence
    reference: Path
    labels: list[Label]

    @property
    def main_action(self) -> str:
        """For the methods that follow one action: the built-in one that is labelled longest, or else walk."""
        lengths = Counter({"walk": 0})
        for label in self.labels:
            if label.action.casefold() in built_in_actions():
                lengths[label.action.casefold()] += label.last + 1 - label.first
        return lengths.most_common(1)[0][0]


def find_scenes(folders: list[Path]) -> tuple[list[Scene], list[str]]:
    """The usable sequences, and why each other one is not."""
    scenes: list[Scene] = []
    passed_over = []
    for folder in folders:
        for path in [folder] if find_reference(folder) else filter(Path.is_dir, visible_entries(folder)):
            try:
                name = path.absolute().name
                scenes.append(_scene(str(path) if name in (scene.name for scene in scenes) else name, path))
            except InputError as error:
                passed_over.append(str(error))
    if not scenes:
        raise InputError(
            f"{folders[0]}: has no sequence with a calibration and a reference. {' '.join(passed_over[:1])}"
        )
    return scenes, passed_over


def _scene(name: str, path: Path) -> Scene:
    reference = find_reference(path)
    if reference is None:
        raise InputError(f"{path}: has no truth.* or reference.* to measure against.")
    sequence = open_sequence(path)
    # A renderer's masks are exact, so where a background clip allows it, silhouettes come from the video.
    views = [replace(view, masks=None) if view.video and view.background else view for view in sequence.views]
    return Scene(name, replace(sequence, views=views), reference, labels_beside(reference))


def run_trials(
    trials: list[Trial], scenes: list[Scene], *, frames: slice, progress: Progress = ignore_progress
) -> tuple[list[Row], list[str]]:
    """The results, and why any sequence could not be tracked and is left out of them."""
    with tempfile.TemporaryDirectory() as scratch:
        for scene in scenes:
            HullStore(Path(scratch), scene.sequence).build()
        pool = ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))
        try:
            runs = {}  # experiments share many runs
            wanted = []
            for trial in trials:
                method = make_method(trial.method, {"preset": trial.preset, **trial.parameters})
                first = frames.start or 0
                stop = min(filter(None, (frames.stop, trial.most_frames and first + trial.most_frames)), default=None)
                for scene in scenes:
                    key = (method, stop, scene.name)
                    if key not in runs:
                        runs[key] = pool.submit(
                            _run, method.name, dict(method), scene, slice(first, stop), Path(scratch)
                        )
                    wanted.append((trial, scene.name, runs[key]))
            rows, failures = [], {}
            for done, (trial, name, run) in enumerate(wanted):
                progress(done, len(wanted))
                try:
                    rows.append(Row(trial, name, *run.result()))
                except InputError as error:
                    failures[name] = str(error)
            if len(failures) == len(scenes):
                raise InputError(next(iter(failures.values())))
            return [row for row in rows if row.scene not in failures], list(failures.values())
        finally:
            pool.shutdown(cancel_futures=True)


def _run(
    name: str, parameters: dict[str, Any], scene: Scene, frames: slice, cache: Path
) -> tuple[dict[str, Any], RunRecord]:
    method = make_method(name, parameters)
    actions = [load_action(scene.main_action)] if method.uses_actions == "one" else None
    result = track(
        scene.sequence,
        method,
        start_pose=scene.reference,
        actions=actions,
        frames=frames,
        hull_cache=cache,
        mend_rig=False,
    )
    return evaluate(result, read_reference(scene.reference), labels=scene.labels, align=False), result.record
