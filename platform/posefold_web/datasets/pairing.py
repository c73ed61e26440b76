"""What an upload's files seem to be, and which camera each belongs to."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from posefold.errors import InputError
from posefold.formats.calibration import calibration_files, read_calibration
from posefold.formats.folders import visible_entries
from posefold.formats.layout import (
    KINDS,
    Entry,
    Layout,
    camera_of,
    entries_in,
    entries_named,
    find_reference,
    paired_by_number,
)
from posefold.formats.motion.files import reference_files
from posefold.formats.openpose import KeypointFiles, holds_keypoints
from posefold.formats.run_folder import PEOPLE_FOLDER
from posefold.formats.sequence import MOST_CAMERAS
from posefold.formats.video.depth import Depth, holds_depth
from posefold.formats.video.footage import open_footage
from posefold.formats.video.images import IMAGE_SUFFIXES
from posefold.geometry.camera import Camera
from posefold_web.datasets.models import Calibration, Sequence
from posefold_web.errors import explain

_MOST_CALIBRATIONS = 20
_VIDEO_SUFFIXES = {
    ".mp4", ".mov", ".m4v", ".3gp", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".m2t", ".ts", ".mpg", ".mpeg", ".wmv",
    ".mxf", ".flv", ".ogv", ".dv",
}  # fmt: skip
# Read beside the reference.
_COMPANIONS = ("actions", "markers")


@dataclass
class Found:
    """In a folder within folders, a zip's contents or loose files alike. Paths are within `root`.

    `unused` has the other files, each with its fault if it was tried as a calibration.
    Of a saved sequence, `present` are the entries that it uses, and `new` the folders of what has been added since.
    """

    root: Path
    entries: list[Entry] = field(default_factory=list)
    calibrations: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)
    present: list[Entry] = field(default_factory=list)
    new: tuple[str, ...] = ("",)
    fps: float | None = None
    offsets_s: dict[str, float] = field(default_factory=dict)

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    @property
    def reference(self) -> str | None:
        """A new one."""
        return next((path for path in self.references if path.startswith(self.new)), None)

    def usual_calibration(self) -> str | None:
        """Of the new ones."""
        new = [path for path in self.calibrations if path.startswith(self.new)]
        named = [path for path in new if Path(path).name.casefold().split(".")[0] == "calibration"] or new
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
    if sequence.saved:
        found.present = sequence.entries
        found.new = tuple(f"{folder}/" for folder in sequence.uploads.values_list("within", flat=True).distinct())
    if found.root.is_dir():
        _look_in(found.root, found)
    found.unused = {path: why for path, why in found.unused.items() if path.startswith(found.new)}
    if len(found.entries) - len(found.present) > len(KINDS) * MOST_CAMERAS:
        raise InputError(
            f"There are {len(found.entries)} recordings, more than one sequence has. Upload one at a time."
        )
    return found


def _look_in(folder: Path, found: Found) -> None:
    if entries_named(folder, "image_data"):
        return _take_humaneva(Layout.of(folder), found)
    if reference := find_reference(folder):
        found.references.append(found.relative(reference))
    known: list[Path] = []
    tried = 0
    for path in visible_entries(folder):
        if path.suffix.lower() in _VIDEO_SUFFIXES or (
            path.is_dir() and _holds_frames(path) and path.name.casefold() not in KINDS
        ):
            found.entries.append(Entry("depth" if holds_depth(path) else "videos", camera_of(path, []), path))
        elif path.name.casefold().split(".")[0] == "calibration":
            found.calibrations.append(found.relative(path))
        elif path.is_dir() and path.name.casefold() in KINDS:
            found.entries += entries_in(path, path.name.casefold(), [])
        elif path.is_dir() and holds_keypoints(path):
            found.entries.append(Entry("keypoints", camera_of(path, []), path))
        elif path.is_dir() and path.name.casefold() == PEOPLE_FOLDER and reference_files(path):
            found.references.append(found.relative(path))
        elif path.is_dir():
            _look_in(path, found)
        elif path in known or (reference and (path == reference or path.stem.casefold() in _COMPANIONS)):
            continue
        elif not (files := tried < _MOST_CALIBRATIONS and calibration_files(path)):
            found.unused[found.relative(path)] = ""
        elif fault := _why_no_calibration(path):
            found.unused[found.relative(path)], tried = fault, tried + 1
        else:
            known, tried = known + files, tried + 1
            if not any(found.root / other in files for other in found.calibrations):
                found.calibrations.append(found.relative(path))


def _take_humaneva(layout: Layout, found: Found) -> None:
    reference = find_reference(layout.path)
    found.entries = [
        entry for entry in found.entries if not entry.path.name.startswith("Background_")
    ] + layout.entries_for([])
    found.calibrations += [found.relative(layout.calibration)] if layout.calibration else []
    found.references += [found.relative(reference)] if reference else []
    found.fps, found.offsets_s = layout.fps, layout.offsets_s


def _why_no_calibration(path: Path) -> str:
    """Only a file that may be something else is tried. Any other counts, and its fault is told when it is chosen."""
    try:
        if path.suffix.lower() in (".txt", ".json", ".xml", ".yml", ".yaml"):
            read_calibration(path)
    except InputError as error:
        return str(explain(error))
    return ""


def _holds_frames(folder: Path) -> bool:
    files = visible_entries(folder)
    return sum(file.suffix.lower() in IMAGE_SUFFIXES for file in files) > max(0.9 * len(files), 1)


def by_name(found: Found, rig: list[Camera]) -> list[Entry]:
    """A new file takes the place of the present one that has its name, or else of that of its camera."""
    names = [camera.name for camera in rig] or [entry.camera for entry in found.present]
    new = []
    for entry in (entry for entry in found.entries if found.relative(entry.path).startswith(found.new)):
        namesakes = [e.camera for e in found.present if (e.kind, e.path.name) == (entry.kind, entry.path.name)]
        own = entry.camera if found.fps else camera_of(entry.path, names)
        new.append(replace(entry, camera=namesakes[0] if len(namesakes) == 1 else own))
    taken = {(entry.kind, entry.camera.casefold()) for entry in new}
    return [entry for entry in found.present if (entry.kind, entry.camera.casefold()) not in taken] + new


@dataclass(frozen=True)
class Proposal:
    """`camera` is empty to leave the file out. A `guessed` one was not the file's name, and needs a look."""

    path: str
    kind: str
    camera: str
    guessed: bool
    summary: str
    problem: str

    @property
    def parts(self) -> list[str]:
        return self.path.split("/")


