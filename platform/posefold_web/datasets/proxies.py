"""The cameras of a sequence's proxies, beside its footage's own."""

from functools import lru_cache

from posefold.export.proxy import proxy_cameras
from posefold.geometry.camera import Camera
from posefold_web.datasets.models import Sequence


@lru_cache(64)
def cameras_and_proxies(sequence: Sequence) -> dict[str, tuple[Camera, Camera]]:
    """By name. They are kept, since opening a sequence decodes a picture of each file, and a saved one is fixed."""
    opened = sequence.open()
    return {camera.name: (camera, proxy) for camera, proxy in zip(opened.cameras, proxy_cameras(opened), strict=True)}
