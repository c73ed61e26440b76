"""The rough fit of one frame after another, which only has to keep the body in the right basin."""

from dataclasses import replace

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import FIRST_KEYPOINT, MARKERS
from posefold.body.segments import ORIENTATION
from posefold.body.skeleton import JOINTS, KEYPOINTS
from posefold.data.observations import Cue
from posefold.fitting.inverse_kinematics import poses_through
from posefold.fitting.settings import FitSettings
from posefold.fitting.sides import with_sides_mended
from posefold.fitting.solver import fit_poses, robust_cost
from posefold.fitting.terms.keypoints import ray_offsets
from posefold.fitting.window import Constants, Scene, Window
from posefold.geometry.rotations import nearest_equivalent

# The frames before are held, errors and all, so the ties to them are far looser than in the final fit.
ROUGH = FitSettings(
    keypoint_weight=1.0,
    pose_prior_weight=1.5,
    flow_weight=0.25,
    acceleration_mm_s2=60_000,
    angular_acceleration_rad_s2=600,
    planted_mm_s=np.inf,
    standing_knee_rad=np.inf,
)
_REACHES, _FRESH_REACHES = (2, 1.2), (6, 3, 1.5, 1)
_SETTLED_MM = 20.0  # after a step that moves no joint this far, another is not worth its time
_BY_KEYPOINTS = replace(ROUGH, outline_weight=0, flow_weight=0, depth_weight=0)
# A joint's keypoint that is seen this well, and missed by this much, is a sign of a lost limb.
_SURE_KEYPOINT, _STRAY_MM = 0.7, 100
# The share of the looks that seem swapped fades by the first with each look, and is judged against the second.
_SIDES_MEMORY, _MOSTLY = 0.85, 0.6
_CLEARLY = 0.95  # a rival pose must cost under this share of the held one
_IS_JOINT = np.isin(np.arange(MARKERS), [FIRST_KEYPOINT + KEYPOINTS.index(name) for name in JOINTS[3:]])


class FrameFit:
    """`window` is the latest frame's, fitted, and `is_doubted` is whether its keypoints object to it.

    Unless it `heeds_keypoints`, they never make it jump. `restarts` are the frames in which it began anew.
    """

    def __init__(self, scene: Scene, constants: Constants, momentum: float) -> None:
        self.scene, self.constants, self._momentum = scene, constants, momentum
        self.past: list[Array] = []  # the last one or two poses, latest last
        self.is_doubted, self.heeds_keypoints = False, True
        self._swapped_share = 0.0
        self.steps = 0
        self.restarts: list[int] = []
        self._start: Array | None = None

    @property
    def is_swapped(self) -> bool:
        """Whether the legs seem to have been the wrong way round for a while."""
        return self._swapped_share > _MOSTLY

    def restart(self, pose: Array) -> None:
        """From a rough pose of the frame that is about to be fitted."""
        self.past, self._start = [], pose

    def restart_at(self, joints: Array) -> None:
        self.restart(poses_through(joints[None], self.scene, self.constants)[0])

    def predict(self) -> Array:
        if not self.past:
            assert self._start is not None
            return self._start
        last, before = self.past[-1], self.past[0].copy()
        before[ORIENTATION] = nearest_equivalent(before[ORIENTATION], last[ORIENTATION])
        return last + self._momentum * (last - before)

    def fit(self, frame: int, step: int, observations: Array) -> Array:
        """The pose in this frame, which is `step` after the last. Its observations may include the flow to it."""
        observations = observations.copy()
        observations["lag_s"] = 0
        constants = replace(self.constants, corrections=self.constants.corrections * (1, 1, 0))  # the clocks' lags
        ages = np.arange(len(self.past), -1, -1)[::step]
        poses = np.array([*self.past, self.predict()])[::step]
        window = Window(frame - step * ages, poses, observations, self.scene, constants, ROUGH, held=ages > 0)
        window, swapped = with_sides_mended(window, legs_only=True)
        for reach in _REACHES if len(self.past) > 1 else _FRESH_REACHES:
            before, window = window, fit_poses(window, [reach])
            self.steps += 1
            if np.abs(window.body.markers - before.body.markers)[:, : len(JOINTS)].max() < _SETTLED_MM:
                break
        pose = window.poses[ages.argmin()].copy()
        alone = Window(np.array([frame]), pose[None], window.observations, self.scene, constants, ROUGH)
        self.past, self.window = [*self.past[-1:], pose], alone
        is_pinned = len(alone.rays[Cue.PIN].frames) > 0
        looks = len(np.unique(alone.rays[Cue.KEYPOINT].cameras))
        # A network confuses the sides now and then. If it seems to do so in most looks, it is the body that has.
        self._swapped_share += (swapped - self._swapped_share) * (1 - _SIDES_MEMORY**looks)
        self.is_doubted = self.is_swapped or _has_strayed(alone)
        if is_pinned or (self.is_doubted and looks > 1 and self.heeds_keypoints):
            is_swapped = self.is_swapped and swapped > _MOSTLY
            self._try_afresh(alone.observing(observations) if is_swapped else alone, is_swapped)
        self.restarts += [frame] * (len(self.past) == 1)
        return self.past[-1]

    def _try_afresh(self, window: Window, is_swapped: bool) -> None:
        """Keypoints and pins pick another basin, and all cues then set the place. It is kept if it fits better."""
        led = fit_poses(window.using(_BY_KEYPOINTS), (20, 10, 4))
        rival = fit_poses(with_sides_mended(led, legs_only=True)[0].using(ROUGH), _FRESH_REACHES[1:])
        self.steps += 6
        if _misses_a_pin(self.window) or robust_cost(rival) < robust_cost(self.window) * (
            1 / _CLEARLY if is_swapped else _CLEARLY
        ):
            self.past, self.window, self.is_doubted = [rival.poses[0]], rival, _has_strayed(rival)
            self._swapped_share *= not is_swapped


def _misses_a_pin(window: Window) -> bool:
    rays = window.rays[Cue.PIN]
    return len(rays.frames) > 0 and bool(np.linalg.norm(ray_offsets(window, rays)[1], axis=1).max() > _STRAY_MM / 4)


def _has_strayed(window: Window) -> bool:
    """Whether some joint is missed by most of the cameras that are sure of it."""
    rays = window.rays[Cue.KEYPOINT]
    is_sure = (rays.weights > _SURE_KEYPOINT) & _IS_JOINT[rays.markers]
    if not is_sure.any():
        return False
    is_missed = np.linalg.norm(ray_offsets(window, rays)[1], axis=1) > _STRAY_MM
    missed, sure = (np.bincount(rays.markers, chosen) for chosen in (is_sure & is_missed, is_sure))
    return bool(((missed > 0) & (2 * missed >= sure)).any())
