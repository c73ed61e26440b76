"""From a rough track to `auto`'s result: the fit of the whole recording, and what it found of the cameras."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.data.confidence import confidence_of
from posefold.data.jointed import JointedMotion
from posefold.data.motion import Motion
from posefold.data.notices import Notice, NoticeCode
from posefold.data.observations import Cue, ObservationStore
from posefold.data.record import with_notices
from posefold.data.track import Track
from posefold.fitting.recording import Recording, fit_recording_constants, fit_recording_poses
from posefold.fitting.settings import FitSettings
from posefold.formats.labels import OTHER_ACTION
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action
from posefold.manifolds.expectation import expected_limbs
from posefold.rig.check import out_of_sync
from posefold.rig.verdict import Verdict
from posefold.trackers.auto.rough_track import RoughTrack
from posefold.trackers.fitted_body import constants_record, points_of
from posefold.trackers.methods import Auto
from posefold.trackers.reading import floor_under, naming_of

# A smaller shift of a camera's rays, where the person is, may only be the body model's error.
_KNOCKED_MM, _KNOCKED_TIMES_THE_REST = 16.0, 4.0
# A smaller lag is allowed for all the same, but the cameras keep their frames.
OUT_OF_SYNC_FRAMES = 2.0


def fit_settings(method: Auto) -> FitSettings:
    """A filter's length goes as the root of the acceleration that it lets through."""
    usual = FitSettings(camera_turn_rad=0, clock_lag_s=0) if method.fixed_rig else FitSettings()
    looseness = (Auto().smoothing_s / method.smoothing_s) ** 2 if method.smoothing_s else np.inf
    return replace(
        usual,
        acceleration_mm_s2=usual.acceleration_mm_s2 * looseness,
        angular_acceleration_rad_s2=usual.angular_acceleration_rad_s2 * looseness,
    )


def fitted_track(
    rough: RoughTrack,
    sequence: Sequence,
    method: Auto,
    actions: list[Action],
    check: Callable[[], None],
    settings: FitSettings | None = None,
    *,
    judges_rig: bool = True,
) -> Track:
    """Its actions are not named yet. `check` may raise, to cancel. The `settings` are by default the method's."""
    settings = settings or fit_settings(method)
    recording = fit_recording_constants(rough.recording, rough.prior, settings)
    notices, record = _knocked_cameras(recording) * judges_rig, rough.record.copy()
    lags_s = recording.constants.corrections[:, 2]
    if judges_rig and (lags_s := lags_s * (np.abs(lags_s) * sequence.fps >= OUT_OF_SYNC_FRAMES)).any():
        recording = _resynchronised(recording, lags_s)
        shifts_s = dict(zip(sequence.offsets_s, lags_s.tolist(), strict=True))
        offsets_s = {name: round(seconds + shifts_s[name], 4) for name, seconds in sequence.offsets_s.items()}
        findings = [out_of_sync(name, offsets_s[name], sequence.fps) for name in shifts_s if shifts_s[name]]
        record |= {"offsets_s": offsets_s, "rig": Verdict(sequence.cameras, offsets_s, findings).record()}
        notices += [finding.notice for finding in findings]
    if method.manifolds:
        joints = np.ascontiguousarray(points_of(recording.poses, recording.constants.shape)[:, : len(JOINTS)])
        so_far = Motion(joints, sequence.fps)
        up = floor_under(so_far, method, sequence.cameras).up
        naming = naming_of(so_far, up, method, actions, one_sided=sequence.is_depth)
        limbs = expected_limbs(so_far, naming, actions)
        recording = replace(recording, expected_limbs=limbs)
    poses, errors_mm = fit_recording_poses(recording, settings, check)
    points = points_of(poses, recording.constants.shape)
    motion = Motion(points[:, : len(JOINTS)], sequence.fps, recording.first_frame, points[:, len(JOINTS) :])
    used = {Cue(cue) for cue in recording.observations.cues}
    record |= constants_record(recording.constants, [camera.name for camera in sequence.cameras], used)
    return Track(
        motion,
        [OTHER_ACTION if is_seen else "" for is_seen in recording.is_seen],
        confidence_of(errors_mm[:, : len(JOINTS)].mean(axis=1)),
        with_notices(record, notices),
        joint_confidence=confidence_of(errors_mm[:, : len(JOINTS)]),
        landmark_confidence=confidence_of(errors_mm[:, len(JOINTS) :]),
        jointed=JointedMotion(poses, recording.observations),
    )


def _knocked_cameras(recording: Recording) -> list[Notice]:
    scene, radians = recording.scene, np.linalg.norm(recording.constants.corrections[:, :2], axis=1)
    shifts_mm = radians * np.linalg.norm(scene.centres - np.nanmedian(recording.poses[:, :3], axis=0), axis=1)
    worst = shifts_mm.argmax()
    if len(radians) < 3 or shifts_mm[worst] < max(_KNOCKED_MM, _KNOCKED_TIMES_THE_REST * np.sort(shifts_mm)[-2]):
        return []
    name, degrees = scene.cameras[worst].name, np.degrees(radians[worst])
    text = f"Camera {name} seems to point {degrees:.1f}° off its calibration. That was corrected; calibrate again."
    return [Notice(NoticeCode.KNOCKED_CAMERA, text)]


def _resynchronised(recording: Recording, lags_s: Array) -> Recording:
    """With these lags moved from the cameras into their observations, which then agree with the new offsets."""
    moved, fps, corrections = ObservationStore(), recording.scene.fps, recording.constants.corrections.copy()
    for frame in range(recording.first_frame, recording.first_frame + len(recording.poses)):
        observations = recording.observations.of([frame])
        late_s = observations["lag_s"] + lags_s[observations["camera"]]
        observations["frame"] += np.rint(late_s * fps).astype(np.int32)
        observations["lag_s"] = late_s - np.rint(late_s * fps) / fps
        moved.add(observations)
    corrections[:, 2] -= lags_s
    return replace(recording, observations=moved, constants=replace(recording.constants, corrections=corrections))
