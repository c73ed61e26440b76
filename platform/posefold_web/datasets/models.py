import uuid
from collections.abc import Collection
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from posefold.formats import sequence as files
from posefold_web.jobs.models import Job
from posefold_web.teams.models import Team, TeamData


class Dataset(TeamData):
    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="dataset_name_in_team")]

    def __str__(self) -> str:
        return self.name


class Calibration(TeamData):
    """`toml` holds the cameras as they were understood: anipose-style, in millimetres, sized to the footage."""

    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    name = models.CharField(max_length=200)
    camera_names = models.JSONField()
    toml = models.TextField()

    def __str__(self) -> str:
        return self.name


class Sequence(TeamData):
    """It is an upload in progress until it has a `job`, and can be tracked once it has `camera_names`.

    `proxies` describes the browser's videos, once they are made: the up direction, and each one's pinhole camera.
    """

    path_to_team = "dataset__team"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="sequences")
    name = models.CharField(max_length=100)
    synthetic = models.BooleanField(default=False)
    calibration = models.ForeignKey(Calibration, null=True, on_delete=models.PROTECT)
    camera_names = models.JSONField(default=list)
    fps = models.FloatField(null=True)
    frame_count = models.PositiveIntegerField(null=True)
    has_reference = models.BooleanField(default=False)
    warnings = models.JSONField(default=list)
    proxies = models.JSONField(null=True)
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("sequence", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "sequences", str(self.pk))

    @property
    def input_folder(self) -> Path:
        return self.folder / "input"

    def proxy_file(self, camera: int) -> Path:
        return self.folder / "proxies" / f"{camera}.mp4"

    def open(self, cameras: Collection[str] = ()) -> files.Sequence:
        return files.open_sequence(self.input_folder, cameras=cameras, fps=self.fps)
