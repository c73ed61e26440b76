"""What the review page is told about a finished run."""

from typing import Any

from django.urls import reverse

from posefold.body.skeleton import BONE_ENDS, JOINTS
from posefold_web.runs.models import Run

# Little-endian float32, (frames, 2, joints, 3): the run's pose, then the reference's. NaN marks a gap.
POSES_FILE = "poses.f32"
ACTIONS_FILE = "actions.json"
EVALUATION_FILE = "evaluation.json"


def review_data(run: Run) -> dict[str, Any]:
    sequence = run.sequence
    proxies = sequence.proxies or {"up": [0, 0, 1], "cameras": []}
    return {
        "fps": sequence.fps,
        "firstFrame": run.first_frame,
        "up": proxies["up"],
        "joints": JOINTS,
        "bones": BONE_ENDS.tolist(),
        "cameras": [
            {**camera, "video": reverse("proxy", args=[sequence.pk, index])}
            for index, camera in enumerate(proxies["cameras"])
        ],
        "poses": reverse("run-file", args=[run.pk, POSES_FILE]),
        "actions": reverse("run-file", args=[run.pk, ACTIONS_FILE]),
        "evaluation": None if run.mean_error_mm is None else reverse("run-file", args=[run.pk, EVALUATION_FILE]),
    }
