"""Putting the bytes that arrive into a sequence's folder, and nowhere else."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO

from posefold.errors import InputError
from posefold_web.data_folder import check_space
from posefold_web.datasets.models import Sequence, Upload

LARGEST_FILE_BYTES = 64 * 2**30
MOST_FILES = 500_000
_DEEPEST_PATH = 8
_UNSTORABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def safe_path(path: str) -> str:
    """A path below a folder, with forward slashes."""
    parts = [part for part in path.replace("\\", "/").split("/") if part != "."]
    if not 0 < len(parts) <= _DEEPEST_PATH or any(
        part in ("", "..") or _UNSTORABLE.search(part) or len(part.encode()) > 200 or _has_drive(part) for part in parts
    ):
        raise InputError(f"{path[:200]!r} is not a path that can be stored. Rename the file or its folder.")
    return "/".join(parts)


def _has_drive(part: str) -> bool:
    return os.name == "nt" and bool(PureWindowsPath(part).drive)


def make_room_for(target: Path, shown: str) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir():
            raise FileExistsError
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{shown!r} is both a file and a folder. Rename one of them.") from error


def require_draft(sequence: Sequence) -> None:
    if not sequence.is_draft:
        raise InputError("This sequence is saved, and its files are fixed. Upload them as a new one.")
    if sequence.job and sequence.job.unfinished:
        raise InputError("This sequence's zip is being unpacked. Try again when that is done.")


def begin(sequence: Sequence, path: str, length: int, metadata: str) -> Upload:
    """It replaces any earlier upload to that path."""
    require_draft(sequence)
    check_space(length)
    upload = Upload(sequence=sequence, path=safe_path(path), length=length, metadata=metadata)
    if sequence.uploads.count() >= MOST_FILES:
        raise InputError(f"A sequence can have {MOST_FILES:,} files. Upload videos instead of images.")
    make_room_for(upload.destination, upload.path)
    for earlier in sequence.uploads.filter(path=upload.path):
        discard(earlier)
    upload.part_file.parent.mkdir(exist_ok=True)
    upload.part_file.touch()
    upload.save()
    settle(upload)
    return upload


def append(upload: Upload, offset: int, content: IO[bytes]) -> None:
    """Writing at the offset, not at the end, makes a repeated request harmless."""
    check_space()
    with suppress(FileNotFoundError), upload.part_file.open("r+b") as file:
        file.seek(offset)
        shutil.copyfileobj(content, file, 2**20)
        file.flush()
        os.fsync(file.fileno())
    settle(upload)


def settle(upload: Upload) -> None:
    """Move the file to its place, if it is whole and not there yet."""
    with suppress(FileNotFoundError):
        if upload.part_file.stat().st_size == upload.length:
            make_room_for(upload.destination, upload.path)
            upload.part_file.replace(upload.destination)


def unfinished(sequence: Sequence, most: int) -> list[Upload]:
    return list(sequence.uploads.filter(pk__in=[part.name for part in (sequence.folder / "parts").glob("*")][:most]))


def require_whole(sequence: Sequence) -> None:
    for upload in unfinished(sequence, 500):
        settle(upload)
        if upload.offset < upload.length:
            raise InputError(f"{upload.path}: has not arrived whole. Go on with its upload, or remove it.")


def discard(upload: Upload) -> None:
    files = upload.part_file, upload.destination
    upload.delete()
    for file in filter(Path.is_file, files):
        file.unlink(missing_ok=True)
