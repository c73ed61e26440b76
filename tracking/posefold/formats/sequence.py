"""A sequence folder: a calibration, and each camera's footage paired with it by name."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posefold.errors import InputError
from posefold.formats.calibration import read_calibration
from posefold.formats.folders import visible_entries
from posefold.formats.footage import Footage, open_footage
from posefold.formats.motion_files import MOTION_SUFFIXES
from posefold.formats.openpose import KeypointFiles
from posefold.geometry.camera import Camera

MOST_CAMERAS = 32
_FOOTAGE_FOLDERS = ("videos", "masks", "background", "keypoints")
_NOTE_SUFFIXES = {".txt", ".md", ".json", ".csv", ".xml", ".log", ".thm", ".srt"}
# Encoders trim or pad a picture to whole blocks at its right and bottom, which leaves the calibration as it is.
_BLOCK_PX = 16


@dataclass(frozen=True)
class View:
    """One camera, sized to its footage. It has a video, masks or both."""

    camera: Camera
    video: Footage | None
    masks: Footage | None
    background: Footage | None
    keypoints: KeypointFiles | None = None

    @property
    def footage(self) -> Footage:
        """What a person would watch: the video, or else the masks."""
        footage = self.video or self.masks
        assert footage is not None
        return footage

    @property
    def streams(self) -> list[Footage]:
        return [footage for footage in (self.video, self.masks) if footage]


@dataclass(frozen=True)
class Sequence:
    path: Path
    views: list[View]
    fps: float
    warnings: list[str]

    @property
    def cameras(self) -> list[Camera]:
        return [view.camera for view in self.views]

    @property
    def frame_count(self) -> int:
        """Of the shortest footage, as its header promises."""
        return min(footage.frame_count for view in self.views for footage in view.streams)


def open_sequence(path: Path, *, cameras: Collection[str] = (), fps: float | None = None) -> Sequence:
    """Check a folder and pair its entries; only each file's first picture is decoded.

    `cameras` picks some by name. `fps` replaces the videos' own rate, and is needed where there are only images.
    """
    if not path.is_dir():
        raise InputError(f"{path}: is not a folder. Give the folder that holds the calibration and videos/.")
    calibration = find_calibration(path)
    calibrated = {camera.name.casefold(): camera for camera in read_calibration(calibration)}
    videos, masks, backgrounds, keypoints = (_by_camera(path, kind, calibrated) for kind in _FOOTAGE_FOLDERS)
    filmed = videos | masks
    known = ", ".join(camera.name for camera in calibrated.values())
    if not filmed:
        raise InputError(f"{path}: has no footage. Put a file for each camera ({known}) in videos/ or masks/.")
    for name in cameras:
        if name.casefold() not in filmed:
            raise InputError(f"{path}: has no footage for a camera named {name}. Choose from {', '.join(filmed)}.")
    chosen = {name.casefold() for name in cameras} or set(filmed)
    for name in sorted(chosen - calibrated.keys()):
        raise InputError(f"{filmed[name]}: {calibration.name} has no camera of this name. Rename it to one of {known}.")
    if not 2 <= len(chosen) <= MOST_CAMERAS:
        raise InputError(f"{path}: tracking needs 2 to {MOST_CAMERAS} cameras, not {len(chosen)}. Change the set.")

    warnings: list[str] = []
    views = []
    for name, camera in calibrated.items():
        if name in chosen:
            video, mask, background = (
                open_footage(k[name]) if name in k else None for k in (videos, masks, backgrounds)
            )
            ready = KeypointFiles.open(keypoints[name]) if name in keypoints else None
            views.append(_sized_view(View(camera, video, mask, background, ready), warnings))
        elif not cameras:
            warnings.append(f"Camera {camera.name} is calibrated but has no footage, and is left out.")
    sequence = Sequence(path, views, _frame_rate(path, views, fps), warnings)
    longest = max((footage for view in views for footage in view.streams), key=lambda footage: footage.frame_count)
    if longest.frame_count > sequence.frame_count + 1:
        warnings.append(
            f"The footage differs in length: {longest.path.name} has {longest.frame_count} frames, and the first "
            f"{sequence.frame_count} are used. All cameras must start at the same moment."
        )
    return sequence


def find_calibration(folder: Path) -> Path:
    found = _entries_named(folder, "calibration")
    if len(found) != 1:
        problem = f"several calibrations ({', '.join(entry.name for entry in found)})" if found else "no calibration"
        raise InputError(f"{folder}: has {problem}. It needs one calibration.toml, or a calibration/ folder.")
    return found[0]


def find_reference(folder: Path) -> Path | None:
    """The motion that results are scored against. No tracker calls this."""
    entries = _entries_named(folder, "truth", "reference")
    return next((entry for entry in entries if entry.suffix.lower() in MOTION_SUFFIXES), None)


def _entries_named(folder: Path, *stems: str) -> list[Path]:
    return [entry for stem in stems for entry in visible_entries(folder) if entry.stem.casefold() == stem]


def _by_camera(sequence: Path, kind: str, calibrated: Collection[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in filter(Path.is_dir, _entries_named(sequence, kind)):
        for entry in visible_entries(folder):
            if entry.suffix.lower() in _NOTE_SUFFIXES:
                continue
            name = (entry.name if entry.is_dir() or entry.name.casefold() in calibrated else entry.stem).casefold()
            name = name if name in calibrated else name.removesuffix("_json")  # as Pose2Sim names OpenPose's folders
            if name in found:
                raise InputError(f"{entry}: {found[name].name} is footage of the same camera. Keep one of the two.")
            found[name] = entry
    return found


def _sized_view(view: View, warnings: list[str]) -> View:
    camera, footage = view.camera, view.footage
    size = footage.size
    for other in (view.masks, view.background):
        if other and not _same_shape(other.size, size):
            raise InputError(
                f"{other.path}: is {_show(other.size)} but {footage.path.name} is {_show(size)}. "
                "Record both with the same camera settings."
            )
    if camera.size is None:
        if np.abs(camera.matrix[:2, 2] / size - 0.5).max() > 0.2:
            warnings.append(f"Camera {camera.name} may be calibrated for another size than {_show(size)}.")
    elif camera.size != size:
        mismatch = f"is {_show(size)} but camera {camera.name} was calibrated at {_show(camera.size)}"
        if np.abs(np.subtract(camera.size, size)).max() < _BLOCK_PX:
            warnings.append(f"{footage.path.name} {mismatch}; it is taken as trimmed at the right and bottom.")
        elif _same_shape(camera.size, size):
            warnings.append(f"{footage.path.name} {mismatch}; the calibration is scaled to match.")
            camera = camera.resized(size)
        else:
            raise InputError(f"{footage.path}: {mismatch}. Use a calibration made at the footage's size.")
    return replace(view, camera=replace(camera, size=size))


def _same_shape(a: tuple[int, int], b: tuple[int, int]) -> bool:
    return abs(a[0] * b[1] / (a[1] * b[0]) - 1) < 0.01


def _show(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"


def _frame_rate(path: Path, views: list[View], stated: float | None) -> float:
    rates = {view.footage.path.name: rate for view in views if (rate := view.footage.fps)}
    if rates and max(rates.values()) > 1.01 * min(rates.values()):
        listed = ", ".join(f"{name} has {rate:.4g}" for name, rate in rates.items())
        raise InputError(f"{path}: the videos differ in frames a second ({listed}). Convert them to one rate.")
    rate = stated or next(iter(rates.values()), None) or next((v.masks.fps for v in views if v.masks), None)
    if not rate:
        raise InputError(f"{path}: images do not say how fast they were taken. State the frame rate.")
    return rate
