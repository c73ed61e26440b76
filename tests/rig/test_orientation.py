from dataclasses import replace

import numpy as np
from hypothesis import given

from helpers import rngs
from posefold.demo.scene import demo_cameras
from posefold.geometry.rotations import rotation_about
from posefold.rig.orientation import up_direction, upright_pinhole


def test_level_cameras_find_up_in_a_y_down_world():
    turn = rotation_about(np.array([1, 0, 0]), np.pi / 2)
    assert np.allclose(up_direction([replace(c, rotation=c.rotation @ turn.T) for c in demo_cameras()]), [0, -1, 0])


@given(rngs)
def test_a_rolled_camera_is_turned_upright(rng):
    camera = demo_cameras()[0].pinhole(roll=rng.uniform(-np.pi, np.pi))
    feet, head = upright_pinhole(camera, np.array([0, 0, 1])).project(np.array([[0, 0, 0.0], [0, 0, 1700]]))
    assert abs(np.arctan2(head[0] - feet[0], feet[1] - head[1])) < np.radians(15.1)


def test_rolled_cameras_find_up_from_their_height():
    rolled = [camera.pinhole(roll=roll) for camera, roll in zip(demo_cameras(), (3, 1.5, -2, 2.5), strict=True)]
    assert np.allclose(up_direction(rolled), [0, 0, 1])
