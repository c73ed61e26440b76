"""Calibrating cameras from the people who move in front of them."""

from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from posefold.body.skeleton import HEAD, LEFT_HIP, RIGHT_HIP
from posefold.errors import InputError
from posefold.formats.sequence import Sequence
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import normalised
from posefold.perception.keypoints.tracks import KeypointTrack, find_keypoint_tracks, mm_per_unit
from posefold.progress import Progress, ignore_progress
from posefold.rig.association import Detections
from posefold.rig.bundle import POSE, POSE_AND_LENS, WELL_SEEN, Bundle
from posefold.rig.stature import floor_and_heights
from posefold.rig.sync import offsets_by_motion, roughly_synchronised, sharpened
from posefold.rig.verdict import Finding, Verdict

ADVICE = (
    "Record one person walking a wide loop through the middle of the area for 10 to 20 seconds, whole in every view, "
    "with the cameras still and a clap at the start."
)
_FEWEST_MOMENTS, _STARTS = 20, 3
_LEAST_TRAVEL_MM, _WORST_MISS_MM, _LEAST_DEGREES_APART = 700.0, 35.0, 20.0
_INLIER_MM = 40.0


def calibrate(sequence: Sequence, height_mm: float, progress: Progress = ignore_progress) -> Verdict:
    """Poses, focal lengths and k1, with Z up and the floor at 0. Any calibration that the sequence has is not used.

    Everyone in view helps. `height_mm` is the main person's.
    """
    if len(sequence.views) < 2:
        raise InputError(f"{sequence.path}: calibrating takes videos from two cameras or more. Add them.")
    sequence, about_known = roughly_synchronised(sequence)
    tracks, cameras = (
        find_keypoint_tracks(sequence, progress),
        [Camera.unknown(camera.name, camera.known_size) for camera in sequence.cameras],
    )
    if max(map(_travel_mm, tracks)) < _LEAST_TRAVEL_MM:
        raise InputError(f"{sequence.path}: the person moves too little to fix the cameras. {ADVICE}")
    if unseen := [c.name for c, track in zip(cameras, tracks, strict=True) if track.moments_seen < _FEWEST_MOMENTS]:
        raise InputError(f"{sequence.path}: a whole person is seen too briefly in {', '.join(unseen)}. {ADVICE}")
    offsets = offsets_by_motion(sequence, cameras, tracks, about_known=about_known, calibrated=False)
    unplaced = Detections.of(cameras, tracks, offsets)
    starts = sorted(
        filter(None, (_two_views(unplaced, *pair) for pair in combinations(range(len(cameras)), 2))),
        key=lambda s: -s[0],
    )
    if not starts:
        raise InputError(f"{sequence.path}: no two cameras see the whole person for long enough at once. {ADVICE}")
    tried = []
    for _, start, placed in starts[:_STARTS]:
        progress(1, 1)
        tried.append(_with_the_rest(start, placed, height_mm).adjusted([POSE_AND_LENS] * len(cameras), steps=12))
    bundle = min(tried, key=lambda each: each[1])[0]
    if not about_known and any(offsets.values()):
        offsets = sharpened(sequence, bundle.cameras, tracks, offsets)
    for _ in range(2):
        bundle = Detections.of(bundle.cameras, tracks, offsets).matched()
        bundle = _on_the_floor(bundle.sided().adjusted([POSE_AND_LENS] * len(cameras), steps=40)[0], height_mm)
    points, names = bundle.triangulated(), [camera.name for camera in cameras]
    misses = dict(zip(names, bundle.usual_misses(points).tolist(), strict=True))
    if poor := [name for name, miss in misses.items() if miss > _WORST_MISS_MM]:
        raise InputError(
            f"{sequence.path}: no place fits what {', '.join(poor)} saw. It may have moved, "
            f"or followed someone else. {ADVICE}"
        )
    sights = normalised(np.array([camera.centre for camera in bundle.cameras]) - np.nanmean(points, axis=(0, 1)))
    if np.abs(sights @ sights.T).min() > np.cos(np.radians(_LEAST_DEGREES_APART)):
        raise InputError(
            f"{sequence.path}: the cameras stand nearly in line with the person. Set them 60° to 120° apart."
        )
    text = f"The cameras were calibrated from the person's motion, and scaled by their height of {height_mm:.0f} mm."
    residuals = dict(zip(names, bundle.usual_misses(points, in_px=True).tolist(), strict=True))
    return Verdict(bundle.cameras, offsets, [Finding("calibrated", names, text)], residuals, misses, height_mm)


