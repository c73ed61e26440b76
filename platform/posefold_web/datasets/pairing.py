"""What an upload's files seem to be, and which camera each belongs to."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from posefold.errors import InputError
from posefold.formats.calibration import read_calibration
from posefold.formats.depth import Depth, holds_depth
from posefold.formats.folders import visible_entries
from posefold.formats.footage import IMAGE_SUFFIXES, open_footage
from posefold.formats.layout import KINDS, Entry, camera_of, entries_in, find_reference
from posefold.formats.openpose import KeypointFiles
from posefold.formats.sequence import MOST_CAMERAS
from posefold.geometry.camera import Camera
from posefold_web.datasets.models import Calibration, Sequence
from posefold_web.errors import explain

_VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".wmv", ".mxf"}


@dataclass
class Found:
    """In a folder within folders, a zip's contents or loose files alike. Paths are within `root`."""

    root: Path
    entries: list[Entry] = field(default_factory=list)
    calibrations: list[str] = field(default_factory=list)
    reference: str | None = None

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def usual_calibration(self) -> str | None:
        named = [path for path in self.calibrations if Path(path).stem.casefold() == "calibration"] or self.calibrations
        if len(named) > 1:
            raise InputError(f"There are several calibrations ({', '.join(named)}). Choose one.")
        return next(iter(named), None)

    def rig(self, saved: Calibration | None, file: str | None) -> list[Camera]:
        if saved:
            return saved.cameras()
        if file and file not in self.calibrations:
            raise InputError(f"{file}: is not one of this upload's calibrations.")
        return read_calibration(self.root / file) if file else []


def find_files(sequence: Sequence) -> Found:
    found = Found(sequence.input_folder)
    if found.root.is_dir():
        _look_in(found.root, found)
    if len(found.entries) > len(KINDS) * MOST_CAMERAS:
        raise InputError(
            f"There are {len(found.entries)} recordings, more than one sequence has. Upload one at a time."
        )
    return found


def _look_in(folder: Path, found: Found) -> None:
    if reference := find_reference(folder):
        found.reference = found.reference or found.relative(reference)
    for path in visible_entries(folder):
        if path.suffix.lower() == ".xml" and path.stem.casefold() != "calibration":
            loose = found.relative(folder)  # one file a camera
            found.calibrations += [loose] if loose not in found.calibrations and _is_a_calibration(folder) else []
        elif path.suffix.lower() not in _VIDEO_SUFFIXES and (
            path.stem.casefold() == "calibration" or path.suffix.lower() == ".toml"
        ):
            found.calibrations.append(found.relative(path))
        elif path.is_dir() and path.name.casefold() in KINDS:
            found.entries += entries_in(path, path.name.casefold(), [])
        elif path.suffix.lower() in _VIDEO_SUFFIXES or (path.is_dir() and _holds_frames(path)):
            found.entries.append(Entry("depth" if holds_depth(path) else "videos", camera_of(path, []), path))
        elif path.is_dir():
            _look_in(path, found)


def _is_a_calibration(folder: Path) -> bool:
    try:
        return bool(read_calibration(folder))
    except InputError:
        return False


def _holds_frames(folder: Path) -> bool:
    files = visible_entries(folder)
    return sum(file.suffix.lower() in IMAGE_SUFFIXES for file in files) > max(0.9 * len(files), 1)


def by_name(found: Found, rig: list[Camera]) -> list[Entry]:
    """As `posefold track` pairs them."""
    return [replace(entry, camera=camera_of(entry.path, [camera.name for camera in rig])) for entry in found.entries]


@dataclass(frozen=True)
class Proposal:
    """`camera` is empty to leave the file out. A `guessed` one was not the file's name, and needs a look."""

    path: str
    kind: str
    camera: str
    guessed: bool
    summary: str
    problem: str


def propose(found: Found, rig: list[Camera]) -> list[Proposal]:
    names, entries = [camera.name for camera in rig], by_name(found, rig)
    guesses: dict[Path, str] = {}
    for kind in KINDS if rig else ():
        of_kind = [entry for entry in entries if entry.kind == kind]
        free = [name for name in names if name not in [entry.camera for entry in of_kind]]
        guesses |= _guess([entry for entry in of_kind if entry.camera not in names], free)
    proposals = []
    for entry in sorted(entries, key=lambda entry: KINDS.index(entry.kind)):
        summary, problem = _try_to_open(entry)
        camera = "" if problem else guesses.get(entry.path, entry.camera)
        guessed = bool(camera) and entry.path in guesses
        proposals.append(Proposal(found.relative(entry.path), entry.kind, camera, guessed, summary, problem))
    return proposals


def _guess(entries: list[Entry], cameras: list[str]) -> dict[Path, str]:
    """By the last number in the names, or else in order."""

    def number(name: str) -> int | None:
        return int(digits[-1]) if (digits := re.findall(r"[0-9]+", name)) else None

    numbered = {number(name): name for name in cameras}
    by_number = [numbered.get(number(entry.camera), "") for entry in entries]
    if all(by_number) and len(set(by_number)) == len(entries) and None not in numbered:
        chosen = by_number
    else:
        chosen = cameras if len(cameras) == len(entries) else [""] * len(entries)
    return {entry.path: camera for entry, camera in zip(entries, chosen, strict=True)}


def _try_to_open(entry: Entry) -> tuple[str, str]:
    try:
        if entry.kind == "keypoints":
            KeypointFiles.open(entry.path)
            return "OpenPose files", ""
        footage = Depth.open(entry.path) if entry.kind == "depth" else open_footage(entry.path)
    except InputError as error:
        return "", str(explain(error))
    rate = f" at {footage.fps:.4g} a second" if footage.fps else ""
    return f"{footage.size[0]}×{footage.size[1]}, {footage.frame_count} frames{rate}", ""  # noqa: RUF001
