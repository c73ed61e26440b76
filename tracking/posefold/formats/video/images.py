"""Footage that is a folder of images, or a single one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from posefold.arrays import Array, Size
from posefold.errors import InputError
from posefold.formats.folders import visible_entries
from posefold.formats.limits import check_picture_size
from posefold.formats.text import check_size

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}
_LIMIT_MB = 512
_TIFF_TILE_TAGS = (322, 323)


def is_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES


@dataclass(frozen=True)
class Images:
    path: Path
    files: list[Path]
    size: Size
    fps: None = None

    @classmethod
    def open(cls, path: Path) -> Images:
        files = (
            [file for file in visible_entries(path) if file.suffix.lower() in IMAGE_SUFFIXES]
            if path.is_dir()
            else [path]
        )
        if not files:
            raise InputError(f"{path}: holds no images. Put one PNG or JPEG file for each frame in it.")
        height, width = read_image(files[0], cv2.IMREAD_GRAYSCALE).shape
        return cls(path, files, (width, height))

    @property
    def frame_count(self) -> int:
        return len(self.files)

    def frames(self, size: Size, *, grey: bool = False, start: int = 0) -> Iterator[Array]:
        return (self._read(file, size, grey) for file in self.files[start:])

    def samples(self, size: Size, count: int) -> list[Array]:
        return [self._read(file, size, False) for file in self.spread(count)]

    def spread(self, count: int) -> list[Path]:
        return self.files[:: -(-len(self.files) // count)]

    def _read(self, file: Path, size: Size, grey: bool) -> Array:
        image = read_image(file, cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
        if image.shape[1::-1] != self.size:
            raise InputError(f"{file}: its size differs from that of {self.files[0].name}. Give all frames one size.")
        return image if size == self.size else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def read_image(file: Path, mode: int) -> Array:
    check_size(file, _LIMIT_MB)
    try:
        image = None
        if sides := _claimed_sides(file):
            check_picture_size(file, *sides)
            image = cv2.imdecode(np.fromfile(file, np.uint8), mode)
    except OSError, cv2.error:
        image = None
    if image is None:
        raise InputError(f"{file}: cannot be read as an image. Replace it with a whole PNG or JPEG file.")
    return image


def _claimed_sides(file: Path) -> list[int]:
    """From the header alone, which OpenCV cannot read without the pixels. Empty for an unknown kind of file."""
    from PIL import BmpImagePlugin, JpegImagePlugin, PngImagePlugin, PpmImagePlugin, TiffImagePlugin, WebPImagePlugin

    # Not Image.open, which has a limit and a warning of its own.
    for kind in (
        PngImagePlugin.PngImageFile,
        JpegImagePlugin.JpegImageFile,
        BmpImagePlugin.BmpImageFile,
        PpmImagePlugin.PpmImageFile,
        TiffImagePlugin.TiffImageFile,
        WebPImagePlugin.WebPImageFile,
    ):
        with suppress(SyntaxError, ValueError, TypeError, OSError), kind(file) as image:
            tags = getattr(image, "tag_v2", {})
            return [*image.size, *(int(tags.get(tag, 0)) for tag in _TIFF_TILE_TAGS)]
    return []
