"""The sequences that Posefold can make, or fetch, for trying it out."""

from pathlib import Path
from typing import Literal

from posefold.progress import Progress, ignore_progress

Kind = Literal["walk", "one-camera", "depth", "real"]


def make_demo(kind: Kind, folder: Path, progress: Progress = ignore_progress) -> float | None:
    """Returns the frame rate, where the footage does not state it."""
    from posefold.demo import sample, scene  # brings in numba

    if kind == "real":
        sample.fetch_sample(folder, progress)
    elif kind == "depth":
        scene.render_depth_demo(folder, progress=progress)
    elif kind == "walk":
        scene.render_demo(folder, progress=progress)
    else:
        scene.render_demo(folder, cameras=scene.demo_cameras()[:1], progress=progress)
        (folder / "calibration.toml").unlink()
    return scene.DEPTH_FPS if kind == "depth" else None
