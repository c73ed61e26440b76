from base64 import b64encode

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from posefold.body.drawing import Canvas
from posefold.demo.motion import demo_body
from posefold.demo.scene import demo_cameras
from posefold.formats.video.footage import open_footage
from posefold.formats.video.h264 import write_video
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
