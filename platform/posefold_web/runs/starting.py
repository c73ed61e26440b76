"""Creating a run and queueing its jobs."""

import tempfile
import uuid
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.formats.motion import Motion
from posefold.formats.motion_files import read_start_pose
from posefold.formats.sequence import find_reference
from posefold.formats.trc import write_trc
from posefold.trackers.method import Method
from posefold_web.datasets.models import Sequence
from posefold_web.jobs.queue import enqueue
from posefold_web.runs.models import Run, StartSource


def start_run(
    sequence: Sequence, author: Any, method: Method, actions: list[str], start_file: UploadedFile | None
) -> Run:
    """Without `start_file`, from the reference's first frame. The tracker is handed that one pose and no more."""
    if start_file:
        source, name, pose = StartSource.FILE, str(start_file.name), _uploaded_pose(start_file)
    elif reference := find_reference(sequence.input_folder):
        source, name, pose = StartSource.REFERENCE, reference.name, read_start_pose(reference)
    else:
        raise InputError("The sequence has no reference to start from. Supply a start-pose file.")
    run = Run(
        id=uuid.uuid4(),
        sequence=sequence,
        author=author,
        method=method.name,
        parameters=method.model_dump(mode="json"),
        actions=actions or list(method.default_actions),
        start_source=source,
        start_file_name=name,
    )
    run.folder.mkdir(parents=True)
    write_trc(run.start_pose_file, Motion(pose[None], sequence.fps or 1))
    with transaction.atomic():
        run.job = enqueue("track", run.pk, after=enqueue("hull", sequence.pk))
        run.save(force_insert=True)
    return run


def _uploaded_pose(upload: UploadedFile) -> Array:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "start").with_suffix(Path(str(upload.name)).suffix[:10])
        with path.open("wb") as file:
            file.writelines(upload.chunks())
        try:
            return read_start_pose(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), str(upload.name))) from error
