from base64 import b64encode
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from posefold.body.drawing import Canvas
from posefold.body.heading import body_axes
from posefold.body.skeleton import LANDMARKS, LEFT_HIP, PELVIS, SHOWN_LANDMARKS, SIDES, THORAX
from posefold.data.columns import stacked_columns
from posefold.data.track import Track
from posefold.demo.motion import demo_body
from posefold.demo.scene import demo_cameras
from posefold.formats.video.footage import open_footage
from posefold.formats.video.h264 import write_video
from posefold.geometry.rotations import rotation_about
from posefold.perception.hull.cones import ConeMaker, build_hull
from posefold.perception.segmentation.silhouette import silhouette_from_mask

rngs = st.integers(0, 2**32 - 1).map(np.random.default_rng)
CANVASES = [Canvas(camera) for camera in demo_cameras()]


def random_rotation(rng):
    return Rotation.random(rng=rng).as_matrix()


def masks_of(pose, body=None):
    spheres = (body or demo_body()).spheres(pose)
    return [np.uint8(255) * (canvas.draw(spheres)[0] >= 0) for canvas in CANVASES]


def hull_of(masks):
    seen = [(canvas.camera, silhouette_from_mask(mask)) for canvas, mask in zip(CANVASES, masks, strict=True)]
    return build_hull([ConeMaker(camera, 4).cone(silhouette) for camera, silhouette in seen if silhouette])


def pictures_of(path):
    footage = open_footage(path)
    return list(footage.frames(footage.size))


def rewrite_video(path, change, fps=60):
    """`change` takes the list of pictures and returns another."""
    pictures = change(pictures_of(path))
    write_video(path, pictures, pictures[0].shape[1::-1], fps, quality=18)


def mean_error(found, truth):
    return np.nanmean(np.linalg.norm(found - truth, axis=-1))


def leaning(motion, degrees):
    joints, upper = motion.joints.copy(), slice(THORAX, LEFT_HIP)
    for pose, axes in zip(joints, body_axes(joints), strict=True):
        pose[upper] = pose[PELVIS] + (pose[upper] - pose[PELVIS]) @ rotation_about(axes[:, 1], np.radians(degrees)).T
    return replace(motion, joints=joints)


def made_up_track(truth, unknown=()):
    """The walk with landmarks that point along +X, without those that are `unknown`."""
    joints = truth.points
    points = {name: joints["pelvis"] + 10 * n for n, name in enumerate(LANDMARKS)}
    points["nose"] = joints["head"] + (250, 0, 0)
    for side in SIDES:
        points[f"{side}_heel"] = joints[f"{side}_ankle"] + (-60, 0, -50)
        points[f"{side}_toe"] = joints[f"{side}_ankle"] + (200, 0, -50)
    points = {name: point for name, point in points.items() if name not in unknown}
    frames = len(truth.joints)
    confidence = {name: np.full(frames, 0.75) for name in points}
    return Track(
        replace(truth, landmarks=stacked_columns(points, LANDMARKS)),
        ["walk"] * frames,
        np.full(frames, 0.8),
        {},
        np.full((frames, 15), 0.8),
        landmark_confidence=stacked_columns(confidence, SHOWN_LANDMARKS),
    )


def damaged(text, rng):
    """Cut short, or with a piece lost, repeated or replaced."""
    start = rng.integers(len(text))
    end = start + rng.integers(1, 30)
    filler = ["", text[start:end] * 2, "nan", "-", "\n", "1e999", "}", "\x00", "0"][rng.integers(9)]
    return text[:start] if rng.random() < 0.2 else text[:start] + filler + text[end:]


TUS = {"Tus-Resumable": "1.0.0"}
CHUNK = "application/offset+octet-stream"


def begin_upload(client, sequence, path, length, content=b""):
    metadata = f"sequence {b64encode(str(sequence).encode()).decode()},path {b64encode(path.encode()).decode()}"
    headers = TUS | {"Upload-Length": str(length), "Upload-Metadata": metadata}
    return client.post("/api/v1/uploads/", content, CHUNK, headers=headers)