def propose(found: Found, rig: list[Camera]) -> list[Proposal]:
    names, entries = [camera.name for camera in rig], by_name(found, rig)
    guesses: dict[Path, str] = {}
    for kind in KINDS if rig else ():
        of_kind = [entry for entry in entries if entry.kind == kind]
        free = [name for name in names if name not in [entry.camera for entry in of_kind]]
        guesses |= _guess([entry for entry in of_kind if entry.camera not in names], free)
    proposals = []
    used = {entry.path for entry in entries}
    left_out = [replace(entry, camera="") for entry in found.entries if entry.path not in used]
    for entry in sorted(entries, key=lambda entry: KINDS.index(entry.kind)) + left_out:
        summary, problem = _try_to_open(entry)
        camera = "" if problem else guesses.get(entry.path, entry.camera)
        guessed = bool(camera) and entry.path in guesses
        proposals.append(Proposal(found.relative(entry.path), entry.kind, camera, guessed, summary, problem))
    return proposals


def _guess(entries: list[Entry], cameras: list[str]) -> dict[Path, str]:
    """By the last number in the names, or else in order."""
    numbered = {ours: theirs for theirs, ours in paired_by_number(entries, cameras).items()}
    in_order = cameras if len(cameras) == len(entries) else [""] * len(entries)
    chosen = [numbered[entry.camera] for entry in entries] if numbered else in_order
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
