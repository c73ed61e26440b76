"""Hulls on disk, so that several runs decode a sequence once. It is a cache: any folder in it may be deleted."""

import hashlib
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from posefold import __version__
from posefold.arrays import Array
from posefold.formats.folders import visible_entries
from posefold.formats.sequence import Sequence
from posefold.perception.hull.cones import Cones, Hull
from posefold.perception.hull.stream import hulls
from posefold.perception.hull.surface import Surface
from posefold.progress import Progress, ignore_progress

# Raise this with any change to how silhouettes and hulls are made or stored.
_RECIPE = 1
_CHUNK_FRAMES = 64


class HullStore:
    def __init__(self, cache: Path, sequence: Sequence) -> None:
        self._sequence = sequence
        self.folder = cache / _key(sequence)

    @property
    def is_built(self) -> bool:
        return self.folder.is_dir()

    def build(self, progress: Progress = ignore_progress, workspace: Path | None = None) -> None:
        """The folder appears whole or not at all. It is made in `workspace`, which must be on the cache's disk."""
        if self.is_built:
            return
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=workspace or self.folder.parent) as scratch,
            closing(hulls(self._sequence, colour=True)) as source,
        ):
            draft = Path(scratch, "hulls")
            draft.mkdir()
            for number, chunk in enumerate(iter(lambda: list(islice(source, _CHUNK_FRAMES)), [])):
                np.savez(draft / f"{number}.npz", allow_pickle=False, **_packed(chunk))
                progress(number * _CHUNK_FRAMES + len(chunk), self._sequence.frame_count)
            with suppress(OSError):  # another worker was first, with the same hulls
                draft.rename(self.folder)

    def read(self, start: int = 0, stop: int | None = None) -> Generator[Hull | None]:
        self.folder.touch()  # for whoever evicts the least lately used
        first_chunk, skipped = divmod(start, _CHUNK_FRAMES)
        yield from islice(self._from_chunk(first_chunk), skipped, stop and stop - start + skipped)

    def _from_chunk(self, first: int) -> Iterator[Hull | None]:
        chunks = len(list(self.folder.iterdir()))
        for number in range(first, chunks):
            with np.load(self.folder / f"{number}.npz", allow_pickle=False) as stored:
                yield from _unpacked(dict(stored))


def _key(sequence: Sequence) -> str:
    digest = hashlib.sha256(f"{__version__} {_RECIPE}".encode())
    for view in sequence.views:
        camera = view.camera
        digest.update(
            b"".join(a.tobytes() for a in (camera.matrix, camera.distortion, camera.rotation, camera.translation))
        )
        digest.update(bytes([camera.fisheye]) + (b"" if view.picks is None else view.picks.tobytes()))
        for footage in (view.video, view.masks, view.background):
            files = (
                [] if footage is None else visible_entries(footage.path) if footage.path.is_dir() else [footage.path]
            )
            digest.update(repr([(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]).encode())
    return digest.hexdigest()[:32]


def _packed(chunk: list[Hull | None]) -> dict[str, Array]:
    """Each field of all hulls end to end, with a table of counts to cut them apart by. Masks take a bit a pixel."""
    counts = np.array([(len(h.edges), len(h.surface.points), *h.cones.masks.shape) if h else (0,) * 5 for h in chunk])
    present = [hull for hull in chunk if hull]
    if not present:
        return {"counts": counts}
    return {
        "counts": counts,
        "edges": np.concatenate([hull.edges for hull in present]),
        "points": np.concatenate([hull.surface.points for hull in present]),
        "colours": np.concatenate([hull.surface.colours for hull in present]),
        "projections": np.concatenate([hull.cones.projections for hull in present]),
        "sizes": np.concatenate([hull.cones.sizes for hull in present]),
        "masks": np.concatenate([np.packbits(hull.cones.masks) for hull in present]),
    }


def _unpacked(stored: dict[str, Array]) -> Iterator[Hull | None]:
    def take(field: str, length: int) -> Array:
        taken, stored[field] = stored[field][:length], stored[field][length:]
        return taken

    for edges, points, cameras, height, width in stored["counts"]:
        if not edges:
            yield None
            continue
        pixels = cameras * height * width
        bits = np.unpackbits(take("masks", -(-pixels // 8)), count=pixels)
        masks = bits.reshape(cameras, height, width) * np.uint8(255)
        cones = Cones(take("projections", cameras), take("sizes", cameras), masks)
        yield Hull(take("edges", edges), cones, Surface(take("points", points), take("colours", points)))
