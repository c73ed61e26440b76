"""Creating a run and queueing its jobs."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Max

from posefold.body.person import Person
from posefold.data.motion import Motion
from posefold.errors import InputError
from posefold.formats.motion.files import MOTION_SUFFIXES, read_start_pose
from posefold.formats.motion.markers import MAPPING_FILE
from posefold.formats.motion.trc import write_trc
from posefold.manifolds.action import Action, built_in_actions, load_action
from posefold.trackers.action_choice import check_actions, default_actions
from posefold.trackers.method import GROUND, BodyMethod, HullMethod, Method, make_method
from posefold.trackers.methods import method_for
from posefold_web.actions.models import TrainedAction
from posefold_web.data_folder import check_space
from posefold_web.datasets.models import Calibration, Sequence
from posefold_web.jobs.models import Job, Priority
from posefold_web.jobs.queue import enqueue
from posefold_web.media import store_upload
from posefold_web.runs.models import IMPORTED, Experiment, Run, StartSource

INHERITED = (
    "sequence", "method", "parameters", "actions", "cameras", "first_frame", "stop_frame", "seed", "person",
    "start_source", "start_file_name", "named", "own_subject",
)  # fmt: skip


@dataclass(frozen=True)
class RunRequest:
    """Without actions, the method's usual ones are taken. A `source` run lends its person, start and actions."""

    method: Method
    actions: list[str] = field(default_factory=list)
    action_files: list[UploadedFile] = field(default_factory=list)
    start_source: str = StartSource.FOUND
    start_file: UploadedFile | None = None
    cameras: list[str] = field(default_factory=list)
    frames: slice = field(default_factory=lambda: slice(0, None))
    seed: int = 0
    person: Person | None = None
    source: Run | None = None


@dataclass
class Sweep:
    """An experiment as it is being queued. Its runs share a job for each sequence's hulls."""

    experiment: Experiment
    hull_jobs: dict[Sequence, Job] = field(default_factory=dict)


def start_run(sequence: Sequence, author: Any, request: RunRequest, sweep: Sweep | None = None) -> Run:
    """The tracker is handed the one pose that it starts from, and no more of the file."""
    _require_saved(sequence)
    if not range(sequence.frame_count or 0)[request.frames]:
        raise InputError(f"The sequence has {sequence.frame_count} frames, none in that range. Choose another.")
    cameras = _cameras(sequence, request.cameras)
    is_depth = sequence.is_depth or (len(cameras) == 1 and sequence.open(cameras).is_depth)
    count, person = len(cameras or sequence.camera_names), request.person or _person_of(request.source)
    can_calibrate = count > 1 and not cameras and (person or sequence.person).height_mm is not None
    method = method_for(
        request.method, count, calibrated=bool(sequence.calibration_id) or can_calibrate, depth=is_depth
    )
    stated = {name: value for name in GROUND if (value := getattr(method, name, None)) is not None}
    if not isinstance(method, BodyMethod):
        request = replace(request, start_source=StartSource.FOUND)
    elif kept := sequence.calibration:
        # A height is along one vertical, so a new vertical does not take the old one's floor.
        ground = {"up": kept.up and tuple(kept.up), "floor_mm": kept.floor_mm}
        ground |= {"floor_mm": None} | stated if stated.get("up", ground["up"]) != ground["up"] else stated
        method = method.model_copy(update=ground)
    actions = _actions(sequence, request, method)
    start_name, start = _start_pose(sequence, request)
    run = Run(
        sequence=sequence,
        experiment=sweep.experiment if sweep else None,
        source=request.source,
        author=author,
        method=method.name,
        parameters=method.model_dump(mode="json"),
        actions=list(actions),
        cameras=cameras,
        first_frame=request.frames.start,
        stop_frame=request.frames.stop,
        seed=request.seed,
        person=person and asdict(person),
        start_source=request.start_source,
        start_file_name=start_name,
    )
    with _with_folder(run):
        before = request.source.parameters if request.source else {}
        if sequence.calibration and not sweep and any(run.parameters[name] != before.get(name) for name in stated):
            Calibration.objects.filter(pk=sequence.calibration.pk).update(**ground)
        if start:
            write_trc(run.start_pose_file, start)
        for name, action in actions.items():
            if action:
                run.action_file(name).parent.mkdir(exist_ok=True)
                action.save(run.action_file(name))
        _queue(run, sweep)
    return run


