"""The workers' jobs for a run."""

import time
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np
from django.conf import settings

from posefold import __version__
from posefold.body.person import Person
from posefold.data.notices import Notice, NoticeCode
from posefold.data.record import (
    RunRecord,
    with_notices,
)
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.labels import OTHER_ACTION
from posefold.formats.motion.files import read_motion
from posefold.manifolds.action import load_action
from posefold.perception.hull.store import HullStore
from posefold.trackers.method import DEFAULT_METHOD, make_method
from posefold.trackers.run import track
from posefold_web.datasets.hashes import hash_of, sequence_hashes
from posefold_web.datasets.models import Subject
from posefold_web.jobs.claim import Claim
from posefold_web.runs.models import Run, StartSource
from posefold_web.runs.publishing import action_files, publishing
from posefold_web.runs.rig import is_known_sound, keep_verdict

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
    person = Person(**run.person) if run.person else sequence.person
    files = {f"actions/{name}": file for name, file in action_files(run).items()}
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
        mend_rig=not is_known_sound(sequence),
        progress=claim.report,
    )
    files |= {"start_pose": start_pose} if start_pose else {}
    inputs = sequence_hashes(sequence, lambda: claim.report(1, 1)) | {
        name: hash_of(file) for name, file in files.items()
    }
    result.record.update(
        {"start_pose": run.start_file_name or None, "start_source": run.start_source, "inputs": inputs}
    )
    run.person = asdict(person)
    with publishing(claim, run, result):
        if "rig" in result.record:
            keep_verdict(sequence, result.record["rig"])
        if subject and _has_a_trusted_body(run, result):
            Subject.objects.filter(pk=subject.pk, binned=None, body__isnull=True).update(body=result.record["body"])


def _has_a_trusted_body(run: Run, result: Track) -> bool:
    sure_s = int(np.sum(result.confidence > _TRUSTED_CONFIDENCE)) / result.motion.fps
    return run.method == DEFAULT_METHOD and run.experiment_id is None and sure_s >= _TRUSTED_BODY_S


def import_run(claim: Claim) -> None:
    run = Run.objects.get(pk=claim.job.subject)
    name, fps = run.parameters["file"], run.sequence.fps or 1
    times = run.sequence.open().times
    try:
        motion = replace(read_motion(run.imported_file).resampled(times), fps=fps).timed(times)
    except InputError as error:
        raise InputError(str(error).replace(str(run.imported_file), name)) from error
    seen = np.isfinite(motion.joints).sum(axis=(1, 2)) > 0
    if not seen.any():
        raise InputError(f"{name}: has no pose within the sequence's time. Check its frame numbers and its rate.")
    record: RunRecord = {
        "method": run.method,
        "parameters": run.parameters,
        "version": __version__,
        "inputs": {"motion": hash_of(run.imported_file)},
    }
    partial = Notice(NoticeCode.PARTIAL_IMPORT, f"{name} covers {seen.sum()} of the sequence's {len(seen)} frames.")
    record = with_notices(record, [] if seen.all() else [partial])
    actions = [OTHER_ACTION if known else "" for known in seen]
    with publishing(claim, run, Track(motion, actions, seen.astype(float), record)):
        pass
