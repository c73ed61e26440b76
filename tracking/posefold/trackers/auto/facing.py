"""Telling front from back in someone who was found by their outlines alone."""

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, MIRROR_JOINT, PELVIS
from posefold.fitting.solver import robust_cost
from posefold.fitting.window import Window
from posefold.trackers.auto.frame_fit import ROUGH, FrameFit

# The share of the cost that moving forwards is worth, at this speed or more.
_FORWARDS_BONUS, _WALKING_MM_S = 0.05, 500


def rightly_facing(window: Window, momentum: float) -> Window:
    """Its frames are fitted anew, backwards, as they are and turned round; the better is kept."""

    def refitted(order: Array) -> Window:
        fit, seen = FrameFit(window.scene, window.constants, momentum), window.observations
        fit.restart_at(window.body.points[-1, order])
        poses = [fit.fit(frame, -1, seen[seen["frame"] == frame]) for frame in window.frames[::-1].tolist()]
        return window.moved(np.array(poses[::-1]))

    return min(refitted(np.arange(len(JOINTS))), refitted(MIRROR_JOINT), key=_cost)


def _cost(window: Window) -> float:
    forward_mm = (window.poses[-1, :3] - window.poses[0, :3]) @ window.body.axes[-1, PELVIS, 0]
    speed = forward_mm / max(np.ptp(window.seconds), 1e-3)
    return robust_cost(window.using(ROUGH)) * (1 - _FORWARDS_BONUS * np.tanh(speed / _WALKING_MM_S))
