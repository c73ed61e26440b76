"""The cameras of a sequence's proxies, and clips that stand in for the proxies until those are made."""

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from posefold.export.proxy import proxy_cameras, shown_views, write_proxy
from posefold.formats import sequence as files
from posefold.geometry.camera import Camera
from posefold.rig.orientation import up_direction
from posefold_web.data_folder import check_space
from posefold_web.datasets.models import Sequence

CLIP_FRAMES = 30
# Of all cameras together: a few seconds' work.
_PICTURES_WORTH_WAITING_FOR = 700


def cameras_and_proxies(sequence: Sequence) -> dict[str, tuple[Camera, Camera]]:
    """By name."""
    return _cameras_and_proxies(_opened(sequence, sequence.rig_version))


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


def coming_proxies(sequence: Sequence) -> dict[str, Any] | None:
    """Their description, if they are so far from done that a page had better show clips."""
    if sequence.proxies or not (sequence.job and sequence.job.unfinished):
        return None
    left = (1 - sequence.job.progress) * sequence.shown_frames * len(sequence.camera_names)
    return described(_opened(sequence, sequence.rig_version)) if left > _PICTURES_WORTH_WAITING_FOR else None


def clip_file(sequence: Sequence, camera: int, clip: int) -> Path | None:
    """It is made when it is first asked for, in a fraction of a second. None if there is no such clip."""
    path = sequence.clip_folder / f"{camera}-{clip}.mp4"
    if path.is_file():
        return path
    opened = _opened(sequence, sequence.rig_version)
    shown, frames = shown_views(opened), range(clip * CLIP_FRAMES, (clip + 1) * CLIP_FRAMES)
    if camera >= len(shown) or frames.start >= opened.frame_count:
        return None
    check_space()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=sequence.folder) as scratch:
        write_proxy(Path(scratch, path.name), *shown[camera], opened.fps, frames=frames)
        Path(scratch, path.name).replace(path)
    return path


@lru_cache(16)
def _opened(sequence: Sequence, rig_version: int) -> files.Sequence:
    """Kept, since opening a sequence reads through each file."""
    return sequence.open()
