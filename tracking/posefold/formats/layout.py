"""Which of a sequence's files are what."""

from dataclasses import dataclass
from pathlib import Path

from posefold.errors import InputError
from posefold.formats.folders import visible_entries
from posefold.formats.footage import IMAGE_SUFFIXES
from posefold.formats.motion_files import MOTION_SUFFIXES

KINDS = ("videos", "masks", "background", "keypoints", "depth")
_NOTE_SUFFIXES = {".txt", ".md", ".json", ".csv", ".xml", ".log", ".thm", ".srt"}


@dataclass(frozen=True)
class Entry:
    """A file or a folder that holds one of the KINDS, for the camera of this name, in any letter case."""

    kind: str
    camera: str
    path: Path


def find_entries(sequence: Path, cameras: list[str]) -> list[Entry]:
    """As a sequence folder lays them out. A lone video is its own sequence."""
    if not sequence.is_dir():
        return [Entry("videos", sequence.stem, sequence)]
    folders = [(kind, folder) for kind in KINDS for folder in entries_named(sequence, kind) if folder.is_dir()]
    return [entry for kind, folder in folders for entry in entries_in(folder, kind, cameras)]


def entries_in(folder: Path, kind: str, cameras: list[str]) -> list[Entry]:
    paths = [path for path in visible_entries(folder) if path.suffix.lower() not in _NOTE_SUFFIXES]
    if kind == "depth" and len(paths) > 1 and all(path.suffix.lower() in IMAGE_SUFFIXES for path in paths):
        return [Entry(kind, cameras[0] if len(cameras) == 1 else folder.name, folder)]  # the frames themselves
    return [Entry(kind, camera_of(path, cameras), path) for path in paths]


def camera_of(path: Path, cameras: list[str]) -> str:
    known = {name.casefold(): name for name in cameras}
    name = path.name if path.is_dir() or path.name.casefold() in known else path.stem
    name = name if name.casefold() in known else name.removesuffix("_json")  # as Pose2Sim names OpenPose's folders
    return known.get(name.casefold(), name)


def find_calibration(sequence: Path) -> Path | None:
    found = entries_named(sequence, "calibration")
    if len(found) > 1:
        names = ", ".join(entry.name for entry in found)
        raise InputError(f"{sequence}: has several calibrations ({names}). Keep one file, or a calibration/ folder.")
    return found[0] if found else None


def find_reference(sequence: Path) -> Path | None:
    """The motion that results are scored against. No tracker calls this."""
    entries = entries_named(sequence, "truth", "reference")
    return next((entry for entry in entries if entry.suffix.lower() in MOTION_SUFFIXES), None)


def entries_named(folder: Path, *stems: str) -> list[Path]:
    entries = visible_entries(folder) if folder.is_dir() else []
    return [entry for stem in stems for entry in entries if entry.stem.casefold() == stem]
