"""Putting the bytes that arrive into a sequence's folder, and nowhere else."""

import os
import re
import shutil
from contextlib import suppress
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO

from django.db import transaction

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


def require_open(sequence: Sequence) -> None:
    """That it can take files. A saved one's are used once they `replace` its own."""
    if not (sequence.is_draft or sequence.saved):
        raise InputError("This sequence's footage is still being made. Try again when that is done.")
    if sequence.job and sequence.job.kind == "unpack" and sequence.job.unfinished:
        raise InputError("This sequence's zip is being unpacked. Try again when that is done.")


def begin(sequence: Sequence, path: str, length: int, metadata: str) -> Upload:
    """It replaces any earlier upload to that path."""
    require_open(sequence)
    check_space(length)
    for earlier in sequence.uploads.filter(path=safe_path(path)):
        discard(earlier)
    return _create(sequence, {safe_path(path): length}, metadata)[0]


def announce(sequence: Sequence, lengths: dict[str, int]) -> None:
    """Begin each of these paths that is new, so that the sequence cannot be saved without them unnoticed."""
    require_open(sequence)
    lengths = {safe_path(path): length for path, length in lengths.items()}
    with transaction.atomic():
        Sequence.locked(sequence.pk)
        begun = set(sequence.uploads.filter(path__in=lengths).values_list("path", flat=True))
        new = {path: length for path, length in lengths.items() if path not in begun}
        check_space(sum(new.values()))
        _create(sequence, new, "")


def _create(sequence: Sequence, lengths: dict[str, int], metadata: str) -> list[Upload]:
    if sequence.uploads.count() + len(lengths) > MOST_FILES:
        raise InputError(f"A sequence can have {MOST_FILES:,} files. Upload videos instead of images.")
    within = f"replacement-{sequence.rig_version + 1}" if sequence.saved else ""
    uploads = [
        Upload(sequence=sequence, within=within, path=path, length=length, metadata=metadata)
        for path, length in lengths.items()
    ]
    for upload in uploads:
        make_room_for(upload.destination, upload.path)
        if within and upload.destination.exists():
            raise InputError(f"{within}/{upload.path} is one of this sequence's own files. Rename the new one.")
    for upload in uploads:
        upload.part_file.parent.mkdir(exist_ok=True)
        upload.part_file.touch()
    for upload in Upload.objects.bulk_create(uploads):
        settle(upload)
    return uploads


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
    parts = [part.name for part in islice((sequence.folder / "parts").glob("*"), most)]
    return list(sequence.uploads.filter(pk__in=parts).order_by("path"))


def discard_unfinished(sequence: Sequence) -> None:
    require_open(sequence)
    for upload in sequence.uploads.iterator():
        if upload.part_file.exists():
            discard(upload)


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
