"""The workers' jobs for a run."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict, replace
from functools import partial

import numpy as np
from django.conf import settings
from django.db import transaction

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
from posefold_web.datasets.models import Inputs, Sequence
from posefold_web.jobs.claim import Claim
from posefold_web.runs.bodies import needs_a_body, offer_body, person_for
from posefold_web.runs.compiling import compiling_times
from posefold_web.runs.models import Run, StartSource
from posefold_web.runs.people import new_people
from posefold_web.runs.publishing import action_files, publishing
from posefold_web.runs.rig import is_known_sound, keep_verdict

_HULLS_IN_USE_S = 24 * 3600
_NEGLIGIBLE = 0.03


def build_hulls(claim: Claim) -> None:
    run = Run.objects.filter(job__after=claim.job).earliest("created")  # any of those that share it
    store = HullStore(run.sequence.hull_cache, run.sequence.inputs(run.rig_version).open(run.cameras))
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
    run, inputs = _with_its_inputs(claim)
    files = {f"actions/{name}": file for name, file in action_files(run).items()}
    start_pose = None if run.start_source == StartSource.FOUND else run.start_pose_file
    method, actions = make_method(run.method, run.parameters), [load_action(file) for file in files.values()]
    on_its_footage = partial(
        track,
        inputs.open(run.cameras),
        frames=slice(run.first_frame, run.stop_frame),
        hull_cache=inputs.hull_cache,
        mend_rig=not is_known_sound(inputs),
        progress=claim.report,
    )
    as_asked = partial(on_its_footage, method, start_pose=start_pose, actions=actions, seed=run.seed)
    person, result = person_for(run), None
    if needs_a_body(run, method, person):
        fits_it = run.method == DEFAULT_METHOD and run.experiment_id is None
        fit = as_asked if fits_it else partial(on_its_footage, make_method(DEFAULT_METHOD, {}))
        # What another method cannot do, auto need not manage.
        with nullcontext() if fits_it else suppress(InputError):
            fitted = fit(person=person)
            is_the_subjects = offer_body(run, fitted)
            result = fitted if fits_it and (is_the_subjects or person_for(run) == person) else None
        person = person if result else person_for(run)
    result = result or (_once_compiled(as_asked, person) if run.experiment_id else as_asked(person=person))
    files |= {"start_pose": start_pose} if start_pose else {}
    hashes = sequence_hashes(inputs, lambda: claim.report(1, 1)) | {name: hash_of(file) for name, file in files.items()}
    results = [replace(result, people=()), *result.people[1:]]
    for each in results:
        each.record.update(
            {"start_pose": run.start_file_name or None, "start_source": run.start_source, "inputs": hashes}
        )
    run.person = asdict(person)
    people = new_people(run, results)
    with publishing(claim, people):
        if "rig" in result.record:
            Run.objects.filter(pk__in=[each.pk for each in people]).update(
                result_version=keep_verdict(run.sequence, inputs, result.record["rig"])
            )


@transaction.atomic
def _with_its_inputs(claim: Claim) -> tuple[Run, Inputs]:
    """They are noted under the lock, so that they are kept if someone replaces them meanwhile."""
    run = Run.objects.get(pk=claim.job.subject)
    run.sequence = Sequence.locked(run.sequence_id)
    run.rig_version = run.result_version = run.rig_version if run.is_repeat else run.sequence.rig_version
    run.save(update_fields=["rig_version", "result_version"])
    return run, run.inputs


def _once_compiled(follow: Callable[..., Track], person: Person) -> Track:
    """For times that compare: a run that waited for kernels to be compiled or loaded is made again."""
    with compiling_times() as waits_s:
        result = follow(person=person)
    return follow(person=person) if sum(waits_s) > _NEGLIGIBLE * sum(result.record["seconds"].values()) else result


def import_run(claim: Claim) -> None:
    run, inputs = _with_its_inputs(claim)
    name, fps, times = run.parameters["file"], inputs.fps or 1, inputs.open().times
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
    with publishing(claim, new_people(run, [Track(motion, actions, seen.astype(float), record)])):
        pass
