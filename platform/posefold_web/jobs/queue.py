"""Putting jobs in the queue, ending them, and recovering those that a dead worker left."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from posefold_web.jobs.celery import RUN_JOB, app
from posefold_web.jobs.models import UNFINISHED, Job, Status

LEASE = timedelta(seconds=30)
MOST_ATTEMPTS = 3
_RESEND_AFTER = timedelta(seconds=60)


def enqueue(kind: str, subject: UUID, *, after: Job | None = None) -> Job:
    """With `after`, the job waits until that one is done, and ends with it if it fails."""
    job = Job.objects.create(kind=kind, subject=subject, after=after)
    send(Job.objects.filter(pk=job.pk))
    return job


def startable() -> QuerySet[Job]:
    done = Job.objects.filter(status=Status.DONE)
    return Job.objects.filter(Q(after=None) | Q(after__in=done), status=Status.QUEUED)


def send(jobs: QuerySet[Job]) -> None:
    """A second message for one job does no harm, since only one worker can claim it."""
    ready = list(startable().filter(pk__in=jobs).order_by("pk").values_list("pk", flat=True))
    Job.objects.filter(pk__in=ready, status=Status.QUEUED).update(due=timezone.now() + _RESEND_AFTER)

    def publish() -> None:
        for pk in ready:
            app.send_task(RUN_JOB, args=[pk])

    transaction.on_commit(publish, robust=True)


@transaction.atomic
def end(jobs: QuerySet[Job], status: Status, error: str = "") -> None:
    """Fail or cancel unfinished jobs, and those that wait for them. A running one stops at its next report."""
    ending = list(jobs.filter(status__in=UNFINISHED).values_list("pk", flat=True))
    if ending:
        Job.objects.filter(pk__in=ending).update(status=status, error=error, token=None)
        end(Job.objects.filter(after__in=ending), status, error)


@transaction.atomic
def recover() -> None:
    """Queue again what lost its worker, and send again what lost its message."""
    overdue = Job.objects.filter(due__lt=timezone.now())
    abandoned = overdue.filter(status=Status.RUNNING)
    gave_up = f"The worker stopped {MOST_ATTEMPTS} times during this job. Check the server's memory and its log."
    end(abandoned.filter(attempts__gte=MOST_ATTEMPTS), Status.FAILED, gave_up)
    abandoned.update(status=Status.QUEUED, token=None, progress=0)
    send(overdue)
