"""The fit of a whole recording: first its constants, from excerpts, and then its poses, in overlapping windows."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from posefold.arrays import Array
from posefold.body.segments import DOFS, ORIENTATION
from posefold.body.skeleton import SHOWN_POINTS
from posefold.data.observations import ObservationStore
from posefold.data.stretches import stretches
from posefold.fitting.confidence import UNSEEN_MM, deviations_of, expected_errors, out_of_view
from posefold.fitting.settings import FitSettings
from posefold.fitting.shape_prior import ShapePrior
from posefold.fitting.sides import with_sides_mended
from posefold.fitting.solver import fit_constants, fit_poses, step_poses
from posefold.fitting.window import Constants, Scene, Window
from posefold.geometry.rotations import nearest_equivalent

_EXCERPT_FRAMES, _MOST_EXCERPTS = 25, 8
_CONSTANT_STEPS, _MOST_CONSTANT_STEPS = 5, 15
_WINDOW_FRAMES, _OVERLAP_FRAMES, _POSE_REACHES = 300, 24, (4, 2, 1)
_LONGEST_LAG_FRAMES = 8  # observations are read this far beyond a window, for cameras whose clocks are off
_MOST_THREADS = 4  # each holds a window's Jacobians


@dataclass(frozen=True, eq=False)
class Recording:
    """A person's `poses` (frames, DOFS) from `first_frame` on, with NaN in gaps, and what the cameras showed.

    `edit` takes some frames and their observations, and returns those to fit.
    """

    scene: Scene
    observations: ObservationStore
    first_frame: int
    poses: Array
    constants: Constants
    expected_limbs: Array | None = None
    edit: Callable[[Array, Array], Array] | None = None

    @property
    def is_seen(self) -> Array:
        return np.isfinite(self.poses[:, 0])

    def window(self, indices: Array, settings: FitSettings) -> Window:
        """Of poses at rising indices."""
        frames = self.first_frame + indices
        nearby = np.unique(frames[:, None] + np.arange(-_LONGEST_LAG_FRAMES, _LONGEST_LAG_FRAMES + 1))
        observations = self.observations.of(nearby.tolist())
        observations = self.edit(frames, observations) if self.edit else observations
        limbs = None if self.expected_limbs is None else self.expected_limbs[indices]
        window = Window(
            frames, self.poses[indices], observations, self.scene, self.constants, settings, expected_limbs=limbs
        )
        return with_sides_mended(window)[0]


def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MOST_THREADS))


def fit_recording_constants(recording: Recording, prior: ShapePrior, settings: FitSettings) -> Recording:
    """From excerpts that are spread over it, whose poses are refined too. Those in which most moves say most.

    The stillest is one of them, since that is where someone may stand straight.
    """
    seen = np.flatnonzero(recording.is_seen)
    excerpts = np.array_split(seen, 2 * -(-len(seen) // (2 * _EXCERPT_FRAMES)) if len(seen) > 8 else 1)
    if len(excerpts) > _MOST_EXCERPTS:
        motion = np.array([recording.poses[each, 6:].std(axis=0).sum() for each in excerpts])
        parts = np.array_split(np.arange(len(excerpts)), _MOST_EXCERPTS - 1)
        chosen = {motion.argmin(), *(part[motion[part].argmax()] for part in parts)}
        excerpts = [excerpts[index] for index in sorted(chosen)]
    with _threads() as pool:
        windows = list(pool.map(lambda indices: recording.window(indices, settings), excerpts))
        windows = fit_constants(windows, prior, _CONSTANT_STEPS, _MOST_CONSTANT_STEPS, each=pool.map)
    poses = recording.poses.copy()
    poses[np.concatenate(excerpts)] = np.concatenate([window.poses for window in windows])
    return replace(recording, poses=poses, constants=windows[0].constants)


def fit_recording_poses(
    recording: Recording, settings: FitSettings, check: Callable[[], None] = lambda: None
) -> tuple[Array, Array]:
    """The poses, and the expected error of each of the SHOWN_POINTS; NaN in gaps. `check` may raise, to cancel."""
    spans = []
    for stretch in stretches(recording.is_seen):
        length = stretch.stop - stretch.start
        count = 2 * -(-length // (2 * _WINDOW_FRAMES)) if length > 6 * _OVERLAP_FRAMES else 1
        for start, stop in pairwise(np.linspace(stretch.start, stretch.stop, count + 1).astype(int)):
            spans.append(
                np.arange(max(start - _OVERLAP_FRAMES, stretch.start), min(stop + _OVERLAP_FRAMES, stretch.stop))
            )

    def fit(indices: Array) -> tuple[Array, Array, Array]:
        window, equations = step_poses(fit_poses(recording.window(indices, settings), _POSE_REACHES))
        points = window.body.points[:, : len(SHOWN_POINTS)]
        return window.poses, deviations_of(equations), out_of_view(points, recording.scene.cameras)

    poses = np.full((len(recording.poses), DOFS), np.nan)
    deviations = np.full((len(poses), len(SHOWN_POINTS)), np.nan)
    least_mm, pool = np.zeros(deviations.shape), _threads()
    try:
        for indices, (own_poses, own_deviations, is_unseen) in zip(spans, pool.map(fit, spans), strict=True):
            check()
            least_mm[indices] = UNSEEN_MM * is_unseen
            # Each window's ends lack the frames beyond them, so the middle of an overlap fades from one to the next.
            shared = indices[np.isfinite(poses[indices, 0])]
            share = np.clip(np.linspace(1.5, -0.5, len(shared)), 0, 1)[:, None]
            earlier, later = poses[shared], own_poses[: len(shared)]
            earlier[:, ORIENTATION] = nearest_equivalent(earlier[:, ORIENTATION], later[:, ORIENTATION])
            later += share * (earlier - later)
            own_deviations[: len(shared)] += share * (deviations[shared] - own_deviations[: len(shared)])
            poses[indices], deviations[indices] = own_poses, own_deviations
    finally:
        pool.shutdown(cancel_futures=True)
    return poses, np.maximum(expected_errors(deviations, recording.scene.fps), least_mm)
