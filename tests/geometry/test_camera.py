from dataclasses import replace

import numpy as np
from hypothesis import given
from scipy.spatial.transform import Rotation

from helpers import random_rotation, rngs
from posefold.demo.scene import demo_cameras
from posefold.geometry.camera import Camera, nearest_point
from posefold.geometry.rotations import euler_product, normalised


def wide_camera(rng):
    level = Camera.looking_at("a", np.array([4000, 0, 1500]), np.zeros(3), size=(640, 480), focal_px=600)
    distortion = np.array([rng.uniform(-0.33, 0.1), 0.14, *rng.normal(0, 1e-3, 2), 0])
    return replace(level, distortion=distortion, rotation=random_rotation(rng))


@given(rngs)
def test_a_pixels_ray_projects_back_to_it(rng):
    camera, pixels = wide_camera(rng), rng.uniform(0, (639, 479), (20, 2))
    assert np.abs(camera.project(camera.centre + 3000 * camera.rays(pixels)) - pixels).max() < 0.05


@given(rngs)
def test_a_rolled_pinhole_holds_the_whole_picture_and_maps_back_to_it(rng):
    camera = wide_camera(rng)
    pinhole = camera.pinhole(roll=rng.uniform(-3, 3), margin_px=1)
    pixels = np.array([[0, 0], [639, 0], [0, 479], [639, 479], [320, 0], [200, 300]], float)
    columns, rows = np.rint(pinhole.project(camera.centre + 3000 * camera.rays(pixels))).astype(int).T
    assert min(columns.min(), rows.min()) >= 0
    assert np.abs(camera.source_pixels(pinhole)[rows, columns] - pixels).max() < 1


def test_resizing_keeps_the_pictures_outer_edges():
    camera = wide_camera(np.random.default_rng(0))
    corner = camera.centre + 3000 * camera.rays(np.array([[-0.5, 479.5]]))
    assert np.allclose(camera.resized((320, 240)).project(corner), [[-0.5, 239.5]], atol=0.05)


@given(rngs)
def test_rays_through_one_point_meet_there(rng):
    point, origins = rng.normal(0, 1000, 3), rng.normal(0, 4000, (3, 3))
    assert np.allclose(nearest_point(origins, normalised(point - origins)), point, atol=0.01)


@given(rngs)
def test_euler_angles_multiply_left_to_right(rng):
    angles = rng.uniform(-3, 3, (4, 3))
    assert np.allclose(euler_product("zxy", angles), Rotation.from_euler("ZXY", angles).as_matrix())


@given(rng=rngs)
def test_a_turned_camera_shows_the_turned_picture(rng):
    camera = replace(demo_cameras()[0], distortion=rng.normal(0, 0.02, rng.choice([4, 5, 8, 12])))
    points = rng.normal((0, 0, 900), 500, (20, 3))
    x, y = camera.project(points).T
    assert np.allclose(camera.turned(1).project(points), np.column_stack([y, 639 - x]))
    assert np.allclose(camera.turned(-1).project(points), np.column_stack([479 - y, x]))


@given(rng=rngs)
def test_a_fisheye_projects_and_undistorts_alike(rng):
    camera = replace(demo_cameras()[0], distortion=rng.normal(0, 0.02, 4), fisheye=True)
    points, pinhole = rng.normal((0, 0, 900), 300, (20, 3)), camera.pinhole()
    assert np.allclose(camera.rays(camera.project(points)), normalised(points - camera.centre), atol=1e-4)
    x, y = np.rint(pinhole.project(points[:1])[0]).astype(int)
    assert np.allclose(camera.source_pixels(pinhole)[y, x], camera.project(points[:1]), atol=1)
