"""Which of a sequence's files are what."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from posefold.errors import InputError
from posefold.formats import humaneva
from posefold.formats.folders import visible_entries
from posefold.formats.humaneva import Take
from posefold.formats.motion.files import MOTION_SUFFIXES
from posefold.formats.video.images import IMAGE_SUFFIXES
from posefold.geometry.camera import Camera

KINDS = ("videos", "masks", "background", "keypoints", "depth")
_NOTE_SUFFIXES = {".txt", ".md", ".json", ".csv", ".xml", ".log", ".thm", ".srt"}


@dataclass(frozen=True)
class Entry:
    """A file or a folder that holds one of the KINDS, for the camera of this name, in any letter case."""

    kind: str
    camera: str
    path: Path


@dataclass(frozen=True)
class Layout:
    """Where a sequence's files are: in a sequence folder, as a lone video, or as a take of HumanEva."""

    path: Path
    calibration: Path | None
    take: Take | None = None

    @classmethod
    def of(cls, path: Path) -> Self:
        if take := Take.at(path):
            return cls(path, take.calibration, take)
        if not path.exists():
            raise InputError(f"{path}: does not exist. Give a video, or the folder with the calibration and videos/.")
        found = entries_named(path, "calibration")
        if len(found) > 1:
            names = ", ".join(entry.name for entry in found)
            raise InputError(f"{path}: has several calibrations ({names}). Keep one file, or a calibration/ folder.")
        return cls(path, found[0] if found else None)

    @property
    def fps(self) -> float | None:
        return humaneva.FPS if self.take else None

    @property
    def offsets_s(self) -> dict[str, float]:
        skipped = self.take.timing()[0] if self.take else {}
        return {
            name: -frames / humaneva.FPS for name, frames in skipped.items() if self.take and name in self.take.videos
        }

    def entries_for(self, rig: list[Camera]) -> list[Entry]:
        if self.take:  # as in its toolkit, a video without its offset is left out
            kinds = {"videos": self.take.videos, "background": self.take.backgrounds}
            synced = self.take.sync_files
            return [Entry(kind, n, path) for kind, files in kinds.items() for n, path in files.items() if n in synced]
        return find_entries(self.path, [camera.name for camera in rig])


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


def paired_by_number(entries: list[Entry], cameras: list[str]) -> dict[str, str]:
    """The footage's name for each camera, if none has a camera's name but each ends in one's number. Else empty."""

    def number(name: str) -> int | None:
        return int(digits[-1][:18]) if (digits := re.findall(r"[0-9]+", name)) else None

    names, numbered = list(dict.fromkeys(entry.camera for entry in entries)), {number(name): name for name in cameras}
    pairs = {numbered.get(number(name), ""): name for name in names}
    is_clear = None not in numbered and len(numbered) == len(cameras) and "" not in pairs and len(pairs) == len(names)
    return pairs if is_clear and not set(names) & set(cameras) else {}


def find_reference(sequence: Path) -> Path | None:
    """The motion that results are scored against. No tracker calls this."""
    if take := Take.at(sequence):
        return take.mocap_file(f"{take.name}.c3d")
    entries = entries_named(sequence, "truth", "reference")
    return next((entry for entry in entries if entry.suffix.lower() in MOTION_SUFFIXES), None)


def entries_named(folder: Path, *stems: str) -> list[Path]:
    entries = visible_entries(folder) if folder.is_dir() else []
    return [entry for stem in stems for entry in entries if entry.stem.casefold().removesuffix(".qca") == stem]
