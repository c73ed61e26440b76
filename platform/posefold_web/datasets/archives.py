"""Unpacking a sequence's zips, as a job."""

import lzma
import shutil
import zipfile
import zlib
from pathlib import Path

from posefold.data.notices import Notice, NoticeCode
from posefold.errors import InputError
from posefold.formats.folders import is_clutter
from posefold_web.datasets import receiving
from posefold_web.datasets.models import Sequence
from posefold_web.jobs.claim import Claim

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)
_MOST_WARNINGS = 20


def waiting_zips(sequence: Sequence) -> list[Path]:
    """Only uploaded ones: a zip within a zip stays as it is."""
    return [zip.destination for zip in sequence.uploads.filter(path__iendswith=".zip") if zip.destination.is_file()]


def unpacked_folder(zip_file: Path) -> Path:
    return zip_file.with_name(f"{zip_file.stem}-unpacked")


def unpack(claim: Claim) -> None:
    """Each zip becomes a folder beside it. A damaged entry is left out, and named."""
    sequence = Sequence.objects.get(pk=claim.job.subject)
    zips, warnings = waiting_zips(sequence), []
    for index, path in enumerate(zips):
        try:
            with zipfile.ZipFile(path) as archive:
                warnings += _extract(archive, path, claim.scratch / str(index), claim)
        except _DAMAGE as error:
            raise InputError(f"{path}: cannot be unpacked ({error}). Zip it again, or upload the folder.") from error
    with claim.finishing():
        for index, path in enumerate(zips):
            target = unpacked_folder(path)
            shutil.rmtree(target, ignore_errors=True)  # of an earlier zip of this name
            (claim.scratch / str(index)).rename(target)
            path.unlink()
        sequence.notices = Sequence.locked(sequence.pk).notices if sequence.saved else []
        sequence.add_notices(*(Notice(NoticeCode.UNUSED_INPUT, text) for text in warnings[:_MOST_WARNINGS]))
        sequence.save(update_fields=["notices"])


def _extract(archive: zipfile.ZipFile, path: Path, folder: Path, claim: Claim) -> list[str]:
    """Entries are written as plain files, whatever they claim to be, so a link cannot lead elsewhere."""
    members = [member for member in archive.infolist() if not member.is_dir()]
    done, total = 0, sum(member.file_size for member in members)
    if len(members) > receiving.MOST_FILES or total > min(
        receiving.LARGEST_FILE_BYTES, shutil.disk_usage(path).free // 2
    ):
        raise InputError(f"{path}: unpacks to more than the server can take. Upload the folder instead.")
    folder.mkdir()
    warnings = []
    for member in members:
        if any(is_clutter(part) for part in member.filename.split("/") if part not in (".", "..")):
            continue
        target = None
        try:
            name = receiving.safe_path(member.filename)
            receiving.make_room_for(folder / name, name)
            target = folder / name
            with archive.open(member) as content, target.open("wb") as file:
                while block := content.read(2**20):
                    done += file.write(block)
                    claim.report(done, total)
            if target.suffix.lower() == ".zip":
                warnings.append(f"{name} is a zip within {path.name}, and is not unpacked. Upload it by itself.")
        except (InputError, *_DAMAGE) as error:
            if target:
                target.unlink(missing_ok=True)
            warnings.append(f"{member.filename[:200]!r} in {path.name} cannot be unpacked, and is left out. {error}")
    return warnings
