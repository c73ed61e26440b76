import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from posefold_web.datasets.models import Sequence
from posefold_web.jobs.models import Job, Status
from posefold_web.teams.models import TeamData


class StartSource(models.TextChoices):
    FOUND = "found", "The pose that Posefold finds"
    FILE = "file", "A start-pose file"
    REFERENCE = "reference", "The reference's first frame"


class Run(TeamData):
    """`job` tracks, after the job that builds the hull, if it has one. `record` is the result's run.json."""

    path_to_team = "sequence__dataset__team"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    sequence = models.ForeignKey(Sequence, on_delete=models.CASCADE, related_name="runs")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL)
    method = models.CharField(max_length=50)
    parameters = models.JSONField()
    actions = models.JSONField()
    cameras = models.JSONField(default=list, help_text="Empty for all of them.")
    first_frame = models.PositiveIntegerField(default=0)
    stop_frame = models.PositiveIntegerField(null=True)
    seed = models.PositiveIntegerField(default=0)
    start_source = models.CharField(max_length=10, choices=StartSource)
    start_file_name = models.CharField(max_length=255, blank=True)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    record = models.JSONField(null=True)
    mean_error_mm = models.FloatField(null=True)
    action_pct = models.FloatField(null=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"{self.method} on {self.sequence}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "runs", str(self.pk))

    @property
    def start_pose_file(self) -> Path:
        return self.folder / "start_pose.trc"

    @property
    def result_folder(self) -> Path:
        return self.folder / "result"

    @property
    def is_torus(self) -> bool:
        return self.method == "torus"

    @property
    def current_job(self) -> Job:
        hull = self.job.after
        return hull if hull and hull.unfinished else self.job

    @property
    def status(self) -> str:
        hull = self.job.after
        begun = self.job.status == Status.QUEUED and hull and hull.status != Status.QUEUED
        return Status.RUNNING if begun else self.job.status
