"""The workers' jobs for a run."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from posefold.analysis.evaluation import evaluate
from posefold.errors import InputError
from posefold.formats.labels import labels_beside
from posefold.formats.motion_files import read_motion
from posefold.formats.layout import find_reference
from posefold.formats.track import Track
from posefold.manifolds.action import load_action
from posefold.observe.hull_store import HullStore
from posefold.trackers.method import make_method
from posefold.trackers.run import track
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.models import Sequence
from posefold_web.errors import explain
from posefold_web.jobs.claim import Claim
from posefold_web.runs.models import Run, StartSource
from posefold_web.runs.review import EVALUATION_FILE, write_for_review


def build_hulls(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    HullStore(_hull_cache(run.sequence), run.sequence.open(run.cameras)).build(claim.report)
    with claim.finishing():
        pass


def track_run(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    trained = {action.name: action.file for action in TrainedAction.ready(run.sequence.dataset.team)}
    result = track(
        run.sequence.open(run.cameras),
        make_method(run.method, run.parameters),
        start_pose=None if run.start_source == StartSource.FOUND else run.start_pose_file,
        actions=[load_action(trained.get(name, name)) for name in run.actions],
        frames=slice(run.first_frame, run.stop_frame),
        seed=run.seed,
        hull_cache=_hull_cache(run.sequence),
        progress=claim.report,
    )
    result.record.update(start_pose=run.start_file_name or None, start_source=run.start_source)
    with tempfile.TemporaryDirectory(dir=run.folder) as scratch:
        draft = Path(scratch, "result")
        draft.mkdir()
        report = _score_and_write(draft, result, run.sequence)
        run.mean_error_mm, run.action_pct = report.get("mean_mm"), report.get("action_pct")
        result.save(draft)
        with claim.finishing():
            shutil.rmtree(run.result_folder, ignore_errors=True)  # left by a worker that died at this very point
            draft.rename(run.result_folder)
            run.record = result.record
            run.save(update_fields=["record", "mean_error_mm", "action_pct"])


def _hull_cache(sequence: Sequence) -> Path:
    return sequence.folder / "hulls"


def _score_and_write(folder: Path, result: Track, sequence: Sequence) -> dict[str, Any]:
    """The review page's files, with the evaluation, which is also returned."""
    reference_poses, report = np.full_like(result.motion.joints, np.nan), {}
    if sequence.has_reference and (path := find_reference(sequence.input_folder)):
        reference, labels = read_motion(path), []
        reference_poses = reference.at(result.motion.times)
        with _as_warning(result):
            labels = labels_beside(path)
        with _as_warning(result):
            report = evaluate(result, reference, labels=labels)
            (folder / EVALUATION_FILE).write_text(json.dumps(report))
    write_for_review(folder, result, reference_poses, sequence.open)
    return report


@contextmanager
def _as_warning(result: Track) -> Iterator[None]:
    """A fault in what a result is scored against must not cost the result."""
    try:
        yield
    except InputError as error:
        result.record["warnings"].append(explain(error))
