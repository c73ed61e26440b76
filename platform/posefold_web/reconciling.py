"""Making a restored folder agree with its database, which the backup copied a while before the files."""

from posefold_web.datasets.archives import unpacked_folder
from posefold_web.datasets.models import Sequence, Upload
from posefold_web.jobs.models import Status
from posefold_web.jobs.queue import enqueue
from posefold_web.runs.models import Run

# These replace files that the database names already. Any other job only adds files, or is run again.
REPLACING_JOBS = ("unpack", "proxies", "score")


def reconcile(jobs_meanwhile: list[tuple[str, str]]) -> None:
    """It takes the kind and the subject of each of those jobs that ran during the backup."""
    subjects = {kind: [subject for its, subject in jobs_meanwhile if its == kind] for kind in REPLACING_JOBS}
    for upload in Upload.objects.select_related("sequence").iterator():
        if not _is_there(upload, was_being_unpacked=str(upload.sequence_id) in subjects["unpack"]):
            upload.part_file.parent.mkdir(parents=True, exist_ok=True)
            upload.part_file.touch()  # its offset is then 0, and the client sends it again
    for sequence in Sequence.objects.filter(pk__in=subjects["proxies"], job__status=Status.DONE):
        if sequence.saved:
            sequence.job = enqueue("proxies", sequence.pk)
            sequence.save(update_fields=["job"])
    for run in Run.objects.filter(pk__in=subjects["score"], job__status=Status.DONE).only("pk"):
        enqueue("score", run.pk)


def _is_there(upload: Upload, *, was_being_unpacked: bool) -> bool:
    """Whole, or as much of it as its offset says."""
    if upload.part_file.exists():
        return True
    if upload.destination.is_file():
        return upload.destination.stat().st_size == upload.length
    is_zip = upload.destination.suffix.lower() == ".zip"
    return is_zip and unpacked_folder(upload.destination).is_dir() and not was_being_unpacked
