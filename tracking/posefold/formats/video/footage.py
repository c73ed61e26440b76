"""One camera's pictures, streamed from a video file, a folder of images or a single image."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from posefold.arrays import Array, Size
from posefold.formats.video.file import Video
from posefold.formats.video.images import Images, is_images


class Footage(Protocol):
    """Pictures are uint8: (height, width, 3) in BGR order, or (height, width) where `grey`."""

    @property
    def path(self) -> Path: ...
    @property
    def size(self) -> Size: ...
    @property
    def fps(self) -> float | None: ...
    @property
    def frame_count(self) -> int:
        """A few more or fewer may decode."""

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]: ...
    def samples(self, size: Size, count: int) -> list[Array]:
        """At most `count` pictures, spread over the whole length."""


def open_footage(path: Path) -> Footage:
    return Images.open(path) if is_images(path) else Video.open(path)


def size_within(size: Size, longest_side: int) -> Size:
    scale = min(1.0, longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
