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


def recording(folder, rig=CAMERAS, late_frames=(0, 0, 0, 0), still=False):
    poses, rng = round_a_circle(load_action("walk"), demo_body(), 200, 30).joints, np.random.default_rng(0)
    for camera, late in zip(CAMERAS, late_frames, strict=True):
        blank = cv2.imencode(".png", np.zeros(camera.size[::-1], np.uint8))[1]
        for kind in ("keypoints", "masks"):
            (folder / kind / camera.name).mkdir(parents=True)
        for frame, pose in enumerate(poses[[0] * 100] if still else poses[late:]):
            points = np.column_stack([camera.project(pose[COCO]) + rng.normal(0, 1, (17, 2)), np.ones(17)])
            people = {"people": [{"pose_keypoints_2d": points.ravel().tolist()}]}
            (folder / "keypoints" / camera.name / f"{frame}.json").write_text(json.dumps(people))
            blank.tofile(folder / "masks" / camera.name / f"{frame}.png")
    if rig:
        named = [replace(camera, name=own.name) for camera, own in zip(rig, CAMERAS, strict=True)]
        (folder / "calibration.toml").write_text(calibration_toml(named))
    return open_sequence(folder, fps=30)
