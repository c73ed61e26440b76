"""What the review page is told about its runs."""

from typing import Any

from django.urls import reverse

from posefold.body.skeleton import JOINTS, SHOWN_LINES, SHOWN_POINTS
from posefold.data.trajectory import FIGURE_SHAPE
from posefold_web.datasets.models import Sequence
from posefold_web.datasets.proxies import CLIP_FRAMES
from posefold_web.runs.listing import variant_of
from posefold_web.runs.models import Run
from posefold_web.teams.models import Membership

MOST_RUNS = 4
# In a run's review folder. runs/review_files.py says what they hold.
SUMMARY_FILE, FRAMES_FILE, EVALUATION_FILE, GAIT_FILE = "summary.json", "frames.f32", "evaluation.json", "gait.json"
TORUS_FILES = {"trajectory": "trajectory.json", "pixels": "pixels.f32", "silhouettes": "silhouettes.i8"}
PORTRAIT_FILE = "portrait.jpg"
REVIEW_FILES = (SUMMARY_FILE, FRAMES_FILE, EVALUATION_FILE, GAIT_FILE, PORTRAIT_FILE, *TORUS_FILES.values())


def is_reviewable(run: Run) -> bool:
    return bool(run.files) and (run.review_folder / SUMMARY_FILE).is_file()


def file_address(run: Run, name: str) -> str:
    """It changes when the run is scored again, so that browsers may keep what they have fetched."""
    return reverse("api-run-file", args=[run.pk, name]) + f"?scoring={run.scorings}"


def proxy_cameras_of(sequence: Sequence, version: int, proxies: dict[str, Any] | None) -> list[dict[str, Any]]:
    return [
        {**camera, "video": reverse("proxy", args=[sequence.pk, index]) + f"?version={version}"}
        for index, camera in enumerate((proxies or {}).get("cameras", []))
    ]


def _run_data(run: Run) -> dict[str, Any]:
    return {
        "id": str(run.pk),
        "label": variant_of(run),
        "person": run.person_number,
        "colour": run.colour,
        "summary": file_address(run, SUMMARY_FILE),
        "frames": file_address(run, FRAMES_FILE),
    }


def review_data(runs: list[Run], membership: Membership, coming: dict[str, Any] | None) -> dict[str, Any]:
    """The first run is the one under review. With proxies that are `coming`, the page begins with clips."""
    run, sequence, inputs = runs[0], runs[0].sequence, runs[0].inputs
    proxies = coming or inputs.proxies
    cameras = proxy_cameras_of(sequence, inputs.rig_version, proxies)
    data = {
        "sequence": str(sequence.pk),
        "user": membership.user.username,
        "canEdit": membership.can_edit and inputs.has_the_frames_of(sequence),
        "fps": inputs.fps,
        "frameCount": inputs.shown_frames,
        "isDepth": inputs.is_depth,
        "version": inputs.rig_version,
        "clipFrames": coming and CLIP_FRAMES,
        "up": (proxies or {}).get("up", [0, 0, 1]),
        "joints": JOINTS,
        "points": SHOWN_POINTS,
        "bones": SHOWN_LINES.tolist(),
        "cameras": cameras,
        "runs": list(map(_run_data, runs)),
        "people": [_run_data(each) for each in run.people if run.has_company and is_reviewable(each)],
        "identities": run.identities,
    }
    if not run.is_torus:
        return data
    files = {key: file_address(run, name) for key, name in TORUS_FILES.items()}
    evaluation = None if run.mean_error_mm is None else file_address(run, EVALUATION_FILE)
    return data | {
        "up": [0, 0, 1],
        "cameras": [camera for camera in cameras if not run.cameras or camera["name"] in run.cameras],
        "torus": {"figureShape": FIGURE_SHAPE, "evaluation": evaluation, **files},
    }
