"""One action through a whole sequence: each camera's passes, and their phases fused (Lee and Elgammal, section 4)."""

from dataclasses import dataclass

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.data.trajectory import FIGURE_SHAPE
from posefold.manifolds.torus import Torus
from posefold.trackers.torus.passes import Pass, Path

# No camera knows the phase better than this, in turns, however its particles agree.
_FINEST_PHASE = 0.004
_CHANGE_S = 0.15
_FRAMES_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Explanation:
    """How one action accounts for the footage. Arrays are by frame, then by camera, and NaN where it has no figure.

    `miss` is the logarithm of the mean squared difference of the two silhouettes' distances, and `overlap` their
    intersection over their union. `changes` has the products of how the two have just changed: observed with
    synthesised, and each with itself. `synthesised` is the first camera's.
    """

    phase: Array
    views: Array
    pixels: Array
    miss: Array
    overlap: Array
    changes: Array
    synthesised: Array


def fused_phase(paths: list[tuple[Pass, Path]], frame_count: int) -> Array:
    """Each camera counts by its certainty, which is least from the front and the back.

    From the side, the left leg looks like the right, so the passes with least of that say which half a cycle is in.
    """
    votes = np.zeros(frame_count, complex)
    for seen, path in sorted(paths, key=lambda pair: -np.abs(np.cos(2 * np.pi * pair[1].points[:, 0])).sum()):
        own = np.exp(2j * np.pi * path.points[:, 1]) / (path.variances[:, 1] + _FINEST_PHASE**2) * seen.is_seen
        agreement = (own * np.exp(-1j * np.angle(votes[seen.frames]))).real @ (votes[seen.frames] != 0)
        votes[seen.frames] += -own if agreement < 0 else own
    return np.where(votes == 0, np.nan, np.angle(votes) / (2 * np.pi) % 1)


def explain(torus: Torus, paths: list[tuple[Pass, Path]], frame_count: int, cameras: int, fps: float) -> Explanation:
    phase = fused_phase(paths, frame_count)
    views, miss, overlap = np.full((3, frame_count, cameras), np.nan)
    changes = np.full((frame_count, cameras, 3), np.nan)
    pixels = np.full((frame_count, cameras, len(JOINTS), 2), np.nan, np.float32)
    synthesised = np.full((frame_count, *FIGURE_SHAPE), -127, np.int8)
    for seen, path in paths:
        known = np.flatnonzero(seen.is_seen)
        for some in np.array_split(known, len(known) // _FRAMES_AT_ONCE + 1):
            at, figures = (seen.frames.start + some, seen.camera), [seen.figures[n] for n in some]
            views[at] = path.points[some, 0] % 1
            offsets, made = torus.synthesise(path.elevation, np.column_stack([views[at], phase[at[0]]]))
            pixels[at] = [figure.pixels_of(joints) for figure, joints in zip(figures, offsets, strict=True)]
            observed = np.array([figure.distances.ravel() for figure in figures])
            differences = observed - made.astype(np.float32)
            miss[at] = np.log(np.vecdot(differences, differences) / made.shape[1] + 1)
            overlap[at] = (np.minimum(observed, made) > 0).sum(axis=1) / (np.maximum(observed, made) > 0).sum(axis=1)
            earlier = (np.arange(len(some)) - max(1, round(_CHANGE_S * fps))).clip(0)
            a, b = (distances - distances[earlier].astype(np.float32) for distances in (observed, made))
            changes[at] = np.column_stack([np.vecdot(a, b), np.vecdot(a, a), np.vecdot(b, b)])
            if seen.camera == 0:
                synthesised[at[0]] = made.reshape(-1, *FIGURE_SHAPE)
    return Explanation(phase, views, pixels, miss, overlap, changes, synthesised)
