"""HumanEva as it is shipped. A take is S1/Walking_1, or any of its videos.

Its frames and its joints are those of its own toolkit, by Leonid Sigal (sync_stream.m and cur_frame.m).
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import HEAD, JOINTS, PELVIS, SIDES, THORAX
from posefold.data.motion import Motion, with_midpoints
from posefold.errors import InputError
from posefold.formats.folders import visible_entries
from posefold.formats.motion.c3d_file import read_points
from posefold.formats.motion.markers import plain
from posefold.formats.text import numbers_in, parsing, read_text
from posefold.geometry.rotations import normalised, rotation_about

FPS = 60.0
_RECORDING = re.compile(r"(.+)_\(((?:C|BW)[0-9])\)(\.avi|\.ofs)?", re.IGNORECASE)
_HEAD_MM, _CENTRE_TO_CROWN_MM = 316.103, 115.0
# A frame is invalid if any of these is zeroed.
_NEEDED = re.compile(
    r"[lr](asi|psi|elb|thi|wr[ab]|upa|kne|sho|tib|[fb]hd|ank|hee|toe|fin|fr[ma])|strn|t10|rbak|clav|c7"
)
_SIDEWAYS = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True)
class Take:
    subject: Path
    name: str

    @classmethod
    def at(cls, path: Path) -> Take | None:
        """None if the path is not within HumanEva's layout."""
        path = path.absolute()
        if _entry(path, "Image_Data"):
            names = sorted({name for name, _ in _recordings(_entry(path, "Image_Data"))})
            if len(names) != 1:
                raise InputError(f"{path}: holds the takes {', '.join(names)}. Give one, as in {path.name}/Walking_1.")
            return cls(path, names[0])
        if path.parent.name.casefold() == "image_data" and (found := _RECORDING.fullmatch(path.name)):
            return cls(path.parent.parent, found[1])
        if path.parent.name.casefold() == "mocap_data" and cls(path.parent.parent, path.stem).sync_files:
            return cls(path.parent.parent, path.stem)
        return cls(path.parent, path.name) if not path.exists() and _entry(path.parent, "Image_Data") else None

    @property
    def videos(self) -> dict[str, Path]:
        return self._own("Image_Data")

    @property
    def sync_files(self) -> dict[str, Path]:
        return self._own("Sync_Data")

    @property
    def backgrounds(self) -> dict[str, Path]:
        """The first of each camera's. They are shared between subjects, or in HumanEva-II a subject's own."""
        folder = _entry(self.subject, "Background") or _entry(self.subject.parent, "Background")
        return {camera: path for (_, camera), path in reversed(_recordings(folder).items()) if camera in self.videos}

    @property
    def calibration(self) -> Path | None:
        return _entry(self.subject, "Calibration_Data")

    def mocap_file(self, name: str) -> Path | None:
        return _entry(_entry(self.subject, "Mocap_Data"), name)

    def files(self) -> list[Path]:
        """All that it needs."""
        mocap = [self.mocap_file(f"{self.name}.c3d"), self.mocap_file(f"{self.subject.name}.mp")]
        own = [*self.videos.values(), *self.sync_files.values(), *self.backgrounds.values(), self.calibration, *mocap]
        return [file for entry in own if entry for file in (visible_entries(entry) if entry.is_dir() else [entry])]

    def timing(self) -> tuple[dict[str, int], float, float]:
        """Each video's frame at the take's first; the mocap's frame then, from 0; and mocap frames in a video frame."""
        lines = {}
        for camera, path in self.sync_files.items():
            with parsing(path, "HumanEva offset"):
                video_frame, mocap_frame, step = lines[camera] = numbers_in(read_text(path, limit_mb=1))
                if not (0.1 < step < 100 and abs(video_frame) + abs(mocap_frame) < 1e7):
                    raise ValueError("its numbers are out of range")
        if not lines:
            raise InputError(
                f"{self.subject}: has no Sync_Data for {self.name}, which its videos need. Add that folder."
            )
        at_first_frame = {camera: mocap - (video - 1) * step for camera, (video, mocap, step) in lines.items()}
        start, step = max(1, *at_first_frame.values()), float(np.mean([line[2] for line in lines.values()]))
        return {camera: round((start - own) / step) for camera, own in at_first_frame.items()}, start - 1, step

    def _own(self, folder: str) -> dict[str, Path]:
        recordings = _recordings(_entry(self.subject, folder)).items()
        return {camera: path for (name, camera), path in recordings if name.casefold() == self.name.casefold()}


