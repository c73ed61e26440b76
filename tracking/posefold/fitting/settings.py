"""What the fit assumes of its observations and of people."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FitSettings:
    """A `_weight` multiplies a cue's residuals, once they are divided by the noise that they were found to have.

    Neighbouring observations err together, so weights are under 1. A weight of 0, or an infinite spread, turns a
    term off.
    """

    outline_weight: float = 0.9
    keypoint_weight: float = 1.2
    flow_weight: float = 0.45
    depth_weight: float = 0.5
    reach: float = 2.5  # a residual of this many times its noise begins to count as an outlier
    acceleration_mm_s2: float = 12_000  # of the trunk and the limbs' joints; far larger ones are let through
    angular_acceleration_rad_s2: float = 80  # of each joint angle, for the twists that move no joint
    planted_mm_s: float = 40  # the speed of a heel or a toe that is on the ground
    standing_knee_rad: float = 0.08  # how far the knees bend in someone who stands still
    pose_prior_weight: float = 0.5
    manifold_weight: float = 0.8
    limit_rad: float = 0.03  # how far a joint passes its limit
    camera_turn_rad: float = 0.0004  # of a well calibrated camera; a knocked one is let through
    clock_lag_s: float = 0.004  # likewise, of a camera that shares a trigger with the rest
    independent_frames: float = 10  # a recording says as much of the constants as this many unrelated frames would
