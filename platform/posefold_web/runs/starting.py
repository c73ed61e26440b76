"""Creating a run and queueing its jobs."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from posefold.arrays import Array
from posefold.errors import InputError
from posefold.formats.motion import Motion
from posefold.formats.motion_files import read_start_pose
from posefold.formats.layout import find_reference
from posefold.formats.trc import write_trc
from posefold.trackers.method import BodyMethod, HullMethod, Method
from posefold.trackers.methods import method_for
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.models import Sequence
from posefold_web.jobs.queue import enqueue
from posefold_web.media import store_upload
from posefold_web.runs.models import Run, StartSource


@dataclass(frozen=True)
class RunRequest:
    method: Method
    actions: list[str]
    start_source: str = StartSource.FOUND
    start_file: UploadedFile | None = None
    cameras: list[str] = field(default_factory=list)
    frames: slice = field(default_factory=lambda: slice(0, None))
    seed: int = 0


def start_run(sequence: Sequence, author: Any, request: RunRequest) -> Run:
    """The tracker is handed the one pose that it starts from, and no more of the file."""
    fps, first = sequence.fps or 1, request.frames.start
    if first >= (sequence.frame_count or 0):
        raise InputError(f"The sequence has {sequence.frame_count} frames, none in that range. Choose another.")
    request = _as_it_will_run(request, sequence)
    name, pose = "", None
    if request.start_source == StartSource.FILE and request.start_file:
        name, pose = str(request.start_file.name), _uploaded_pose(request.start_file, first / fps)
    elif request.start_source == StartSource.REFERENCE and (reference := find_reference(sequence.input_folder)):
        name, pose = reference.name, read_start_pose(reference, first / fps)
    run = Run(
        sequence=sequence,
        author=author,
        method=request.method.name,
        parameters=request.method.model_dump(mode="json"),
        actions=request.actions,
        cameras=request.cameras,
        first_frame=first,
        stop_frame=request.frames.stop,
        seed=request.seed,
        start_source=request.start_source,
        start_file_name=name,
    )
    run.folder.mkdir(parents=True)
    if pose is not None:
        write_trc(run.start_pose_file, Motion(pose[None], fps, first))
    # A range builds its own few hulls on the way, unless the whole sequence's are stored already.
    stores_hulls = isinstance(request.method, HullMethod) and request.frames == slice(0, None)
    with transaction.atomic():
        run.job = enqueue("track", run.pk, after=enqueue("hull", run.pk) if stores_hulls else None)
        run.save(force_insert=True)
    return run


def _as_it_will_run(request: RunRequest, sequence: Sequence) -> RunRequest:
    """On one camera, auto is the torus, which takes only cycles and no start pose."""
    cameras = len(request.cameras or sequence.camera_names)
    method = method_for(request.method, cameras, calibrated=sequence.calibration_id is not None)
    if isinstance(method, BodyMethod):
        return request
    cycles = TrainedAction.names_for(sequence.dataset.team, only_cycles=True)
    actions = [name for name in request.actions if name in cycles]
    if not actions:
        raise InputError(f"Method {method.name} needs an action that is a cycle. Choose from {', '.join(cycles)}.")
    return replace(request, method=method, actions=actions, start_source=StartSource.FOUND)


def _uploaded_pose(upload: UploadedFile, time_s: float) -> Array:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "start" + Path(str(upload.name)).suffix[:10])
        store_upload(upload, path)
        try:
            return read_start_pose(path, time_s)
        except InputError as error:
            raise InputError(str(error).replace(str(path), str(upload.name))) from error
