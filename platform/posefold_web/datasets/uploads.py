"""Receiving a sequence's files, and making a sequence folder of them."""

import shutil
import tempfile
import zipfile
import zlib
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.db import transaction
from django.utils import timezone

from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml
from posefold.formats.folders import is_clutter, visible_entries
from posefold.formats.motion_files import read_motion
from posefold.formats.layout import find_reference
from posefold.formats.sequence import open_sequence
from posefold_web.datasets.models import Calibration, Sequence
from posefold_web.jobs.queue import enqueue

LARGEST_FILE_BYTES = 64 * 2**30
_MOST_ZIP_ENTRIES = 500_000
_DEEPEST_PATH = 8
_KEEP_UNFINISHED = timedelta(days=7)
_FOOTAGE_FOLDERS = {"videos", "masks"}
_VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".wmv", ".mxf"}


def store_file(sequence: Sequence, relative_path: str, content: IO[bytes]) -> None:
    parts = relative_path.replace("\\", "/").split("/")
    if len(parts) > _DEEPEST_PATH or any(
        part in ("", "..") or len(part.encode()) > 200 or not part.isprintable() for part in parts
    ):
        raise InputError(f"{relative_path[:200]!r} is not a path that can be stored. Rename the file or its folder.")
    if any(is_clutter(part) for part in parts if part != "."):
        return
    target = sequence.input_folder.joinpath(*parts)
    if not target.resolve().is_relative_to(sequence.input_folder.resolve()):  # a drive letter, on Windows
        raise InputError(f"{relative_path!r} is outside the sequence. Rename the file or its folder.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            shutil.copyfileobj(content, file)
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise InputError(f"{relative_path!r} is both a file and a folder. Rename one of them.") from error


def finish(sequence: Sequence, fps: float | None = None) -> None:
    """Check the files and prepare the videos. After an error the files stay, so that the upload can be mended."""
    _arrange(sequence)
    opened = open_sequence(sequence.input_folder, fps=fps)
    sequence.fps, sequence.frame_count, sequence.warnings = opened.fps, opened.frame_count, opened.warnings
    if reference := find_reference(sequence.input_folder):
        try:
            read_motion(reference)
            sequence.has_reference = True
        except InputError as error:
            sequence.warnings.append(f"The reference is left out. {str(error).replace(str(reference), reference.name)}")
    with transaction.atomic():
        sequence.camera_names = [camera.name for camera in opened.cameras]
        if opened.calibrated:
            sequence.calibration, _ = Calibration.objects.get_or_create(
                team=sequence.dataset.team,
                toml=calibration_toml(opened.cameras),
                defaults={"name": f"Calibration of {sequence.name}", "camera_names": sequence.camera_names},
            )
        sequence.job = enqueue("proxies", sequence.pk)
        sequence.save()


def discard(sequence: Sequence) -> None:
    folder = sequence.folder
    sequence.delete()
    shutil.rmtree(folder, ignore_errors=True)


def discard_abandoned() -> None:
    for sequence in Sequence.objects.filter(job=None, created__lt=timezone.now() - _KEEP_UNFINISHED):
        discard(sequence)


def _arrange(sequence: Sequence) -> None:
    """A zip, a folder within folders, or loose videos, all become the same layout."""
    folder = sequence.input_folder
    folder.mkdir(parents=True, exist_ok=True)
    entries = visible_entries(folder)
    if len(entries) == 1 and entries[0].suffix.lower() == ".zip" and entries[0].is_file():
        _unzip(sequence, entries[0])
    while len(entries := visible_entries(folder)) == 1 and entries[0].is_dir():
        if entries[0].name.casefold() in _FOOTAGE_FOLDERS:
            break
        with tempfile.TemporaryDirectory(dir=sequence.folder) as scratch:
            outer = folder.rename(Path(scratch, "outer"))
            (outer / entries[0].name).rename(folder)
    if not any(entry.name.casefold() in _FOOTAGE_FOLDERS for entry in entries):
        for video in (entry for entry in entries if entry.suffix.lower() in _VIDEO_SUFFIXES):
            (folder / "videos").mkdir(exist_ok=True)
            video.rename(folder / "videos" / video.name)


def _unzip(sequence: Sequence, uploaded: Path) -> None:
    path = uploaded.replace(sequence.folder / "upload.zip")
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            size = sum(member.file_size for member in members)
            if len(members) > _MOST_ZIP_ENTRIES or size > min(LARGEST_FILE_BYTES, shutil.disk_usage(path).free // 2):
                raise InputError(
                    f"{uploaded.name}: unpacks to more than the server can take. Upload the folder instead."
                )
            for member in members:
                with archive.open(member) as content:
                    store_file(sequence, member.filename, content)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{uploaded.name}: cannot be unpacked ({error}). Zip it again, or upload the folder."
        ) from error
    finally:
        path.unlink()