def read_truth(take: Take, path: Path) -> Motion:
    """At the take's video frames, with HumanEva's own joints."""
    named, _, _ = read_points(path)
    points = {plain(name): point for name, point in named.items()}
    joints = np.full((len(next(iter(points.values()))), len(JOINTS), 3), np.nan)

    def axes(segment: str, tilt: float = 0.0) -> Array:
        """Forward, left and along the segment as columns, tilted forward."""
        columns = [normalised(points[segment + end] - points[segment + "o"]) for end in "alp"]
        return np.stack(columns, axis=2) @ rotation_about(_SIDEWAYS, tilt)

    def length(start: str, end: str) -> float:
        return float(np.nanmedian(np.linalg.norm(points[start] - points[end], axis=1)))

    with parsing(path, "HumanEva motion"):
        trunk, half_width = length("pelo", "trxo"), length("lsho", "rsho") / 2 - 7
        joints[:, PELVIS] = points["pelo"] - 50 * axes("pel")[..., 0]
        joints[:, THORAX] = joints[:, PELVIS] + trunk * axes("pel", -np.arctan2(half_width / 2, trunk))[..., 2]
        joints[:, HEAD] = points["trxo"] + _HEAD_MM * axes("hed")[..., 2]
        for side in SIDES:
            s, first = side[0], JOINTS.index(f"{side}_shoulder")
            upper, lower = length(f"{s}clo", f"{s}huo"), length(f"{s}huo", f"{s}rao")
            tilt = np.arctan2(_shoulder_offset_mm(take, s) / 2, upper)
            elbow = points[f"{s}clo"] - upper * axes(f"{s}hu", tilt)[..., 2]
            arm = [points[f"{s}clo"], elbow, elbow - lower * axes(f"{s}ra", -tilt)[..., 2]]
            joints[:, first : first + 3] = np.stack(arm, axis=1)
            first = JOINTS.index(f"{side}_hip")
            joints[:, first : first + 3] = np.stack([points[s + name] for name in ("fep", "feo", "tio")], axis=1)
    needed = [point for name, point in points.items() if _NEEDED.fullmatch(name)]
    joints[np.isnan(joints.sum(axis=(1, 2)) + np.sum(needed, axis=(0, 2)))] = np.nan
    _, start, step = take.timing()
    at_frames = Motion(joints, 1).at(np.arange(start, len(joints) - 1 + 1e-6, step))
    if not len(at_frames):
        raise InputError(f"{path}: ends before its videos start. Check its Sync_Data.")
    return Motion(at_frames, FPS, is_humaneva=True)


def with_our_joints(truth: Motion) -> Motion:
    joints = with_midpoints(truth.joints.copy())
    joints[:, HEAD] -= _CENTRE_TO_CROWN_MM * normalised(joints[:, HEAD] - joints[:, THORAX])
    return replace(truth, joints=joints, is_humaneva=False)


def with_crown(poses: Array) -> Array:
    """Our poses, with the top of the head for its centre, as HumanEva scores them."""
    moved = poses.copy()
    moved[:, HEAD] += _CENTRE_TO_CROWN_MM * normalised(poses[:, HEAD] - poses[:, THORAX])
    return moved


def _shoulder_offset_mm(take: Take, side: str) -> float:
    path = take.mocap_file(f"{take.subject.name}.mp")
    found = path and re.search(rf"{side}ShoulderOffset\W+([0-9.]+)", read_text(path, limit_mb=1), re.IGNORECASE)
    if not found:
        raise InputError(f"{take.subject}: has no Mocap_Data/{take.subject.name}.mp with the shoulder offsets. Add it.")
    return float(found[1])


def _entry(folder: Path | None, name: str) -> Path | None:
    entries = visible_entries(folder) if folder and folder.is_dir() else []
    return next((entry for entry in entries if entry.name.casefold() == name.casefold()), None)


def _recordings(folder: Path | None) -> dict[tuple[str, str], Path]:
    """By take and camera."""
    matches = ((_RECORDING.fullmatch(entry.name), entry) for entry in (visible_entries(folder) if folder else []))
    return {(found[1], found[2].upper()): entry for found, entry in matches if found}
