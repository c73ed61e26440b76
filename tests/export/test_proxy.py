from dataclasses import replace

import cv2
import numpy as np

from helpers import pictures_of
from posefold.demo.scene import demo_cameras
from posefold.export.proxy import proxy_cameras, write_proxy
from posefold.formats.sequence import Sequence
from posefold.formats.video.footage import open_footage
from posefold.formats.view import View


def test_a_spot_in_each_frame_is_where_the_pinhole_camera_projects_it(tmp_path):
    cameras = demo_cameras()
    rolled = cameras[0].pinhole(roll=2.2)
    cameras[0] = replace(cameras[0], rotation=rolled.rotation, translation=rolled.translation)
    points = np.array([[0, y, 1200.0] for y in (-1400, 0, 1400)])
    for frame, pixel in enumerate(cameras[0].project(points)):
        spot = cv2.circle(np.zeros((480, 640), np.uint8), np.rint(pixel * 16).astype(int), 80, 255, -1, cv2.LINE_AA, 4)
        cv2.imwrite(str(tmp_path / f"{frame}.png"), spot)
    views = [View(camera, open_footage(tmp_path), None, None) for camera in cameras]
    pinhole = proxy_cameras(Sequence(tmp_path, views, views, np.zeros(1), 30, {}, []))[0]
    write_proxy(tmp_path / "proxy.mp4", views[0], pinhole, 30)
    for picture, pixel in zip(pictures_of(tmp_path / "proxy.mp4"), pinhole.project(points), strict=True):
        assert np.abs(np.argwhere(picture[..., 1] > 127).mean(axis=0)[::-1] - pixel).max() < 0.5
