"""Following one action through one pass of the person before one camera."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from posefold.arrays import Array
from posefold.body.proportions import height_of
from posefold.body.skeleton import bone_lengths
from posefold.data.stretches import stretches
from posefold.geometry.camera import Camera
from posefold.manifolds.torus import Torus
from posefold.perception.segmentation.figure import Figure
from posefold.trackers.methods import TorusMethod
from posefold.trackers.torus.particles import filter_particles, smooth_backward
from posefold.trackers.torus.survey import coarse_costs, survey
from posefold.trackers.torus.travel import slope, stride_mm, travel_cue

# How far view and phase wander from their predictions in one cycle's time, in turns.
_DRIFT = np.array([0.025, 0.025])
# Without dynamics, the wandering must keep up with the motion: these shares of the phase's step in each frame.
_BLIND_DRIFT = np.array([0.4, 1.5])
# A cycle's frames count as this many independent looks.
_LOOKS_PER_CYCLE = 20
_ELEVATION_SAMPLES = 40
_SHORTEST_PASS_S, LONGEST_LAPSE_S = 0.5, 0.15


@dataclass(frozen=True, eq=False)
class Pass:
    """Where a frame has no figure, it is not `is_seen`, and the last figure stands in."""

    camera: int
    focal_px: float
    frames: slice
    figures: list[Figure]
    is_seen: Array


@dataclass(frozen=True, eq=False)
class Path:
    """`points` are view and phase in each frame, in turns and not wrapped."""

    points: Array
    variances: Array
    elevation: int


def find_passes(figures: list[Figure | None], index: int, camera: Camera, fps: float) -> Iterator[Pass]:
    is_seen = np.array([figure is not None for figure in figures])
    for frames in stretches(is_seen, bridging=round(LONGEST_LAPSE_S * fps)):
        if is_seen[frames].sum() >= max(_SHORTEST_PASS_S * fps, 2):
            known = [figure for figure in figures[frames] if figure]
            filled = [known[n - 1] for n in np.cumsum(is_seen[frames])]
            yield Pass(index, camera.matrix[0, 0], frames, filled, is_seen[frames])


def follow_pass(
    seen: Pass, torus: Torus, method: TorusMethod, seconds: float, fps: float, rng: np.random.Generator
) -> Path:
    """`seconds` is the action's usual time for a cycle."""
    figures, frames_per_cycle, stride = seen.figures, seconds * fps, stride_mm(torus.cycle)
    features = torus.features([figure.distances for figure in figures])
    usual = np.ones(len(figures))
    heights = usual * height_of(bone_lengths(torus.cycle))
    travel = travel_cue(figures, heights, usual * stride / seconds, fps, seconds, seen.focal_px)
    some = slice(None, None, -(-len(figures) // _ELEVATION_SAMPLES))
    fits = [coarse_costs(features[some], travel[some], table).min(axis=(1, 2)).sum() for table in torus.table]
    elevation = int(np.argmin(fits))
    guide = survey(features, travel, torus.table[elevation], frames_per_cycle)
    velocities = np.column_stack([slope(turns, 0.4 * frames_per_cycle) for turns in guide.T])
    # The pace and the figure's own bobbing are now known, which sharpens what its travel says.
    heights = torus.heights_mm(elevation, guide)
    travel = travel_cue(figures, heights, stride * fps * velocities[:, 1], fps, seconds, seen.focal_px)

    drift = _DRIFT / np.sqrt(frames_per_cycle)
    if not method.dynamics:
        velocities, drift = 0 * velocities, np.hypot(drift, _BLIND_DRIFT / frames_per_cycle)
    points, variances = filter_particles(
        features,
        travel,
        torus.table[elevation],
        guide=guide,
        velocities=velocities,
        drift=drift,
        weight=_LOOKS_PER_CYCLE / frames_per_cycle,
        count=method.particles,
        rng=rng,
    )
    if method.smooth:
        points, variances = smooth_backward(points, variances, velocities, drift)
    return Path(points, variances, elevation)
