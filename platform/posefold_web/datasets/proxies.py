"""The cameras of a sequence's proxies, and clips that stand in for the proxies until those are made."""

import tempfile
from functools import lru_cache
from math import inf
from pathlib import Path
from typing import Any

from posefold.export.proxy import proxy_cameras, shown_views, write_proxy
from posefold.formats import sequence as files
from posefold.geometry.camera import Camera
from posefold.rig.orientation import up_direction
from posefold_web.data_folder import check_space
from posefold_web.datasets.models import Inputs, Sequence
from posefold_web.jobs.models import Status

CLIP_FRAMES = 30
# Of all cameras together: a few seconds' work.
_PICTURES_WORTH_WAITING_FOR = 700


def cameras_and_proxies(inputs: Inputs) -> dict[str, tuple[Camera, Camera]]:
    """By name."""
    return _cameras_and_proxies(kept_open(inputs))


@lru_cache(16)
def _cameras_and_proxies(opened: files.Sequence) -> dict[str, tuple[Camera, Camera]]:
    return {camera.name: (camera, proxy) for camera, proxy in zip(opened.cameras, proxy_cameras(opened), strict=True)}


def described(opened: files.Sequence) -> dict[str, Any]:
    """As `Sequence.proxies` has it."""
    cameras = [
        {
            "name": camera.name,
            "size": camera.known_size,
            "matrix": camera.matrix.tolist(),
            "rotation": camera.rotation.tolist(),
            "translation": camera.translation.tolist(),
        }
        for _, camera in shown_views(opened)
    ]
    return {"up": up_direction(opened.cameras + opened.unused_cameras).tolist(), "cameras": cameras}


def coming_proxies(inputs: Inputs) -> dict[str, Any] | None:
    """Their description, if they are so far from done that a page had better show clips. Earlier inputs get none."""
    job = inputs.job if isinstance(inputs, Sequence) else None
    if inputs.proxies or (job and job.kind == "proxies" and job.status == Status.FAILED):
        return None
    left = (1 - job.progress) * inputs.shown_frames * len(inputs.camera_names) if job and job.unfinished else inf
    return described(kept_open(inputs)) if left > _PICTURES_WORTH_WAITING_FOR else None


def clip_file(inputs: Inputs, camera: int, clip: int) -> Path | None:
    """It is made when it is first asked for, in a fraction of a second. None if there is no such clip."""
    path = inputs.clip_folder / f"{camera}-{clip}.mp4"
    if path.is_file():
        return path
    opened = kept_open(inputs)
    shown, frames = shown_views(opened), range(clip * CLIP_FRAMES, (clip + 1) * CLIP_FRAMES)
    if camera >= len(shown) or frames.start >= opened.frame_count:
        return None
    check_space()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=inputs.folder) as scratch:
        write_proxy(Path(scratch, path.name), *shown[camera], opened.fps, frames=frames)
        Path(scratch, path.name).replace(path)
    return path


def kept_open(inputs: Inputs) -> files.Sequence:
    """Of stored inputs. It is kept, since opening a sequence reads through each file."""
    return _opened(inputs, inputs.rig_version)


@lru_cache(16)
def _opened(inputs: Inputs, rig_version: int) -> files.Sequence:
    return inputs.open()
