"""Checking or calibrating a sequence's cameras, and keeping what that finds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from django.db import transaction
from django.dispatch import Signal

from posefold.data.notices import NoticeCode
from posefold.data.record import (
    RigRecord,
)
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml, cameras_in_toml
from posefold.geometry.camera import Camera
from posefold_web.datasets.models import Calibration, Sequence
from posefold_web.jobs.claim import Claim
from posefold_web.jobs.models import Priority, Status
from posefold_web.jobs.queue import enqueue

# With a `sequence`, as it opened `before` and `after` its offsets changed.
retimed = Signal()


@transaction.atomic
def start_rig_job(sequence: Sequence, height_mm: float | None) -> None:
    """A check if it has a calibration, and else a calibration from the motion."""
    sequence = Sequence.objects.select_for_update().get(pk=sequence.pk)
    height_mm = height_mm or sequence.person.height_mm
    if len(sequence.camera_names) < 2:
        raise InputError("That takes a saved sequence with two cameras or more.")
    if not (sequence.calibration_id or height_mm):
        raise InputError("Calibrating takes the person's height, for the scale. Give it in millimetres.")
    if not (sequence.rig_job and sequence.rig_job.unfinished):
        sequence.height_mm, sequence.rig_job = height_mm, enqueue("rig", sequence.pk)
        sequence.save(update_fields=["height_mm", "rig_job"])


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
        keep_verdict(sequence, verdict.record())


def is_known_sound(sequence: Sequence) -> bool:
    """Whether the last check was of all its cameras, and what it found has been mended."""
    rig = sequence.rig or {"residuals_px": {}, "findings": []}
    return rig["residuals_px"].keys() >= set(sequence.camera_names) and not any(f["stops"] for f in rig["findings"])


def keep_verdict(sequence: Sequence, rig: RigRecord) -> None:
    """Within a transaction. What it mends becomes the sequence's own, unless someone has changed that meanwhile."""
    if (
        not Sequence.objects.select_for_update()
        .filter(pk=sequence.pk, rig_version=sequence.rig_version)
        .update(rig=rig)
    ):
        return
    kinds = {finding["kind"] for finding in rig["findings"]} - {"note", "left_out"}
    if not kinds or any(finding["stops"] for finding in rig["findings"]):
        return
    if kinds != {"sync"}:
        before = sequence.calibration.cameras() if sequence.calibration else []
        mended = {camera.name: camera for camera in cameras_in_toml(rig["calibration"], Path("rig"))}
        cameras = {camera.name: camera for camera in (_in_scale(before, mended) if "scale" in kinds else before)}
        cameras |= mended
        sequence.calibration = Calibration.objects.create(
            team=sequence.dataset.team,
            name=f"{'Mended' if before else 'Found'} from {sequence.name}",
            toml=calibration_toml(cameras.values(), rig["residuals_px"]),
            camera_names=list(cameras),
            up=sequence.calibration and sequence.calibration.up,
            floor_mm=sequence.calibration.floor_mm if sequence.calibration and "scale" not in kinds else None,
        )
    set_offsets(sequence, rig["offsets_s"])


def _in_scale(before: list[Camera], mended: dict[str, Camera]) -> list[Camera]:
    """So that cameras which were not in the check stay in the same room."""
    ratios = [
        np.linalg.norm(mended[c.name].translation) / np.linalg.norm(c.translation)
        for c in before
        if c.name in mended and c.translation.any()
    ]
    return [replace(camera, translation=camera.translation * np.median(ratios)) for camera in before]


@transaction.atomic
def set_offsets(sequence: Sequence, offsets_s: dict[str, float]) -> None:
    """Also stores its `calibration`. Its videos are prepared again, and its runs' overlays with them."""
    before = sequence.open()
    sequence.offsets_s, sequence.rig_version = sequence.offsets_s | offsets_s, sequence.rig_version + 1
    opened = sequence.open()
    sequence.offsets_s, sequence.fps, sequence.frame_count = opened.offsets_s, opened.fps, opened.frame_count
    sequence.notices = [each for each in sequence.notices if each["code"] != NoticeCode.UNEQUAL_FOOTAGE]
    sequence.hashes, sequence.job = None, enqueue("proxies", sequence.pk, Priority.QUICK)
    changed = ["offsets_s", "rig_version", "calibration", "fps", "frame_count", "notices", "hashes", "job"]
    sequence.save(update_fields=changed)
    retimed.send(Sequence, sequence=sequence, before=before, after=opened)
    for pk in sequence.runs.filter(job__status=Status.DONE, method="torus").values_list("pk", flat=True):
        enqueue("score", pk, Priority.USUAL)
