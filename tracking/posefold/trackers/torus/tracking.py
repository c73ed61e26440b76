"""The torus method, from a sequence to a Track."""

from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import islice
from time import perf_counter

import numpy as np

from posefold.analysis.strides import strides_by_action
from posefold.arrays import Array, start_numba
from posefold.body.heading import Z_UP, body_axes, body_centred
from posefold.body.person import Person
from posefold.body.proportions import height_of
from posefold.body.skeleton import bone_lengths
from posefold.data.motion import Motion
from posefold.data.notices import Notice, NoticeCode
from posefold.data.record import (
    RunRecord,
    with_notices,
)
from posefold.data.track import Track
from posefold.data.trajectory import FIGURE_SHAPE, Trajectory
from posefold.errors import InputError
from posefold.formats.labels import OTHER_ACTION
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action
from posefold.manifolds.torus import poses_at
from posefold.manifolds.torus_training import torus_of
from posefold.perception.pictures import working_camera, working_size
from posefold.perception.prefetch import side_by_side
from posefold.perception.segmentation.figure import Figure
from posefold.perception.segmentation.lone_view import figures
from posefold.progress import Progress
from posefold.rig.orientation import up_direction
from posefold.trackers.methods import TorusMethod
from posefold.trackers.torus.fusion import Explanation, explain
from posefold.trackers.torus.naming import choose_cycles
from posefold.trackers.torus.passes import find_passes, follow_pass

TYPICAL_POSE = (
    "The poses are a typical cycle at the measured phase, not this person's measured joints. Take no joint angles "
    "from them."
)
_FRAMES_AHEAD = 10_000
_NOBODY = np.full(FIGURE_SHAPE, -127, np.int8)


def follow_cycles(
    sequence: Sequence,
    method: TorusMethod,
    actions: list[Action],
    person: Person,
    frames: range,
    seed: int,
    progress: Progress,
) -> Track:
    """`frames` are those that the footage promises; a few more or fewer may decode."""
    start_numba()
    clock = [perf_counter()]
    with closing(_figures(sequence, frames)) as source:
        seen = list(islice(source, 1))  # the footage is now being read while the tori are made
        tori = [torus_of(action, partial(progress, 0, len(frames))) for action in actions]
        clock.append(perf_counter())
        for frame in source:
            seen.append(frame)
            progress(len(seen), max(len(frames), len(seen)))
    clock.append(perf_counter())
    passes = [
        found
        for camera, view in enumerate(sequence.views)
        for found in find_passes([frame[camera] for frame in seen], camera, working_camera(view), sequence.fps)
    ]
    if not passes:
        raise InputError(
            f"{sequence.path}: no whole person was found for half a second. Film them from head to foot with a still "
            "camera, or add masks/ that show them in white."
        )
    rng, explanations = np.random.default_rng(seed), []
    for action, torus in zip(actions, tori, strict=True):
        paths = []
        for each in passes:
            progress(len(seen), len(seen))
            paths.append((each, follow_pass(each, torus, method, action.seconds, sequence.fps, rng)))
        explanations.append(explain(torus, paths, len(seen), len(sequence.views), sequence.fps))
    chosen, fits, confidence = choose_cycles(explanations, actions, sequence.fps)
    cycles = np.array([_sized(torus.cycle, person.height_mm) for torus in tori])
    observed = np.array([frame[0].distances if frame[0] else _NOBODY for frame in seen])
    poses, trajectory = _chosen(explanations, cycles, chosen, observed, sequence)
    names = [
        "" if np.isnan(phase) else actions[index].name if fit else OTHER_ACTION
        for phase, index, fit in zip(trajectory.phase, chosen, fits, strict=True)
    ]
    clock.append(perf_counter())

    motion = Motion(poses, sequence.fps, frames.start)
    record: RunRecord = {
        "seconds": dict(zip(("torus", "observe", "particles"), np.diff(clock).tolist(), strict=True)),
        "cues": ["silhouette"],
        "evaluations_per_frame": method.particles * len(actions) * len(sequence.views),
        "up": Z_UP.tolist(),
        "camera_centre_mm": sequence.cameras[0].centre.round(1).tolist() if sequence.calibrated else None,
        "strides": strides_by_action(trajectory.phase, names, motion.times),
    }
    notices = [Notice(NoticeCode.TYPICAL_POSE, TYPICAL_POSE)]
    if names.count(OTHER_ACTION) > fits.sum():
        text = (
            f"Most of the motion is not like {' or '.join(action.name for action in actions)}, so its view and phase "
            "mean little. Check that the picture is upright, or train an action for this motion."
        )
        notices.append(Notice(NoticeCode.UNKNOWN_ACTION, text))
    return Track(motion, names, confidence, with_notices(record, notices), trajectory=trajectory)


def _figures(sequence: Sequence, frames: range) -> Generator[list[Figure | None]]:
    up = up_direction(sequence.cameras + sequence.unused_cameras) if sequence.calibrated else None
    count = len(frames) if frames.stop < sequence.frame_count else None
    return side_by_side(sequence.views, partial(figures, start=frames.start, up=up), count=count, depth=_FRAMES_AHEAD)


def _sized(cycle: Array, height_mm: float | None) -> Array:
    return cycle * (height_mm / height_of(bone_lengths(cycle)) if height_mm else 1)


def _chosen(
    explanations: list[Explanation], cycles: Array, chosen: Array, observed: Array, sequence: Sequence
) -> tuple[Array, Trajectory]:
    def pick(part: str) -> Array:
        return np.array([getattr(each, part) for each in explanations])[chosen, np.arange(len(chosen))]

    phase = pick("phase")
    poses = np.full((len(phase), *cycles.shape[2:]), np.nan)
    for index, cycle in enumerate(cycles):
        frames = (chosen == index) & np.isfinite(phase)
        poses[frames] = poses_at(cycle, phase[frames])
    # The torus turns with the steady heading, and the view that is reported is the hips'.
    forward = body_axes(poses)[..., 0]
    view_deg = (360 * pick("views")[:, 0] + np.degrees(np.arctan2(forward[:, 1], forward[:, 0]))) % 360
    scales = np.array([[np.divide(view.footage.size, working_size(view))] for view in sequence.views], np.float32)
    pixels = (pick("pixels") + 0.5) * scales - 0.5
    silhouettes = np.stack([observed, pick("synthesised")], axis=1)
    return body_centred(poses), Trajectory(view_deg, phase, cycles, chosen, pixels, silhouettes)
