"""The workers' jobs for a run."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings

from posefold import __version__
from posefold.analysis.evaluation import evaluate
from posefold.body.person import ANYONE, Person
from posefold.errors import InputError
from posefold.formats.labels import OTHER_ACTION, labels_beside
from posefold.formats.motion import Motion
from posefold.formats.motion_files import read_motion
from posefold.formats.track import Track
from posefold.manifolds.action import BUILT_IN_FOLDER, load_action
from posefold.observe.hull_store import HullStore
from posefold.trackers.method import DEFAULT_METHOD, make_method
from posefold.trackers.run import track
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.hashes import hash_of, sequence_hashes
from posefold_web.datasets.models import Sequence, Subject
from posefold_web.errors import explain
from posefold_web.jobs.claim import Claim
from posefold_web.runs.models import Run, StartSource
from posefold_web.runs.review import EVALUATION_FILE, write_for_review

_HULLS_IN_USE_S = 24 * 3600
# A run must see the person for this long, and this surely, for its body to become the subject's.
_TRUSTED_BODY_S, _TRUSTED_CONFIDENCE = 1.0, 0.6


def build_hulls(claim: Claim) -> None:
    run = Run.objects.filter(job__after=claim.job).earliest("created")  # any of those that share it
    store = HullStore(run.sequence.hull_cache, run.sequence.open(run.cameras))
    if not store.is_built:
        _evict_hulls()
        store.build(claim.report, claim.scratch)
    with claim.finishing():
        pass


def _evict_hulls() -> None:
    """The least lately used, down to the limit; but none that a run may be reading."""
    stores = sorted(settings.DATA_DIR.glob("sequences/*/hulls/*"), key=lambda folder: -folder.stat().st_mtime)
    kept_bytes = 0
    for folder in stores:
        with suppress(FileNotFoundError):
            kept_bytes += sum(file.stat().st_size for file in folder.iterdir())
            if kept_bytes > settings.HULL_CACHE_BYTES and time.time() - folder.stat().st_mtime > _HULLS_IN_USE_S:
                folder.rename(settings.SCRATCH_DIR / folder.name)  # gone at once, and cleared with the other scraps


def track_run(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    sequence, subject = run.sequence, run.sequence.subject
    person = Person(**run.person) if run.person else subject.person if subject and not subject.binned else ANYONE
    files = {f"actions/{name}": _action_file(run, name) for name in run.actions}
    start_pose = None if run.start_source == StartSource.FOUND else run.start_pose_file
    result = track(
        sequence.open(run.cameras),
        make_method(run.method, run.parameters),
        start_pose=start_pose,
        actions=[load_action(file) for file in files.values()],
        person=person,
        frames=slice(run.first_frame, run.stop_frame),
        seed=run.seed,
        hull_cache=sequence.hull_cache,
        progress=claim.report,
    )
    files |= {"start_pose": start_pose} if start_pose else {}
    inputs = sequence_hashes(sequence, lambda: claim.report(1, 1)) | {
        name: hash_of(file) for name, file in files.items()
    }
    result.record.update(start_pose=run.start_file_name or None, start_source=run.start_source, inputs=inputs)
    run.person = asdict(person)
    with _publishing(claim, run, result):
        if subject and _has_a_trusted_body(run, result):
            Subject.objects.filter(pk=subject.pk, body__isnull=True).update(body=result.record["body"])


def _action_file(run: Run, name: str) -> Path:
    """A run from before runs had their own copies names one of its team's."""
    trained = (action.file for action in TrainedAction.ready(run.sequence.dataset.team).filter(name=name))
    return next(filter(Path.is_file, [run.action_file(name), *trained]), BUILT_IN_FOLDER / f"{name}.npz")


def _has_a_trusted_body(run: Run, result: Track) -> bool:
    sure_s = int(np.sum(result.confidence > _TRUSTED_CONFIDENCE)) / result.motion.fps
    return run.method == DEFAULT_METHOD and run.experiment_id is None and sure_s >= _TRUSTED_BODY_S


def import_run(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    name, fps = run.parameters["file"], run.sequence.fps or 1
    try:
        joints = read_motion(run.imported_file).at(np.arange(run.sequence.frame_count or 0) / fps)
    except InputError as error:
        raise InputError(str(error).replace(str(run.imported_file), name)) from error
    seen = np.isfinite(joints).sum(axis=(1, 2)) > 0
    if not seen.any():
        raise InputError(f"{name}: has no pose within the sequence's time. Check its frame numbers and its rate.")
    record = {
        "method": run.method,
        "parameters": run.parameters,
        "version": __version__,
        "inputs": {"motion": hash_of(run.imported_file)},
        "warnings": [] if seen.all() else [f"{name} covers {seen.sum()} of the sequence's {len(seen)} frames."],
    }
    actions = [OTHER_ACTION if known else "" for known in seen]
    with _publishing(claim, run, Track(Motion(joints, fps), actions, seen.astype(float), record)):
        pass


@contextmanager
def _publishing(claim: Claim, run: Run, result: Track) -> Iterator[None]:
    draft = claim.scratch / "result"
    draft.mkdir()
    report = _score_and_write(draft, result, run.sequence)
    result.save(draft)
    run.record, run.mean_error_mm = result.record, report.get("mean_mm")
    run.action_pct = report.get("action_pct") if run.actions else None
    run.seconds = round(sum(result.record["seconds"].values()), 3) if "seconds" in result.record else None
    with claim.finishing():
        shutil.rmtree(run.result_folder, ignore_errors=True)  # left by a worker that died at this very point
        draft.rename(run.result_folder)
        run.save(update_fields=["record", "person", "mean_error_mm", "action_pct", "seconds"])
        yield


def _score_and_write(folder: Path, result: Track, sequence: Sequence) -> dict[str, Any]:
    """The review page's files, with the evaluation, which is also returned."""
    reference_poses, report = np.full_like(result.motion.joints, np.nan), {}
    if path := sequence.reference_file:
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
