"""The centre of mass, and its arcs through the air."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS
from posefold.data.motion import Motion
from posefold.data.stretches import stretches

GRAVITY_MM_S2 = 9807.0
# Dempster's segment masses, each shared between its two joints by where its own centre lies.
_MASS = {"pelvis": 0.2485, "thorax": 0.2485, "head": 0.081, "shoulder": 0.016, "elbow": 0.019, "wrist": 0.015}
_MASS |= {"hip": 0.057, "knee": 0.069, "ankle": 0.035}
_MASSES = np.array([_MASS[name.removeprefix("left_").removeprefix("right_")] for name in JOINTS])
_CLEAR_MM, _SHORTEST_S, _FEWEST_FRAMES = 60.0, 0.25, 6


class Flight(NamedTuple):
    seconds: float
    acceleration: Array


def centre_of_mass(poses: Array) -> Array:
    return _MASSES @ poses


def flights(motion: Motion, clearance_mm: Array) -> Iterator[Flight]:
    """Those long enough to show their arc, given how far the lowest foot is over the floor in each frame."""
    for frames in stretches(clearance_mm > _CLEAR_MM):
        times = motion.times[frames]
        if len(times) >= _FEWEST_FRAMES and (seconds := float(np.ptp(times))) >= _SHORTEST_S:
            yield Flight(seconds, 2 * np.polyfit(times - times.mean(), centre_of_mass(motion.joints[frames]), 2)[0])
