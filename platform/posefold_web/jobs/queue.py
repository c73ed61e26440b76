"""Putting jobs in the queue, ending them, and recovering those that a dead worker left."""

import logging
import threading
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from uuid import UUID

from celery import group
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from posefold_web.jobs.celery import RUN_NEXT_JOB, app
from posefold_web.jobs.models import UNFINISHED, Job, Priority, Status, Worker

LEASE = timedelta(seconds=15)
MOST_ATTEMPTS = 3
# A worker that ends a job looks for the next, so more messages than threads gain nothing.
_MOST_MESSAGES = 64
# Messages go from threads of their own, so that no request waits for a broker that is down.
_senders = threading.BoundedSemaphore(8)
log = logging.getLogger(__name__)


def enqueue(
    kind: str, subject: UUID, priority: int = Priority.USUAL, *, after: Job | None = None, chunk: int | None = None
) -> Job:
    """With `after`, the job waits until that one is done, and ends with it if it fails.

    A sweep's jobs are sent together afterwards, with `wake_workers`.
    """
    job = Job.objects.create(kind=kind, subject=subject, priority=priority, after=after, chunk=chunk)
    if priority != Priority.SWEEP and after is None:
        wake_workers(1)
    return job


def wake_workers(jobs: int) -> None:
    """With a Celery group of one task for each job. If the broker is down, the workers' own upkeep finds them."""

    def start_sending() -> None:
        if jobs and _senders.acquire(blocking=False):
            threading.Thread(target=_send, args=[min(jobs, _MOST_MESSAGES)], daemon=True).start()

    transaction.on_commit(start_sending, robust=True)


def _send(messages: int) -> None:
    try:
        group([app.signature(RUN_NEXT_JOB) for _ in range(messages)], app=app).apply_async(retry=False)
    except Exception as error:
        log.warning("The broker cannot be reached (%s). Jobs start a few seconds later without it.", error)
    finally:
        _senders.release()


def startable() -> QuerySet[Job]:
    ready = Q(after=None) | Q(after__status=Status.DONE)
    return Job.objects.filter(ready, status=Status.QUEUED).order_by("priority", "pk")


@transaction.atomic
def end(jobs: QuerySet[Job], status: Status, error: str = "") -> None:
    """Fail or cancel unfinished jobs, and those that wait for them. A running one stops at its next report."""
    ending = list(jobs.filter(status__in=UNFINISHED).values_list("pk", flat=True))
    if ending:
        Job.objects.filter(pk__in=ending, status__in=UNFINISHED).update(status=status, error=error, token=None)
        end(Job.objects.filter(after__in=ending, after__status=status), status, error)


def recover() -> None:
    """Queue again what lost its worker."""
    abandoned = Job.objects.filter(status=Status.RUNNING, due__lt=Now())
    if abandoned.exists():
        gave_up = f"The worker stopped {MOST_ATTEMPTS} times during this job. Check the server's memory and its log."
        end(abandoned.filter(attempts__gte=MOST_ATTEMPTS), Status.FAILED, gave_up)
        abandoned.update(status=Status.QUEUED, token=None, progress=0, seconds_left=None)


@dataclass(frozen=True)
class JobState:
    """`place` counts from 1, over all teams' queued jobs."""

    status: str
    stage: str
    progress: float
    place: int | None
    seconds_left: int | None
    no_worker: bool
    error: str

    @property
    def unfinished(self) -> bool:
        return self.status in UNFINISHED


class QueueState:
    """Read at most once for a request, however many jobs it shows."""

    @cached_property
    def _places(self) -> dict[int, int]:
        queued = Job.objects.filter(status=Status.QUEUED).order_by("priority", "pk").values_list("pk", flat=True)
        return {pk: place for place, pk in enumerate(queued, 1)}

    @cached_property
    def _has_worker(self) -> bool:
        return Worker.alive().exists()

    def of(self, job: Job) -> JobState:
        place = self._places.get(job.pk) if job.status == Status.QUEUED else None
        left = round(job.seconds_left) if job.status == Status.RUNNING and job.seconds_left is not None else None
        no_worker = job.unfinished and not self._has_worker
        return JobState(job.status, job.stage, job.progress, place, left, no_worker, job.error)
