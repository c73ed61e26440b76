from django.db import models


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (Status.QUEUED, Status.RUNNING)
_STAGES = {
    "demo": "Rendering",
    "proxies": "Preparing the videos",
    "hull": "Building the hull",
    "track": "Tracking",
    "train": "Training",
}


class Job(models.Model):
    """The database owns a job's state; a broker's message only says to look at it.

    `kind` picks the handler in settings.JOB_HANDLERS, and `subject` is the id of what it works on. A running job
    belongs to whoever holds its `token`. `due` is when its lease runs out or, while it waits, when to send it again.
    """

    kind = models.CharField(max_length=20)
    subject = models.UUIDField()
    after = models.ForeignKey("self", null=True, on_delete=models.SET_NULL, related_name="followers")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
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
        if self.status == Status.RUNNING:
            return _STAGES.get(self.kind, "Working")
        return "Waiting for a worker" if self.status == Status.QUEUED else Status(self.status).label
