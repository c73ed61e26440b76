import shutil
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models.functions import Now

from posefold_web.jobs.backup_lease import is_backup_running

_SILENT_WORKER = timedelta(seconds=10)


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Priority(models.IntegerChoices):
    """Lower goes first. Each worker keeps a thread for QUICK jobs, so they never wait for a run to end."""

    QUICK = 0
    USUAL = 1
    SWEEP = 2


UNFINISHED = (Status.QUEUED, Status.RUNNING)


class Job(models.Model):
    """The database owns a job's state and the queue's order; a broker's message only wakes a worker.

    `kind` picks the handler in settings.JOB_HANDLERS, and `subject` is the id of what it works on. A running job
    belongs to whoever holds its `token`, until its lease is `due`.
    """

    kind = models.CharField(max_length=20)
    subject = models.UUIDField()
    chunk = models.PositiveIntegerField(null=True, help_text="The part of its subject, if it takes one.")
    after = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="followers")
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.USUAL)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    seconds_left = models.FloatField(null=True)
    compiling = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    token = models.UUIDField(null=True)
    due = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject}"

    @property
    def unfinished(self) -> bool:
        return self.status in UNFINISHED

    @property
    def stage(self) -> str:
        """What a user is told."""
        if self.status != Status.RUNNING:
            return Status(self.status).label
        return "Compiling, once, for up to a minute" if self.compiling else settings.JOB_HANDLERS[self.kind][1]


class Worker(models.Model):
    """A process that takes jobs. Times are the database's, since machines' clocks differ."""

    id = models.UUIDField(primary_key=True)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.pk)

    @classmethod
    def alive(cls) -> models.QuerySet[Worker]:
        return cls.objects.filter(seen__gt=Now() - _SILENT_WORKER)


class Leftover(models.Model):
    """A folder whose row is gone, within the data folder. It is noted with that deletion, so a crash cannot keep it."""

    path = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.path

    @classmethod
    def note(cls, folders: list[Path]) -> None:
        Leftover.objects.bulk_create(
            Leftover(path=folder.relative_to(settings.DATA_DIR).as_posix()) for folder in folders
        )

    @classmethod
    def remove_all(cls) -> None:
        """Not while a backup runs, since its copy of the database may have their rows. A worker removes them later."""
        while (batch := list(cls.objects.all()[:500])) and not is_backup_running():
            for leftover in batch:
                shutil.rmtree(settings.DATA_DIR / leftover.path, ignore_errors=True)
            cls.objects.filter(pk__in=[leftover.pk for leftover in batch]).delete()
