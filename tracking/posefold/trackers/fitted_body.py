"""A run's body and its other constants, to and from its record."""

from collections.abc import Collection

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import CAPSULE_MARKERS, FIRST_SPHERE, MARKERS, SHAPE_NAMES, lengths_of_shape
from posefold.body.person import Person
from posefold.body.posing import pose_body
from posefold.body.proportions import height_of
from posefold.body.shape import CAPSULE_ENDS, SPHERES, Body
from posefold.body.skeleton import POINTS, bone_lengths
from posefold.data.observations import Cue
from posefold.data.record import BodyRecord, RunRecord
from posefold.data.track import Track
from posefold.fitting.shape_prior import shape_prior
from posefold.fitting.window import Constants

_FRAMES_AT_ONCE = 2000


def body_record(body: Body) -> BodyRecord:
    """Of the thesis's body."""
    return {
        "height_mm": round(height_of(body.lengths)),
        "lengths_mm": body.lengths.round(1).tolist(),
        "sizes_mm": body.sizes.round(1).tolist(),
    }


def shape_record(shape: Array) -> BodyRecord:
    """Of the jointed body. The thesis's methods start from average sizes on its bones."""
    by_name = dict(zip(SHAPE_NAMES, shape.round(1).tolist(), strict=True))
    return body_record(Body.average(lengths_of_shape(shape))) | {"shape_mm": by_name}


def constants_record(constants: Constants, cameras: list[str], cues: Collection[Cue]) -> RunRecord:
    def by_camera(values: Array, digits: int) -> dict:
        return dict(zip(cameras, (values.round(digits) + 0).tolist(), strict=True))

    return {
        "body": shape_record(constants.shape),
        "camera_turns_deg": by_camera(np.degrees(constants.corrections[:, :2]), 4),
        "clock_lags_s": by_camera(constants.corrections[:, 2], 5),
        "noise_mm": {cue.name.lower(): by_camera(constants.noise_mm[cue], 2) for cue in sorted(cues)},
    }


def shape_of(track: Track) -> Array:
    """A run without a jointed body gets an average one on its own bones."""
    body = track.record.get("body")
    lengths = body["lengths_mm"] if body else bone_lengths(track.motion.joints).tolist()
    return shape_prior(Person(lengths_mm=lengths, shape_mm=body.get("shape_mm") if body else None)).mean


def constants_of(track: Track, cameras: list[str]) -> Constants:
    """What the record lacks is as a fit would start with."""
    constants, record = Constants.starting(shape_of(track), len(cameras)), track.record
    for index, name in enumerate(cameras):
        constants.corrections[index, :2] = np.radians(record.get("camera_turns_deg", {}).get(name, 0.0))
        constants.corrections[index, 2] = record.get("clock_lags_s", {}).get(name, 0.0)
        for cue, by_camera in record.get("noise_mm", {}).items():
            if name in by_camera:
                constants.noise_mm[Cue[cue.upper()], index] = by_camera[name]
    return constants


def points_of(poses: Array, shape: Array) -> Array:
    """The POINTS of pose vectors, with NaN in gaps."""
    points = np.full((len(poses), len(POINTS), 3), np.nan)
    for frames in _seen_in_parts(poses):
        points[frames] = pose_body(poses[frames], shape).points
    return points


def surface_of(track: Track) -> tuple[Array, Array]:
    """The spheres (frames, N, 4) of whichever body the run has, with NaN in gaps; and each capsule's two."""
    if track.jointed:
        poses, shape = track.jointed.poses, shape_of(track)
        spheres = np.full((len(poses), MARKERS - FIRST_SPHERE, 4), np.nan, np.float32)
        for frames in _seen_in_parts(poses):
            spheres[frames] = pose_body(poses[frames], shape).markers[:, FIRST_SPHERE:]
        return spheres, CAPSULE_MARKERS - FIRST_SPHERE
    joints, recorded = track.motion.joints, track.record.get("body")
    spheres, whole = np.full((len(joints), SPHERES, 4), np.nan, np.float32), np.isfinite(joints.sum(axis=(1, 2)))
    if whole.any():
        person = Person(None, recorded["lengths_mm"], recorded["sizes_mm"]) if recorded else Person()
        spheres[whole] = list(map(Body.of(person, bone_lengths(joints)).spheres, joints[whole]))
    return spheres, CAPSULE_ENDS


def _seen_in_parts(poses: Array) -> list[Array]:
    seen = np.flatnonzero(np.isfinite(poses[:, 0]))
    return np.array_split(seen, len(seen) // _FRAMES_AT_ONCE + 1)
