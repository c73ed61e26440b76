"""Running one job, for as long as this worker holds its token."""

import logging
import shutil
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from posefold.arrays import on_compiling
from posefold_web.data_folder import check_space
from posefold_web.errors import OWN_FAULT, explain
from posefold_web.jobs import queue
from posefold_web.jobs.models import Job, Priority, Status

_REPORT_EVERY_S = 0.25
log = logging.getLogger(__name__)
stopping = threading.Event()
held_tokens: set[uuid.UUID] = set()


class Interrupted(Exception):
    """The job was cancelled or given to another worker, or this worker is stopping."""


@dataclass
class Claim:
    """What a handler is given. It works in `scratch`, calls `report`, and stores its results inside `finishing`."""

    job: Job
    token: uuid.UUID
    _reported: float = 0.0
    _first_report: tuple[float, float] | None = None

    @property
    def held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, token=self.token)

    @property
    def scratch(self) -> Path:
        return settings.SCRATCH_DIR / str(self.token)

    def report(self, done: int, total: int) -> None:
        if stopping.is_set():
            raise Interrupted
        now, progress = time.monotonic(), min(done / max(total, 1), 1)
        if now - self._reported < _REPORT_EVERY_S:
            return
        check_space()
        self._reported = now
        # The pace is taken from the first real progress on, since loading and compiling come before it.
        self._first_report = self._first_report or ((now, progress) if progress else None)
        since, before = self._first_report or (now, progress)
        left = (now - since) * (1 - progress) / (progress - before) if progress > before else None
        if not self.held.update(progress=progress, seconds_left=left, compiling=False):
            raise Interrupted

    def note_compiling(self) -> None:
        self._first_report = None
        if not connection.in_atomic_block:
            self.held.update(compiling=True, seconds_left=None)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """The job is done if and only if the block's changes are stored."""
        with transaction.atomic():
            if not self.held.update(status=Status.DONE, progress=1, token=None):
                raise Interrupted
            yield
            queue.wake_workers(self.job.followers.count())


def run_next_job(lowest_priority: int = Priority.SWEEP) -> bool:
    """False if there is none. Losing a job to another worker is a normal outcome."""
    token = uuid.uuid4()
    while not stopping.is_set() and (job := queue.startable().filter(priority__lte=lowest_priority).first()):
        taken = {"status": Status.RUNNING, "token": token, "due": Now() + queue.LEASE, "attempts": F("attempts") + 1}
        if Job.objects.filter(pk=job.pk, status=Status.QUEUED).update(**taken):
            _run(Claim(job, token))
            return True
    return False


def _run(claim: Claim) -> None:
    held_tokens.add(claim.token)
    try:
        try:
            check_space()
            claim.scratch.mkdir(parents=True)
            with on_compiling(claim.note_compiling):
                import_string(settings.JOB_HANDLERS[claim.job.kind][0])(claim)
        finally:
            shutil.rmtree(claim.scratch, ignore_errors=True)  # first, so that a full disk has room for the verdict
    except Interrupted:
        claim.held.update(status=Status.QUEUED, token=None, progress=0, attempts=F("attempts") - 1)
    except Exception as error:
        message = explain(error)
        if message is None and claim.held.exists():
            log.exception("Job %s failed", claim.job)
        queue.end(claim.held, Status.FAILED, message or OWN_FAULT)
    finally:
        held_tokens.discard(claim.token)


def renew_leases() -> None:
    if tokens := list(held_tokens):
        Job.objects.filter(token__in=tokens, status=Status.RUNNING).update(due=Now() + queue.LEASE)


def clear_scratch() -> None:
    """Of what killed workers left. The folders are listed first, since a job is claimed before it has one."""
    folders = list(settings.SCRATCH_DIR.glob("*"))
    held = {str(token) for token in Job.objects.filter(status=Status.RUNNING).values_list("token", flat=True)}
    for folder in folders:
        if folder.name not in held:
            shutil.rmtree(folder, ignore_errors=True)
