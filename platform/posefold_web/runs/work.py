"""The workers' jobs for a run."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from posefold.analysis.evaluation import evaluate
from posefold.errors import InputError
from posefold.formats.motion_files import read_motion
from posefold.formats.sequence import find_reference
from posefold.formats.track import Track
from posefold.manifolds.action import load_action
from posefold.observe.hull_store import HullStore
from posefold.trackers.method import make_method
from posefold.trackers.run import track
from posefold_web.datasets.models import Sequence
from posefold_web.jobs.claim import Claim
from posefold_web.runs.models import Run
from posefold_web.runs.review import EVALUATION_FILE, POSES_FILE


def build_hulls(claim: Claim) -> None:
    sequence = Sequence.objects.get(pk=claim.job.subject)
    HullStore(_hull_cache(sequence), sequence.open()).build(claim.report)
    with claim.finishing():
        pass


def track_run(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    result = track(
        run.sequence.open(),
        make_method(run.method, run.parameters),
        start_pose=run.start_pose_file,
        actions=[load_action(name) for name in run.actions],
        hull_cache=_hull_cache(run.sequence),
        progress=claim.report,
    )
    result.record.update(start_pose=run.start_file_name, start_source=run.start_source)
    with tempfile.TemporaryDirectory(dir=run.folder) as scratch:
        draft = Path(scratch, "result")
        draft.mkdir()
        run.mean_error_mm = _write_for_review(draft, result, run.sequence)
        result.save(draft)
        with claim.finishing():
            shutil.rmtree(run.result_folder, ignore_errors=True)  # left by a worker that died at this very point
            draft.rename(run.result_folder)
            run.record = result.record
            run.save(update_fields=["record", "mean_error_mm"])


def _hull_cache(sequence: Sequence) -> Path:
    return sequence.folder / "hulls"


def _write_for_review(folder: Path, result: Track, sequence: Sequence) -> float | None:
    """The poses beside the reference's, and their errors. Returns the mean error."""
    found = result.motion
    reference_poses, mean_mm = np.full_like(found.joints, np.nan), None
    if sequence.has_reference and (path := find_reference(sequence.input_folder)):
        reference = read_motion(path)
        try:
            report = evaluate(found, reference)
        except InputError as error:
            result.record["warnings"].append(str(error))
        else:
            (folder / EVALUATION_FILE).write_text(json.dumps(report))
            reference_poses, mean_mm = reference.at(found.times), report["mean_mm"]
    np.stack([found.joints, reference_poses], axis=1).astype("<f4").tofile(folder / POSES_FILE)
    return mean_mm
