"""A sequence folder: each camera's footage, paired by name with the calibration if there is one."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from posefold.errors import InputError
from posefold.formats.calibration import read_calibration
from posefold.formats.depth import Depth
from posefold.formats.footage import Footage, open_footage
from posefold.formats.layout import KINDS, Entry, find_calibration, find_entries
from posefold.formats.openpose import KeypointFiles
from posefold.geometry.camera import Camera

MOST_CAMERAS = 32
# Encoders trim or pad a picture to whole blocks at its right and bottom, which leaves the calibration as it is.
_BLOCK_PX = 16


@dataclass(frozen=True)
class View:
    """One camera, sized to its footage. It has some of a video, masks and depth."""

    camera: Camera
    video: Footage | None
    masks: Footage | None
    background: Footage | None
    keypoints: KeypointFiles | None = None
    depth: Depth | None = None

    @property
    def footage(self) -> Footage:
        """What a person would watch: the video, or else the depth or the masks."""
        footage = self.video or self.depth or self.masks
        assert footage is not None
        return footage

    @property
    def streams(self) -> list[Footage]:
        return [footage for footage in (self.video, self.masks, self.depth) if footage]


@dataclass(frozen=True)
class Sequence:
    """Unless it is `calibrated`, its cameras are stand-ins that tell only their pictures' names and sizes."""

    path: Path
    views: list[View]
    fps: float
    warnings: list[str]
    calibrated: bool = True
    unused_cameras: list[Camera] = field(default_factory=list)

    @property
    def cameras(self) -> list[Camera]:
        return [view.camera for view in self.views]

    @property
    def is_depth(self) -> bool:
        """Whether it is of one depth camera."""
        return self.views[0].depth is not None

    @property
    def frame_count(self) -> int:
        """Of the shortest footage, as its header promises."""
        return min(footage.frame_count for view in self.views for footage in view.streams)


def open_sequence(path: Path, *, cameras: Collection[str] = (), fps: float | None = None) -> Sequence:
    """Check a folder and pair its entries; only each file's first picture is decoded. A lone video will do, too.

    `cameras` picks some by name. `fps` replaces the videos' own rate, and is needed where there are only images.
    """
    if not path.exists():
        raise InputError(f"{path}: does not exist. Give a video, or the folder that holds the calibration and videos/.")
    calibration = find_calibration(path)
    rig = read_calibration(calibration) if calibration else []
    return assemble(path, rig, find_entries(path, [camera.name for camera in rig]), cameras=cameras, fps=fps)


def assemble(
    path: Path, rig: list[Camera], entries: list[Entry], *, cameras: Collection[str] = (), fps: float | None = None
) -> Sequence:
    """Of entries that are paired already, wherever they lie. `rig` is empty without a calibration."""
    calibrated = {camera.name.casefold(): camera for camera in rig}
    videos, masks, backgrounds, keypoints, depths = (_by_camera(entries, kind) for kind in KINDS)
    filmed = videos | masks | depths
    known = ", ".join(camera.name for camera in calibrated.values())
    if not filmed:
        each = f"each camera ({known})" if known else "each camera"
        raise InputError(f"{path}: has no footage. Put a file for {each} in videos/, masks/ or depth/.")
    for name in cameras:
        if name.casefold() not in filmed:
            raise InputError(f"{path}: has no footage for a camera named {name}. Choose from {', '.join(filmed)}.")
    chosen = {name.casefold() for name in cameras} or set(filmed)
    if rig and (unknown := sorted(chosen - calibrated.keys())):
        raise InputError(
            f"{filmed[unknown[0]]}: the calibration has no camera of this name. Rename it to one of {known}."
        )
    if len(chosen) > MOST_CAMERAS:
        raise InputError(f"{path}: has {len(chosen)} cameras, over the limit of {MOST_CAMERAS}. Choose fewer.")

    warnings: list[str] = []
    depths = _lone_depth(
        path, {name: depths[name] for name in chosen & depths.keys()}, chosen, videos | masks, warnings
    )
    if depths and not rig:
        raise InputError(
            f"{path}: has depth but no intrinsics, without which a pixel is no point in space. Add a calibration.toml "
            "with the depth camera's name, size and matrix."
        )
    views, spelled = [], {entry.camera.casefold(): entry.camera for entry in entries}
    for name in calibrated or filmed:
        if name in chosen:
            video, mask, background = (
                open_footage(k[name]) if name in k else None for k in (videos, masks, backgrounds)
            )
            ready = KeypointFiles.open(keypoints[name]) if name in keypoints else None
            depth = Depth.open(depths[name]) if name in depths else None
            camera = calibrated.get(name) or _stand_in_camera(spelled[name], video or mask)
            views.append(_sized_view(View(camera, video, mask, background, ready, depth), warnings))
        elif not cameras:
            warnings.append(f"Camera {calibrated[name].name} is calibrated but has no footage, and is left out.")
    unused = [camera for name, camera in calibrated.items() if name not in chosen]
    sequence = Sequence(path, views, _frame_rate(path, views, fps), warnings, bool(rig), unused)
    longest = max((footage for view in views for footage in view.streams), key=lambda footage: footage.frame_count)
    if longest.frame_count > sequence.frame_count + 1:
        warnings.append(
            f"The footage differs in length: {longest.path.name} has {longest.frame_count} frames, and the first "
            f"{sequence.frame_count} are used. All cameras must start at the same moment."
        )
    return sequence


def _by_camera(entries: list[Entry], kind: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for entry in entries:
        name = entry.camera.casefold()
        if entry.kind == kind and found.setdefault(name, entry.path) != entry.path:
            raise InputError(f"{entry.path}: {found[name].name} is footage of the same camera. Keep one of the two.")
    return found


def _lone_depth(
    path: Path, depths: dict[str, Path], chosen: set[str], pictured: Collection[str], warnings: list[str]
) -> dict[str, Path]:
    """Several cameras are tracked by their pictures."""
    if not depths or len(chosen) == 1:
        return depths
    if not chosen.issubset(pictured):
        raise InputError(f"{path}: depth is tracked from one camera alone. Choose one of {', '.join(sorted(depths))}.")
    warnings.append("With several cameras the videos are tracked, and the depth is not used. Choose one to use it.")
    return {}


def _stand_in_camera(name: str, footage: Footage | None) -> Camera:
    """A level pinhole with an ordinary lens."""
    assert footage is not None
    return Camera.looking_at(name, np.zeros(3), np.eye(3)[1], size=footage.size, focal_px=1.2 * max(footage.size))


def _sized_view(view: View, warnings: list[str]) -> View:
    camera, footage = view.camera, view.footage
    size = footage.size
    for other in (view.masks, view.background, view.depth):
        if other and not _same_shape(other.size, size):
            raise InputError(
                f"{other.path}: is {_show(other.size)} but {footage.path.name} is {_show(size)}. "
                + (
                    "Register the colour to the depth."
                    if other is view.depth
                    else "Record both with the same settings."
                )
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
