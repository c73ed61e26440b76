"""Sequences of keypoints that are projected from known motion, with noise."""

import json
from dataclasses import replace

import cv2
import numpy as np

from posefold.body.proportions import height_of
from posefold.demo.motion import demo_body, round_a_circle
from posefold.demo.scene import demo_cameras
from posefold.formats.calibration import calibration_toml
from posefold.formats.sequence import open_sequence
from posefold.manifolds.action import load_action

CAMERAS, HEIGHT = demo_cameras(), height_of(demo_body().lengths)
COCO = [2, 2, 2, 2, 2, 3, 6, 4, 7, 5, 8, 9, 12, 10, 13, 11, 14]


def bumped(camera, degrees):
    turn = cv2.Rodrigues(np.radians([degrees / 2, degrees, 0]))[0]
    return replace(camera, rotation=turn @ camera.rotation, translation=turn @ camera.translation)


def recording(folder, rig=CAMERAS, late_frames=(0, 0, 0, 0), still=False, company=False):
    """With `company`, a child jogs round the walker the other way, and two cameras see somebody who stands far off.

    Each camera then loses the walker and the child for a while, and each file lists its people in another order.
    """
    poses, rng = round_a_circle(load_action("walk"), demo_body(), 200, 30).joints, np.random.default_rng(0)
    if company:
        child = round_a_circle(load_action("jog"), demo_body(), 200, 30).joints
        child = 0.75 * child[::-1] + 1.1 * child[::-1, :1] * (1, 1, 0)
    for index, (camera, late) in enumerate(zip(CAMERAS, late_frames, strict=True)):
        blank = cv2.imencode(".png", np.zeros(camera.size[::-1], np.uint8))[1]
        for kind in ("keypoints", "masks"):
            (folder / kind / camera.name).mkdir(parents=True)
        for frame, pose in enumerate(poses[[0] * 100] if still else poses[late:]):
            seen = [pose]
            if company:
                seen = [pose] * (frame // 30 != index) + [child[late + frame]] * (frame // 40 != 3 - index)
                seen += [poses[0] + (2200, 1200, 0)] * (index < 2)
                rng.shuffle(seen)
            points = (camera.project(own[COCO]) + rng.normal(0, 1, (17, 2)) for own in seen)
            people = {
                "people": [{"pose_keypoints_2d": np.insert(own, 2, 1, axis=1).ravel().tolist()} for own in points]
            }
            (folder / "keypoints" / camera.name / f"{frame}.json").write_text(json.dumps(people))
            blank.tofile(folder / "masks" / camera.name / f"{frame}.png")
    if rig:
        named = [replace(camera, name=own.name) for camera, own in zip(rig, CAMERAS, strict=True)]
        (folder / "calibration.toml").write_text(calibration_toml(named))
    return open_sequence(folder, fps=30)
