"""Making an upload a sequence that can be tracked."""

from dataclasses import replace

from django.db import transaction

from posefold.data.notices import Notice, NoticeCode
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml
from posefold.formats.layout import Entry, paired_by_number
from posefold.formats.motion.files import read_motion
from posefold.formats.sequence import Sequence as OpenedSequence
from posefold.formats.sequence import assemble
from posefold.geometry.camera import Camera
from posefold_web.datasets import pairing
from posefold_web.datasets.models import Calibration, Sequence
from posefold_web.errors import explain
from posefold_web.jobs.models import Priority
from posefold_web.jobs.queue import enqueue


def save(
    sequence: Sequence,
    *,
    calibration: Calibration | None = None,
    calibration_file: str | None = None,
    files: list[dict[str, str]] | None = None,
    fps: float | None = None,
    offsets_s: dict[str, float] | None = None,
) -> None:
    """Check the files and prepare the videos. After an error the files stay, so that the upload can be mended.

    Without a choice of calibration, the upload's own is taken; an empty `calibration_file` means none. Without
    `files`, they are paired as `posefold track` pairs them.
    """
    found = pairing.find_files(sequence)
    if calibration is None and calibration_file is None:
        calibration_file = found.usual_calibration()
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
    if found.reference:
        try:
            read_motion(found.root / found.reference)
            sequence.has_reference = True
        except InputError as error:
            sequence.add_notices(Notice(NoticeCode.UNUSED_INPUT, f"The reference is left out. {explain(error)}"))
    listed = [{"kind": entry.kind, "camera": entry.camera, "path": found.relative(entry.path)} for entry in entries]
    sequence.layout = {"entries": listed, "reference": found.reference}
    sequence.fps, sequence.frame_count, sequence.is_depth = opened.fps, opened.frame_count, opened.is_depth
    sequence.camera_names = [camera.name for camera in opened.cameras]
    with transaction.atomic():
        if Sequence.objects.select_for_update().get(pk=sequence.pk).saved:
            raise InputError("This sequence has just been saved by someone else. Load its page again.")
        sequence.calibration = calibration or (_kept(rig, opened, sequence) if rig else None)
        sequence.job = enqueue("proxies", sequence.pk, Priority.QUICK)
        sequence.save()
        sequence.uploads.all().delete()


def _chosen(found: pairing.Found, files: list[dict[str, str]]) -> list[Entry]:
    paths = {found.relative(entry.path): entry.path for entry in found.entries}
    for file in files:
        if file["path"] not in paths:
            raise InputError(f"{file['path']}: is not one of this upload's recordings.")
    return [Entry(file["kind"], file["camera"], paths[file["path"]]) for file in files if file["camera"]]


def _kept(rig: list[Camera], opened: OpenedSequence, sequence: Sequence) -> Calibration:
    """A calibration that states no picture size takes that of its first footage, so that it can be reused safely."""
    sizes = {camera.name: camera.size for camera in opened.cameras}
    toml = calibration_toml(replace(camera, size=camera.size or sizes.get(camera.name)) for camera in rig)
    team, names = sequence.dataset.team, [camera.name for camera in rig]
    return Calibration.of(team).filter(toml=toml).first() or Calibration.objects.create(
        team=team, toml=toml, name=f"Calibration of {sequence.name}", camera_names=names
    )
