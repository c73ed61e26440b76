"""The cameras of a sequence's proxies, beside its footage's own."""

from functools import lru_cache

from posefold.export.proxy import proxy_cameras
from posefold.geometry.camera import Camera
from posefold_web.datasets.models import Sequence


def cameras_and_proxies(sequence: Sequence) -> dict[str, tuple[Camera, Camera]]:
    """By name. They are kept, since opening a sequence reads through each file."""
    return _kept(sequence, sequence.rig_version)


@lru_cache(64)
def _kept(sequence: Sequence, rig_version: int) -> dict[str, tuple[Camera, Camera]]:
    opened = sequence.open()
    return {camera.name: (camera, proxy) for camera, proxy in zip(opened.cameras, proxy_cameras(opened), strict=True)}
