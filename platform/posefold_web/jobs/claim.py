"""Running one job, for as long as this worker holds its token."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from posefold_web.errors import explain
from posefold_web.jobs import queue
from posefold_web.jobs.models import Job, Status

_REPORT_EVERY_S = 0.25
log = logging.getLogger(__name__)
stopping = threading.Event()
held_tokens: set[uuid.UUID] = set()


class Interrupted(Exception):
    """The job was cancelled or given to another worker, or this worker is stopping."""


@dataclass
class Claim:
    """What a handler is given. It calls `report` as it goes, and stores its results inside `finishing`."""

    job: Job
    token: uuid.UUID
    _reported: float = 0.0

    @property
    def held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, token=self.token)

    def report(self, done: int, total: int) -> None:
        if stopping.is_set():
            raise Interrupted
        if time.monotonic() - self._reported > _REPORT_EVERY_S:
            self._reported = time.monotonic()
            if not self.held.update(progress=min(done / max(total, 1), 1)):
                raise Interrupted

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """The job is done if and only if the block's changes are stored."""
        with transaction.atomic():
            if not self.held.update(status=Status.DONE, progress=1, token=None):
                raise Interrupted
            yield
            queue.send(self.job.followers.all())


def run_job(pk: int) -> None:
    token = uuid.uuid4()
    lease = timezone.now() + queue.LEASE
    if stopping.is_set() or not queue.startable().filter(pk=pk).update(
        status=Status.RUNNING, token=token, due=lease, attempts=F("attempts") + 1
    ):
        return
    claim = Claim(Job.objects.get(pk=pk), token)
    held_tokens.add(token)
    try:
        import_string(settings.JOB_HANDLERS[claim.job.kind])(claim)
    except Interrupted:
        claim.held.update(status=Status.QUEUED, token=None, progress=0, due=timezone.now(), attempts=F("attempts") - 1)
    except Exception as error:
        message = explain(error)
        if message is None:
            log.exception("Job %s failed", claim.job)
        queue.end(
            claim.held, Status.FAILED, message or "Posefold met a fault of its own. The server's log has the details."
        )
    finally:
        held_tokens.discard(token)


def renew_leases() -> None:
    Job.objects.filter(token__in=list(held_tokens)).update(due=timezone.now() + queue.LEASE)
