"""Making an upload a sequence that can be tracked, and replacing its inputs later."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import batched
from typing import Any

from django.db import transaction

from posefold.data.notices import Notice, NoticeCode
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml
from posefold.formats.layout import Entry, paired_by_number
from posefold.formats.motion.files import read_motion, reference_files
from posefold.formats.sequence import Sequence as OpenedSequence
from posefold.formats.sequence import assemble
from posefold.geometry.camera import Camera
from posefold_web.datasets import pairing
from posefold_web.datasets.models import Calibration, Sequence
from posefold_web.datasets.proxies import kept_open
from posefold_web.datasets.versions import INPUT_FIELDS, store_inputs
from posefold_web.errors import explain
from posefold_web.jobs.models import Priority
from posefold_web.jobs.queue import enqueue

# What saving sets, besides the inputs.
_WITH_THEM = ["notices", "has_reference"]


def save(sequence: Sequence, **choices: Any) -> None:
    """Check the files and prepare the videos. After an error the files stay, so that the upload can be mended."""
    if sequence.saved:
        raise InputError("This sequence is saved already. To change its inputs, replace them.")
    _take(sequence, **choices)
    with transaction.atomic():
        if Sequence.locked(sequence.pk).saved:
            raise InputError("This sequence has just been saved by someone else. Load its page again.")
        _keep_calibration(sequence)
        sequence.job = enqueue("proxies", sequence.pk, Priority.QUICK)
        sequence.save(update_fields=[*INPUT_FIELDS, *_WITH_THEM, "calibration", "job"])
        sequence.uploads.all().delete()


def replace_inputs(sequence: Sequence, **choices: Any) -> None:
    """What is neither chosen nor newly uploaded stays. Offsets follow a change of rate."""
    if not sequence.saved:
        raise InputError("This sequence is not saved yet. Save it instead.")
    before, added = copy(sequence), list(sequence.uploads.values_list("pk", flat=True))
    sequence.notices = [each for each in sequence.notices if each["code"] == NoticeCode.OTHER]
    choices.setdefault("fps", stated_fps(sequence))
    _take(sequence, **choices)
    has_its_files = set(sequence.entries) == set(before.entries)
    if any(before.offsets_s.values()) and "offsets_s" not in choices:
        pace = (before.fps or 1) / (sequence.fps or 1) if has_its_files else 1
        set_offsets(sequence, {name: pace * before.offsets_s.get(name, 0) for name in sequence.camera_names})
    is_measured_alike = has_its_files and sequence.toml == before.toml
    if is_measured_alike and not added and _timing(sequence) == _timing(before):
        raise InputError("Nothing would change. Add a file, or choose another calibration, pairing or rate.")
    with transaction.atomic():
        _keep_calibration(sequence)
        store_inputs(sequence, *_WITH_THEM)
        for batch in batched(added, 10_000, strict=False):
            sequence.uploads.filter(pk__in=batch).delete()
        if not is_measured_alike:
            sequence.forget_its_body()


def stated_fps(sequence: Sequence) -> float | None:
    """A saved one's rate, unless that is its videos' own."""
    with suppress(InputError):
        if sequence.fps in [view.footage.fps for view in kept_open(sequence).recordings]:
            return None
    return sequence.fps


def _timing(sequence: Sequence) -> tuple[float | None, dict[str, float]]:
    return sequence.fps, {name: seconds for name, seconds in sequence.offsets_s.items() if seconds}


def set_offsets(sequence: Sequence, offsets_s: dict[str, float]) -> None:
    """And the clock that follows from them. It is not stored yet."""
    sequence.offsets_s = sequence.offsets_s | offsets_s
    opened = sequence.open()
    sequence.offsets_s, sequence.fps, sequence.frame_count = opened.offsets_s, opened.fps, opened.frame_count
    sequence.notices = [each for each in sequence.notices if each["code"] != NoticeCode.UNEQUAL_FOOTAGE]


def _take(
    sequence: Sequence,
    *,
    calibration: Calibration | None = None,
    calibration_file: str | None = None,
    files: list[dict[str, str]] | None = None,
    fps: float | None = None,
    offsets_s: dict[str, float] | None = None,
) -> None:
    """Check these inputs, and set them on the sequence.

    Without a choice of calibration, a newly uploaded one is taken; an empty `calibration_file` means none. Without
    `files`, they are paired as `posefold track` pairs them.
    """
    found = pairing.find_files(sequence)
    if calibration is None and calibration_file is None:
        calibration_file = found.usual_calibration()
        calibration = None if calibration_file else sequence.calibration
    rig = found.rig(calibration, calibration_file)
    entries = pairing.by_name(found, rig) if files is None else _chosen(found, files)
    if files is None and (
        renamed := {ours: its for its, ours in paired_by_number(entries, [c.name for c in rig]).items()}
    ):
        entries = [replace(entry, camera=renamed[entry.camera]) for entry in entries]
        text = "The footage is paired with the calibration's cameras by number."
        sequence.add_notices(Notice(NoticeCode.PAIRED_BY_NUMBER, text))
    chosen = {entry.camera for entry in entries}
    offsets_s = {name: seconds for name, seconds in found.offsets_s.items() if name in chosen} | (offsets_s or {})
    opened = assemble(sequence.input_folder, rig, entries, fps=fps or found.fps, offsets_s=offsets_s)
    sequence.offsets_s = opened.offsets_s if offsets_s else {}
    sequence.add_notices(*opened.notices)
    reference = sequence.layout["reference"] if sequence.layout else next(iter(found.references), None)
    if found.reference:
        try:
            for file in reference_files(found.root / found.reference):
                read_motion(file)
            sequence.has_reference, reference = True, found.reference
        except InputError as error:
            sequence.add_notices(Notice(NoticeCode.UNUSED_INPUT, f"The reference is left out. {explain(error)}"))
    listed = [{"kind": entry.kind, "camera": entry.camera, "path": found.relative(entry.path)} for entry in entries]
    sequence.layout = {"entries": listed, "reference": reference}
    sequence.fps, sequence.frame_count, sequence.is_depth = opened.fps, opened.frame_count, opened.is_depth
    sequence.camera_names = [camera.name for camera in opened.cameras]
    sequence.calibration = calibration or (_to_keep(rig, opened, sequence) if rig else None)


def _chosen(found: pairing.Found, files: list[dict[str, str]]) -> list[Entry]:
    paths = {found.relative(entry.path): entry.path for entry in found.entries + found.present}
    for file in files:
        if file["path"] not in paths:
            raise InputError(f"{file['path']}: is not one of this upload's recordings.")
    return [Entry(file["kind"], file["camera"], paths[file["path"]]) for file in files if file["camera"]]


def _to_keep(rig: list[Camera], opened: OpenedSequence, sequence: Sequence) -> Calibration:
    """A calibration that states no picture size takes that of its first footage, so that it can be reused safely."""
    sizes = {camera.name: camera.size for camera in opened.cameras}
    toml = calibration_toml(replace(camera, size=camera.size or sizes.get(camera.name)) for camera in rig)
    team, names = sequence.dataset.team, [camera.name for camera in rig]
    return Calibration.of(team).filter(toml=toml).first() or Calibration(
        team=team, toml=toml, name=f"Calibration of {sequence.name}", camera_names=names
    )


def _keep_calibration(sequence: Sequence) -> None:
    if sequence.calibration and sequence.calibration.pk is None:
        sequence.calibration.save()
