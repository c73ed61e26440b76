"""Counting the samples that an MP4 or QuickTime file claims. FFmpeg indexes them all as it opens the file."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from posefold.errors import InputError

# Ten hours of sound are under two million, beside a million pictures.
_MOST_SAMPLES, _MOST_BOXES = 3_000_000, 1_000_000
_CONTAINERS = {b"moov", b"trak", b"mdia", b"minf", b"stbl", b"moof", b"traf"}
_RAW_SAMPLES_IN_A_PACKET = 1024


def check_sample_count(path: Path) -> None:
    """A file of another kind has no such boxes, and passes."""
    total, is_sound, is_raw = 0, False, False
    with path.open("rb") as file:
        for number, (kind, start) in enumerate(_boxes(file)):
            words = struct.unpack(">4I", start)
            if kind == b"trak":
                is_sound = is_raw = False
            elif kind == b"hdlr":
                is_sound |= start[8:12] == b"soun"
            elif kind == b"stts":  # raw sound has one entry, in which each sample lasts one tick
                is_raw = is_sound and words[1] == words[3] == 1
            elif kind in (b"stsz", b"stz2"):
                total += words[2] // (_RAW_SAMPLES_IN_A_PACKET if is_raw else 1)
            elif kind == b"trun":
                total += words[1]
            if total > _MOST_SAMPLES or number > _MOST_BOXES:
                raise InputError(
                    f"{path}: its index is over the limit of {_MOST_SAMPLES:,} packets of picture and sound. Cut it "
                    "into shorter takes, or export it again."
                )


def _boxes(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """Each one's kind and first 16 bytes. A container is followed by the boxes in it."""
    place, end = 0, file.seek(0, 2)
    while place + 8 <= end:
        file.seek(place)
        head = file.read(32).ljust(32, b"\0")
        size, kind, large_size = struct.unpack_from(">I4sQ", head)
        size, header = (large_size, 16) if size == 1 else (size or end - place, 8)
        if size < header:
            return
        yield kind, head[header : header + 16]
        place += header if kind in _CONTAINERS else size
