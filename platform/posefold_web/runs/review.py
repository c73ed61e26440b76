"""What the review page is told about a finished run, and the files that it reads."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from django.urls import reverse

from posefold.analysis.evaluation import listed
from posefold.arrays import Array
from posefold.body.heading import Z_UP, body_centred, usual_up
from posefold.body.skeleton import BONE_ENDS, JOINTS
from posefold.export.proxy import proxy_cameras
from posefold.formats.sequence import Sequence
from posefold.formats.track import Track
from posefold.formats.trajectory import FIGURE_SHAPE
from posefold_web.runs.models import Run

# Little-endian float32, (frames, 2, joints, 3): the run's pose, then the reference's. NaN marks a gap.
POSES_FILE = "poses.f32"
ACTIONS_FILE = "actions.json"
EVALUATION_FILE = "evaluation.json"
# Of the torus: view and phase; the joints in each proxy, (frames, cameras, joints, 2); and Trajectory.silhouettes.
_TORUS_FILES = {"trajectory": "trajectory.json", "pixels": "pixels.f32", "silhouettes": "silhouettes.i8"}
REVIEW_FILES = (POSES_FILE, ACTIONS_FILE, EVALUATION_FILE, *_TORUS_FILES.values())


def file_address(run: Run, name: str) -> str:
    return reverse("api-run-file", args=[run.pk, name])


def review_data(run: Run) -> dict[str, Any]:
    sequence, address = run.sequence, partial(file_address, run)
    proxies = sequence.proxies or {"up": Z_UP.tolist(), "cameras": []}
    cameras = [
        {**camera, "video": reverse("proxy", args=[sequence.pk, index])}
        for index, camera in enumerate(proxies["cameras"])
    ]
    data = {
        "fps": sequence.fps,
        "firstFrame": run.first_frame,
        "up": proxies["up"],
        "joints": JOINTS,
        "bones": BONE_ENDS.tolist(),
        "cameras": cameras,
        "poses": address(POSES_FILE),
        "actions": address(ACTIONS_FILE),
        "evaluation": None if run.mean_error_mm is None else address(EVALUATION_FILE),
    }
    if not run.is_torus:
        return data
    return data | {
        "up": Z_UP.tolist(),
        "cameras": [camera for camera in cameras if not run.cameras or camera["name"] in run.cameras],
        "torus": {"figureShape": FIGURE_SHAPE, **{key: address(name) for key, name in _TORUS_FILES.items()}},
    }


def write_for_review(folder: Path, result: Track, reference_poses: Array, open_whole: Callable[[], Sequence]) -> None:
    """`open_whole` gives all the sequence's cameras, as its proxies do."""
    if trajectory := result.trajectory:
        reference_poses = body_centred(reference_poses, usual_up(reference_poses))
        by_frame = {"viewDeg": listed(trajectory.view_deg), "phase": listed(trajectory.phase)}
        (folder / _TORUS_FILES["trajectory"]).write_text(json.dumps(by_frame))
        _in_proxies(trajectory.pixels, result.record["cameras"], open_whole()).tofile(folder / _TORUS_FILES["pixels"])
        trajectory.silhouettes.tofile(folder / _TORUS_FILES["silhouettes"])
    np.stack([result.motion.joints, reference_poses], axis=1).astype("<f4").tofile(folder / POSES_FILE)
    (folder / ACTIONS_FILE).write_text(json.dumps(result.actions))


def _in_proxies(pixels: Array, names: list[str], whole: Sequence) -> Array:
    moved = pixels.astype("<f4")
    for camera, proxy in zip(whole.cameras, proxy_cameras(whole), strict=True):
        if camera.name in names:
            own = moved[:, names.index(camera.name)]
            if (known := np.isfinite(own[..., 0])).any():
                own[known] = proxy.project(camera.centre + camera.rays(own[known]))
    return moved