def start_repeat(source: Run, author: Any) -> Run:
    """On exactly what the source used. One that never finished is tried again on what the sequence has now."""
    if source.method == IMPORTED:
        raise InputError("An imported run was not tracked here, so it cannot be repeated.")
    if source.is_corrected:
        if source.source is None:
            raise InputError("A corrected run can be repeated only while its parent exists.")
        if source.edit:
            return start_edit(source.source, author, source.edit)
        return start_retrack(source.source, author, source.corrections or [])
    run = _like(source, author=author, is_repeat=bool(source.files))
    run.rig_version = source.rig_version if run.is_repeat else None
    with _with_folder(run):
        _copy_own_files(source, run)
        _queue(run)
    return run


def _like(source: Run, **fields: Any) -> Run:
    return Run(source=source, **{name: getattr(source, name) for name in INHERITED}, **fields)


def _copy_own_files(source: Run, run: Run) -> None:
    if (source.folder / "actions").is_dir():
        shutil.copytree(source.folder / "actions", run.folder / "actions")
    if source.start_pose_file.is_file():
        shutil.copy(source.start_pose_file, run.start_pose_file)


def _queue(run: Run, sweep: Sweep | None = None) -> None:
    priority, hull_jobs = (Priority.SWEEP, sweep.hull_jobs) if sweep else (Priority.USUAL, {})
    inputs = run.sequence.inputs(run.rig_version)
    # A range builds its own few hulls on the way, unless the whole sequence's are stored already.
    stores_hulls = isinstance(make_method(run.method, run.parameters), HullMethod) and not run.range_text
    stores_hulls = stores_hulls and bool(inputs.toml) and len(run.cameras or inputs.camera_names) > 1
    if stores_hulls and run.sequence not in hull_jobs:
        hull_jobs[run.sequence] = enqueue("hull", run.pk, priority)
    run.job = enqueue("track", run.pk, priority, after=hull_jobs[run.sequence] if stores_hulls else None)


def start_retrack(parent: Run, author: Any, corrections: list[dict[str, Any]]) -> Run:
    """The child has its parent's settings, and a copy of the corrections as they are now."""
    if not parent.files or parent.is_torus or not parent.inputs.has_rig:
        raise InputError(
            "Only a finished run that has measured the joints, in depth or from two calibrated cameras or more, can be "
            "re-tracked."
        )
    if all(each in (parent.corrections or []) for each in corrections):
        raise InputError("There is no new correction. Pin a joint, swap sides, or mark the person or a region first.")
    if parent.lead:
        edit = {"kind": "retrack", "person": parent.person_number, "corrections": corrections}
        return start_edit(parent.lead, author, edit)
    return _start_child(parent, author, corrections=corrections)


def start_edit(parent: Run, author: Any, edit: dict[str, Any]) -> Run:
    """Of the main person's run. The child has all its people, but for this change."""
    return _start_child(parent, author, edit=edit)


def _start_child(parent: Run, author: Any, **change: Any) -> Run:
    version = parent.result_version
    child = _like(parent, author=author, rig_version=version, result_version=version, **change)
    with _with_folder(child):
        _copy_own_files(parent, child)
        child.job = enqueue("retrack", child.pk, Priority.QUICK)
    return child


def start_import(
    sequence: Sequence, author: Any, file: UploadedFile, tracker: str, markers: UploadedFile | None = None
) -> Run:
    """Another tracker's motion, in the calibration's axes, as a run."""
    _require_saved(sequence)
    if Path(str(file.name)).suffix.lower() not in MOTION_SUFFIXES:
        raise InputError(f"{file.name}: is not a motion file of a known kind. Use one of {', '.join(MOTION_SUFFIXES)}.")
    parameters = {"tracker": tracker or Path(str(file.name)).stem[:50], "file": file.name}
    run = Run(sequence=sequence, author=author, method=IMPORTED, parameters=parameters, actions=[])
    run.start_source = StartSource.FOUND
    store_upload(file, run.imported_file)
    if markers:
        store_upload(markers, run.folder / MAPPING_FILE)
    with _with_folder(run):
        run.job = enqueue("import", run.pk, Priority.QUICK)
    return run