def _travel_mm(track: KeypointTrack) -> float:
    """Of the hips across the picture, in the slot where they go furthest."""
    travels = [0.0]
    for looks in (track.looks[seen, slot] for slot, seen in enumerate(track.seen.T) if seen.sum() >= _FEWEST_MOMENTS):
        span = np.subtract(*np.percentile(looks[:, [LEFT_HIP, RIGHT_HIP], :2].mean(axis=1), [95, 5], axis=0))
        travels.append(float(np.linalg.norm(span) * np.median(mm_per_unit(looks[..., :2]))))
    return max(travels)


def _two_views(seen: Detections, i: int, j: int) -> tuple[float, Detections, list[int]] | None:
    """How good a start the pair is, and the detections with those two placed, by their essential matrix."""
    pair = seen.only([i, j]).paired()
    shared = pair.looks[:, :, HEAD:, 2].min(axis=0) > WELL_SEEN
    if np.count_nonzero(shared.mean(axis=1) > 0.4) < _FEWEST_MOMENTS:
        return None
    a, b = (
        c.undistort(own[:, HEAD:][shared, :2])[:, :2].copy() for c, own in zip(pair.cameras, pair.looks, strict=True)
    )
    near = _INLIER_MM / np.median(mm_per_unit(pair.looks[0, shared.any(axis=1), :, :2])) / pair.cameras[0].matrix[0, 0]
    essential, inliers = cv2.findEssentialMat(a, b, np.eye(3), cv2.USAC_MAGSAC, 0.9999, float(near))
    if essential is None:
        return None
    count, turn, shift, _ = cv2.recoverPose(essential[:3], a, b, np.eye(3), mask=inliers)
    seen = seen.with_camera(i, replace(pair.cameras[0], rotation=np.eye(3), translation=np.zeros(3)))
    seen = seen.with_camera(j, replace(pair.cameras[1], rotation=turn, translation=4000 * shift.ravel()))
    return count * (0.2 + np.sqrt(max(1 - turn[2, 2] ** 2, 0))), seen, [i, j]


def _with_the_rest(seen: Detections, placed: list[int], height_mm: float) -> Bundle:
    """Each is put where it sees what those before it have triangulated."""
    while True:
        known = _on_the_floor(seen.only(placed).matched().thinned(), height_mm).adjusted([POSE] * len(placed), steps=5)[
            0
        ]
        for index, camera in zip(placed, known.cameras, strict=True):
            seen = seen.with_camera(index, camera)
        if not (rest := [n for n in range(len(seen.cameras)) if n not in placed]):
            return seen.matched().thinned().sided()
        weights = seen.looks[..., 2].max(axis=2)[:, np.searchsorted(seen.ticks, known.ticks)]
        index = rest[(weights[rest] * np.isfinite(known.triangulated()[..., 0])).sum(axis=(1, 2)).argmax()]
        seen, placed = seen.placed(index, placed), [*placed, index]


def _on_the_floor(bundle: Bundle, height_mm: float) -> Bundle:
    """At the main person's scale, with the origin under the middle of the motion, and the first camera along -Y."""
    up, origin, (found_mm, *_) = floor_and_heights(bundle.triangulated(), bundle.people)
    right = normalised(np.cross(origin - bundle.cameras[0].centre, up))
    old_from_new = np.column_stack([right, np.cross(up, right), up])
    cameras = [
        replace(
            c,
            rotation=c.rotation @ old_from_new,
            translation=(c.rotation @ origin + c.translation) * height_mm / found_mm,
        )
        for c in bundle.cameras
    ]
    return replace(bundle, cameras=cameras)
