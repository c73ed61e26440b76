"""What the cameras showed of a person, kept compactly so that a recording can be fitted without its video."""

import os
import threading
import weakref
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Self

import numpy as np

from posefold.arrays import Array


class Cue(IntEnum):
    OUTLINE = 0  # of a background subtraction or a ready mask; `direction` leads into the person
    NETWORK_OUTLINE = 1  # of a segmenter's mask, which is rougher
    KEYPOINT = 2  # of the body's `marker`
    FLOW = 3  # by the next frame, the skin here has moved by `value` along `direction`
    DEPTH = 4  # the skin here is `value` millimetres along the optical axis
    PIN = 5  # a reviewer's, of the body's `marker`


def _record(number: str) -> np.dtype:
    return np.dtype([
        ("frame", "<i4"), ("camera", "u1"), ("cue", "u1"), ("marker", "u1"), ("point", "<f4", 2), ("value", "<f4"),
        ("direction", number, 2), ("weight", number), ("lag_s", number),
    ])  # fmt: skip


# `point` is on the camera's plane z = 1, without distortion. The picture was taken `lag_s` after its frame's time.
OBSERVATION, _STORED = _record("<f4"), _record("<f2")
NO_OBSERVATIONS = np.empty(0, OBSERVATION)


def observed(cue: Cue, points: Array, **fields: Array | float) -> Array:
    """An observation for each of the points (N, 2), with a weight of 1 unless it is given."""
    records = np.zeros(len(points), OBSERVATION)
    records["cue"], records["point"], records["weight"] = cue, points, 1
    for name, values in fields.items():
        records[name] = values
    return records


def joined(parts: Iterable[Array]) -> Array:
    """As np.concatenate, which spends most of its time on comparing the records' types."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), OBSERVATION)


# For each frame, where its records are: a file, the first one's place there, and their size in bytes.
_Pieces = dict[int, list[tuple[IO[bytes], int, int]]]


class _Saved(NamedTuple):
    """The file that a store was loaded from, and what it holds."""

    path: Path
    stat: os.stat_result
    pieces: _Pieces

    def link(self, path: Path) -> bool:
        """False if it has been removed or replaced since, or if the file system cannot link it there."""
        with suppress(OSError):
            path.hardlink_to(self.path)
            if os.path.samestat(path.stat(), self.stat):
                return True
        path.unlink(missing_ok=True)
        return False


class ObservationStore:
    """Observations by frame, on disk, so that memory does not grow with a recording. Any thread may use it.

    A saved one is its records, then each frame's number and count of records, then the number of frames.
    """

    def __init__(self) -> None:
        self._pieces: _Pieces = {}
        self._lock, self._spool = threading.Lock(), self._kept(TemporaryFile())  # noqa: SIM115
        self.cues: set[int] = set()  # of those that were added
        self._original: ObservationStore | None = None
        self._saved: _Saved | None = None

    @classmethod
    def load(cls, path: Path) -> Self:
        """Records are read when they are asked for. Raises ValueError for a damaged file."""
        store = cls()
        file, size = store._kept(path.open("rb")), path.stat().st_size
        file.seek(max(size - 8, 0))
        index_bytes = 16 * int.from_bytes(file.read(), "little") + 8
        if index_bytes > size:
            raise ValueError("it is cut short")
        file.seek(size - index_bytes)
        frames, counts = np.frombuffer(file.read(index_bytes - 8), "<i8").reshape(-1, 2).T
        sizes = counts * _STORED.itemsize
        if (counts < 0).any() or sizes.sum() != size - index_bytes:
            raise ValueError("its index does not match its records")
        rows = zip(frames.tolist(), (np.cumsum(sizes) - sizes).tolist(), sizes.tolist(), strict=True)
        store._pieces = {frame: [(file, start, length)] for frame, start, length in rows}
        store._saved = _Saved(path, os.fstat(file.fileno()), dict(store._pieces))
        return store

    def save(self, path: Path) -> None:
        """One that is as it was loaded becomes a hard link to that file. So no saved file is ever written into."""
        unfinished = path.with_name(f"{path.name}.part")
        unfinished.unlink(missing_ok=True)
        if not (self._saved and self._saved.pieces == self._pieces and self._saved.link(unfinished)):
            with unfinished.open("wb") as file:
                index = [(frame, file.write(self._bytes(frame)) // _STORED.itemsize) for frame in sorted(self._pieces)]
                file.write(np.array(index, "<i8").tobytes() + len(index).to_bytes(8, "little"))
        unfinished.replace(path)
        unfinished.unlink(missing_ok=True)  # renaming does nothing if both are links to one file

    def copy(self) -> ObservationStore:
        """It shares this one's records, and keeps its own changes."""
        twin = ObservationStore()
        twin._pieces, twin._original, twin._lock, twin._saved = dict(self._pieces), self, self._lock, self._saved
        return twin

    def add(self, observations: Array) -> None:
        self.cues.update(np.unique(observations["cue"]).tolist())
        for frame in np.unique(observations["frame"]).tolist():
            stored = observations[observations["frame"] == frame].astype(_STORED).tobytes()
            with self._lock:
                piece = (self._spool, self._spool.seek(0, os.SEEK_END), self._spool.write(stored))
                self._pieces[frame] = [*self._pieces.get(frame, ()), piece]

    def discard(self, frames: Iterable[int]) -> None:
        for frame in frames:
            self._pieces.pop(frame, None)

    def of(self, frames: Iterable[int]) -> Array:
        return np.frombuffer(b"".join(map(self._bytes, frames)), _STORED).astype(OBSERVATION)

    def _bytes(self, frame: int) -> bytes:
        parts = []
        with self._lock:
            for file, start, length in self._pieces.get(frame, ()):
                file.seek(start)
                parts.append(file.read(length))
        return b"".join(parts)

    def _kept(self, file: IO[bytes]) -> IO[bytes]:
        weakref.finalize(self, file.close)
        return file
