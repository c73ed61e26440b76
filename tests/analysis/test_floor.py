from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from helpers import leaning, random_rotation, rngs
from posefold.analysis.flight import GRAVITY_MM_S2
from posefold.analysis.floor import find_floor
from posefold.body.heading import Z_UP
from posefold.data.motion import Motion
from posefold.demo.motion import demo_body, round_a_circle
from posefold.demo.scene import demo_cameras
from posefold.geometry.rotations import rotation_about
from posefold.manifolds.action import load_action

WALK = round_a_circle(load_action("walk"), demo_body(), 300, 60)
ASKEW = rotation_about(np.array([0.6, 0.8, 0]), 0.6)


def degrees_between(up, true):
    return np.degrees(np.arccos(min(up @ true, 1)))


def turned(cameras, turn):
    return [replace(camera, rotation=camera.rotation @ turn.T) for camera in cameras]


@given(rng=rngs)
def test_footprints_give_the_floor_in_any_world_however_the_person_leans(rng):
    turn, shift = random_rotation(rng), rng.uniform(-3000, 3000, 3)
    motion = leaning(WALK, rng.uniform(0, 40)).moved(turn, shift)
    up, height_mm = find_floor(motion)
    is_an_axis = np.abs(up).max() == 1  # one that happens to be near is believed
    assert degrees_between(up, turn @ Z_UP) < (3 if is_an_axis else 1.5)
    assert height_mm == pytest.approx(shift @ up + find_floor(WALK).height_mm, abs=15)


def test_level_cameras_give_the_vertical_of_someone_who_leans_on_one_spot():
    still = Motion(leaning(WALK, 30).joints[[0] * 60], 60).moved(ASKEW)
    assert degrees_between(find_floor(still, turned(demo_cameras(), ASKEW)).up, ASKEW @ Z_UP) < 1


def test_a_flight_gives_the_vertical_of_someone_who_leans_on_one_spot():
    seconds = np.arange(120) / 60 - 1
    rise = np.maximum(GRAVITY_MM_S2 / 2 * (0.35**2 - seconds**2), 0)
    jump = Motion(leaning(WALK, 50).joints[0] + rise[:, None, None] * Z_UP, 60).moved(ASKEW)
    assert degrees_between(find_floor(jump).up, ASKEW @ Z_UP) < 1.5


def test_an_axis_is_taken_only_if_the_evidence_agrees():
    assert find_floor(WALK, demo_cameras()).up.tolist() == [0, 0, 1]
    tilt = rotation_about(np.array([1.0, 0, 0]), np.radians(5))
    assert degrees_between(find_floor(WALK.moved(tilt), turned(demo_cameras(), tilt)).up, tilt @ Z_UP) < 0.7
