"""Checking or calibrating a sequence's cameras, and keeping what that finds."""

from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
from django.db import transaction

from posefold.data.record import RigRecord
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml, cameras_in_toml
from posefold.geometry.camera import Camera
from posefold_web.datasets.models import Calibration, Inputs, Sequence, Subject
from posefold_web.datasets.saving import set_offsets
from posefold_web.datasets.versions import copy_of, fresh_version, store_inputs
from posefold_web.jobs import queue
from posefold_web.jobs.claim import Claim
from posefold_web.jobs.models import Job, Status


@transaction.atomic
def start_rig_job(sequence: Sequence, height_mm: float | None) -> None:
    """A check if it has a calibration, and else a calibration from the motion. Another height rescales such a one."""
    sequence = Sequence.locked(sequence.pk)
    if height_mm and sequence.scaled_by_mm and abs(height_mm - sequence.scaled_by_mm) >= 1:
        _rescale(sequence, sequence.scaled_by_mm, height_mm)
        sequence = Sequence.locked(sequence.pk)
    height_mm = height_mm or sequence.person.height_mm
    if len(sequence.camera_names) < 2:
        raise InputError("That takes a saved sequence with two cameras or more.")
    if not (sequence.calibration_id or height_mm):
        raise InputError("Calibrating takes the person's height, for the scale. Give it in millimetres.")
    if sequence.rig_job and sequence.rig_job.unfinished and height_mm != sequence.height_mm:
        queue.end(Job.objects.filter(pk=sequence.rig_job.pk), Status.CANCELLED)
        sequence.rig_job = None
    if not (sequence.rig_job and sequence.rig_job.unfinished):
        sequence.height_mm, sequence.rig_job = height_mm, queue.enqueue("rig", sequence.pk)
        sequence.save(update_fields=["height_mm", "rig_job"])


def _rescale(source: Sequence, wrong_mm: float, right_mm: float) -> None:
    """Every calibration that has its scale from this person, for all the sequences that use one."""
    ratio = right_mm / wrong_mm
    for wrong in Calibration.objects.filter(found_from=source.pk, height_mm=wrong_mm):
        right = copy(wrong)
        right.pk, right.height_mm, right.floor_mm = None, right_mm, wrong.floor_mm and wrong.floor_mm * ratio
        right.toml = calibration_toml(replace(each, translation=each.translation * ratio) for each in wrong.cameras())
        right.save()
        for sequence in wrong.sequences.all():
            sequence.calibration = right
            store_inputs(sequence)
            sequence.forget_its_body()
        wrong.delete()
    Subject.objects.filter(sequences=source, height_mm=wrong_mm).update(height_mm=right_mm, body=None)


def examine_rig(claim: Claim) -> None:
    from posefold.rig.calibrate import calibrate  # these bring in numba, which the web server does without
    from posefold.rig.check import check_rig

    sequence = Sequence.objects.get(pk=claim.job.subject)
    opened = sequence.open()
    if opened.calibrated:
        verdict = check_rig(opened, height_mm=sequence.height_mm, progress=claim.report)
    else:
        verdict = calibrate(opened, sequence.height_mm or 0, claim.report)
    with claim.finishing():
        keep_verdict(sequence, sequence, verdict.record())


def is_known_sound(inputs: Inputs) -> bool:
    """Whether the last check was of all its cameras, and what it found has been mended."""
    rig = inputs.rig or {"residuals_px": {}, "findings": []}
    return rig["residuals_px"].keys() >= set(inputs.camera_names) and not any(f["stops"] for f in rig["findings"])


def keep_verdict(sequence: Sequence, examined: Inputs, rig: RigRecord) -> int:
    """Within a transaction. Returns the version of the inputs as it leaves them.

    What it mends becomes the sequence's own, unless that has other inputs by now.
    """
    sequence, kinds = Sequence.locked(sequence.pk), {each["kind"] for each in rig["findings"]} - {"note", "left_out"}
    is_mended = bool(kinds) and not any(finding["stops"] for finding in rig["findings"])
    if sequence.rig_version != examined.rig_version:
        return _set_aside(sequence, examined, rig, kinds) if is_mended else examined.rig_version
    if is_mended:
        if kinds != {"sync"}:
            sequence.calibration = _kept(sequence, rig, kinds)
        set_offsets(sequence, rig["offsets_s"])
        store_inputs(sequence, "notices")
    Sequence.objects.filter(pk=sequence.pk).update(rig=rig)
    return sequence.rig_version


def _kept(sequence: Sequence, rig: RigRecord, kinds: set[str]) -> Calibration:
    before, cameras = sequence.calibration or Calibration(), _mended_cameras(sequence, rig, kinds)
    is_found, keeps_scale = "calibrated" in kinds, "scale" not in kinds
    return Calibration.objects.create(
        team=sequence.dataset.team,
        name=f"{'Found' if is_found else 'Mended'} from {sequence.name}",
        toml=calibration_toml(cameras, rig["residuals_px"]),
        camera_names=[camera.name for camera in cameras],
        up=before.up,
        floor_mm=before.floor_mm if keeps_scale else None,
        found_from=sequence.pk if is_found else before.found_from if keeps_scale else None,
        height_mm=rig["height_mm"] if is_found else before.height_mm if keeps_scale else None,
    )


def _set_aside(sequence: Sequence, examined: Inputs, rig: RigRecord, kinds: set[str]) -> int:
    """For the run that found it alone, unless another has found the same."""
    toml = calibration_toml(_mended_cameras(examined, rig, kinds), rig["residuals_px"])
    mended = copy_of(examined, sequence, **fresh_version(sequence), offsets_s=examined.offsets_s | rig["offsets_s"])
    mended.calibration_toml = examined.toml if kinds == {"sync"} else toml
    for known in (sequence, *sequence.earlier_inputs.all()):
        if known.toml == mended.toml and known.has_the_frames_of(mended):
            return known.rig_version
    mended.frame_count = mended.open().frame_count
    mended.save()
    return mended.rig_version


def _mended_cameras(inputs: Inputs, rig: RigRecord, kinds: set[str]) -> list[Camera]:
    before, mended = inputs.cameras(), {each.name: each for each in cameras_in_toml(rig["calibration"], Path("rig"))}
    cameras = {camera.name: camera for camera in (_in_scale(before, mended) if "scale" in kinds else before)}
    return list((cameras | mended).values())


def _in_scale(before: list[Camera], mended: dict[str, Camera]) -> list[Camera]:
    """So that cameras which were not in the check stay in the same room."""
    ratios = [
        np.linalg.norm(mended[c.name].translation) / np.linalg.norm(c.translation)
        for c in before
        if c.name in mended and c.translation.any()
    ]
    return [replace(camera, translation=camera.translation * np.median(ratios)) for camera in before]