@contextmanager
def _with_folder(run: Run) -> Iterator[None]:
    """The run is stored with its files and its jobs, or not at all."""
    try:
        check_space()
        run.folder.mkdir(parents=True, exist_ok=True)
        with transaction.atomic():
            numbers = Sequence.locked(run.sequence.pk).runs.aggregate(last=Max("number"))
            run.number = 1 + (numbers["last"] or 0)
            yield
            run.save(force_insert=True)
    except Exception:
        shutil.rmtree(run.folder, ignore_errors=True)
        raise


def _person_of(source: Run | None) -> Person | None:
    """Not if its cameras have been replaced, since it may have had its size from them."""
    return Person(**source.person) if source and source.person and not source.has_earlier_inputs else None


def _require_saved(sequence: Sequence) -> None:
    if not sequence.saved:
        raise InputError("This sequence is not saved yet. Finish its upload first.")


def _cameras(sequence: Sequence, wanted: list[str]) -> list[str]:
    """Empty for all of them."""
    known = {name.casefold(): name for name in sequence.camera_names}
    for name in wanted:
        if name.casefold() not in known:
            raise InputError(f"The sequence has no camera named {name}. Choose from {', '.join(known.values())}.")
    chosen = [name for folded, name in known.items() if folded in map(str.casefold, wanted)]
    return [] if len(chosen) == len(known) else chosen


def _actions(sequence: Sequence, request: RunRequest, method: Method) -> dict[str, Action | None]:
    """By name; None for a built-in one."""
    if method.uses_actions == "none":
        return {}
    given = [(action.name, action) for action in (_read(file, load_action) for file in request.action_files)]
    names = request.actions or ([] if given else default_actions(method))
    actions = [*((name, _stored_action(sequence, name, request.source)) for name in names), *given]
    if method.uses_actions == "cycles":
        actions = [(name, action) for name, action in actions if (action or load_action(name)).cyclic]
        if not actions:
            raise InputError(f"Method {method.name} needs an action that is a cycle, such as walk. Choose one.")
    check_actions(method, [name for name, _ in actions])
    return dict(actions)


def _stored_action(sequence: Sequence, name: str, source: Run | None) -> Action | None:
    if source and name in source.actions and source.action_file(name).is_file():
        return load_action(source.action_file(name))
    # A team's own comes first: it may have had the name before a built-in one did.
    if trained := TrainedAction.ready(sequence.dataset.team).filter(name=name).first():
        return load_action(trained.file)
    if name in built_in_actions():
        is_shadowed = TrainedAction.with_binned(sequence.dataset.team).filter(name=name).exists()
        return load_action(name) if is_shadowed else None
    known = ", ".join(TrainedAction.names_for(sequence.dataset.team))
    raise InputError(f"There is no action named {name}. Choose from {known}.")


def _start_pose(sequence: Sequence, request: RunRequest) -> tuple[str, Motion | None]:
    """The name of its file, and the pose."""
    fps, first, source = sequence.fps or 1, request.frames.start, request.source

    def read(path: Path) -> Motion:
        return Motion(read_start_pose(path, float(sequence.open().times[first]))[None], fps, first)

    is_its_start = source and (source.start_source, source.first_frame) == (request.start_source, first)
    if source and is_its_start and source.start_pose_file.is_file() and not request.start_file:
        return source.start_file_name, read(source.start_pose_file)
    if request.start_source == StartSource.REFERENCE:
        if sequence.reference_file and not sequence.has_a_start_pose:
            raise InputError(
                "The sequence has a reference for each person, and no one to start from. Choose another start."
            )
        if not sequence.reference_file:
            raise InputError("The sequence has no reference to start from. Choose another start.")
        return sequence.reference_file.name, read(sequence.reference_file)
    if request.start_source == StartSource.FOUND:
        return "", None
    if request.start_file:
        return str(request.start_file.name), _read(request.start_file, read)
    raise InputError("Choose the file to start from.")


def _read[Read](upload: UploadedFile, read: Callable[[Path], Read]) -> Read:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "upload" + Path(str(upload.name)).suffix[:10])
        store_upload(upload, path)
        try:
            return read(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), str(upload.name))) from error
