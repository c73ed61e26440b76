import uuid
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from posefold.data.record import RunRecord
from posefold.export.colours import person_colour
from posefold.formats.run_folder import FILES, JOINTED_FILES, POSES_FILE, TRAJECTORY_FILE
from posefold_web.datasets.models import Dataset, Inputs, Sequence, Subject
from posefold_web.jobs import queue
from posefold_web.jobs.models import UNFINISHED, Job, Status
from posefold_web.teams.models import Binnable, Team

IMPORTED = "imported"
LARGEST_SEED = 2**31 - 1
# Errors are ranked within bands of coverage this wide, of which the top one counts as whole.
COVERAGE_BAND_PCT = 10
GAIT_FIELDS = ("cadence_steps_per_min", "speed_m_per_s", "stride_length_mm", "stance_pct", "symmetry_pct")


class StartSource(models.TextChoices):
    FOUND = "found", "The pose that Posefold finds"
    FILE = "file", "A start-pose file"
    REFERENCE = "reference", "The reference's first frame"


class Experiment(Binnable):
    """Runs of several methods or parameters on a dataset. `skipped` says what could not be run."""

    path_to_team, parents = "dataset__team", ("dataset",)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="experiments")
    name = models.CharField(max_length=100)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL)
    methods = models.JSONField()
    sweep = models.JSONField()
    skipped = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.pk])

    @property
    def swept(self) -> list[tuple[str, list[Any]]]:
        return list(self.sweep.items())


class Run(Binnable):
    """What was asked for never changes, and the result is written once. Only notes, tags and subject are edited.

    `job` tracks, after the job that builds the hull, if it has one. `record` is the result's run.json. When it starts,
    it takes the sequence's present inputs and the subject's body, unless it `is_repeat`. `person` is then what was
    known of them. A run with `corrections` is a corrected copy of its `source`. The errors are against the sequence's
    present reference.

    A run is one person's. With the parameter `people`, it is the main person's, and each further person is a run
    whose `lead` it is. Those are made with its result, go to the bin with it, and are left out of lists. A run with an
    `edit` is a copy of its `source` and that one's people, with the change that runs/people.py describes.
    """

    path_to_team, parents = "sequence__dataset__team", ("sequence", "sequence__dataset", "experiment")
    _RESULT = frozenset({"record", "person", "seconds", "rig_version", "result_version", "identities", "corrections"})

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    sequence = models.ForeignKey(Sequence, on_delete=models.CASCADE, related_name="runs")
    experiment = models.ForeignKey(Experiment, null=True, on_delete=models.SET_NULL, related_name="runs")
    source = models.ForeignKey(
        "self", null=True, on_delete=models.SET_NULL, help_text="The run that this was made from."
    )
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL)
    number = models.PositiveIntegerField(default=0, help_text="Among its sequence's runs, from 1.")
    lead = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="further_people")
    person_number = models.PositiveSmallIntegerField(default=1, help_text="Among the people of its run, from 1.")
    identities = models.JSONField(
        default=list, help_text="Pairs of a frame, and whose marks apply from there on. Without any, identity 1's."
    )
    edit = models.JSONField(null=True)
    named = models.BooleanField(default=False, help_text="Whether `own_subject` counts, and not the sequence's.")
    own_subject = models.ForeignKey(Subject, null=True, on_delete=models.SET_NULL, related_name="+")
    is_repeat = models.BooleanField(default=False)
    rig_version = models.PositiveIntegerField(null=True, help_text="Of the sequence's inputs that it was given.")
    result_version = models.PositiveIntegerField(null=True, help_text="The same, unless it mended the cameras.")
    marked = models.DateTimeField(null=True, help_text="When it was marked as the reference, if it still is one.")
    method = models.CharField(max_length=50)
    parameters = models.JSONField()
    actions = models.JSONField()
    cameras = models.JSONField(default=list, help_text="Empty for all of them.")
    first_frame = models.PositiveIntegerField(default=0)
    stop_frame = models.PositiveIntegerField(null=True)
    seed = models.PositiveIntegerField(default=0)
    person = models.JSONField(null=True)
    corrections = models.JSONField(null=True)
    start_source = models.CharField(max_length=10, choices=StartSource)
    start_file_name = models.CharField(max_length=255, blank=True)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    record: models.JSONField[RunRecord | None] = models.JSONField(null=True)
    frame_count = models.PositiveIntegerField(default=0)
    scorings = models.PositiveIntegerField(default=0)
    mean_error_mm = models.FloatField(null=True)
    coverage_pct = models.FloatField(null=True, help_text="Of the reference's joints and frames, or else of all.")
    action_pct = models.FloatField(null=True)
    seconds = models.FloatField(null=True, help_text="Of its stages, without building a stored hull.")
    cadence_steps_per_min = models.FloatField(null=True, help_text="This and the next four are of its commonest gait.")
    speed_m_per_s = models.FloatField(null=True)
    stride_length_mm = models.FloatField(null=True)
    stance_pct = models.FloatField(null=True)
    symmetry_pct = models.FloatField(null=True)
    notes = models.TextField(blank=True, max_length=10_000)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"{self.title} on {self.sequence}"

    def save(self, **options: Any) -> None:
        changing = set(options.get("update_fields") or ["everything"]) - {"notes", "binned", "named", "own_subject"}
        if changing and not self._state.adding and not (changing <= self._RESULT and self._has_no_result()):
            raise ValueError(f"a run is immutable, and {', '.join(changing)} cannot be changed")
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @classmethod
    def listed(cls, team: Team) -> models.QuerySet[Run]:
        return cls.of(team).filter(lead=None)

    @property
    def main(self) -> Run:
        return self.lead or self

    @cached_property
    def people(self) -> list[Run]:
        """Everyone of its run, the main person first. Empty without the parameter `people`."""
        if not self.parameters.get("people"):
            return []
        return [self.main, *sorted(self.main.further_people.all(), key=lambda each: each.person_number)]

    @property
    def has_company(self) -> bool:
        return len(self.people) > 1

    @property
    def colour(self) -> str:
        return person_colour(self.person_number)

    @property
    def subject(self) -> Subject | None:
        return self.own_subject if self.named else self.sequence.subject

    @property
    def is_corrected(self) -> bool:
        return bool(self.corrections or self.edit)

    def identity_at(self, frame: int) -> int:
        return next((identity for first, identity in reversed(self.identities) if first <= frame), 1)

    def _has_no_result(self) -> bool:
        return Run.objects.filter(pk=self.pk, record__isnull=True).exists()

    @property
    def label(self) -> str:
        name = self.parameters["tracker"] if self.method == IMPORTED else self.method
        return f"{name}, corrected" if self.is_corrected else name

    @property
    def range_text(self) -> str:
        """Empty for all the frames."""
        return f"{self.first_frame}:{self.stop_frame or ''}" if self.first_frame or self.stop_frame else ""

    @property
    def title(self) -> str:
        return f"{self.label} #{self.number}" + f", person {self.person_number}" * bool(self.lead_id)

    @cached_property
    def inputs(self) -> Inputs:
        """Those that its result belongs to."""
        return self.sequence.inputs(self.result_version)

    @property
    def has_earlier_inputs(self) -> bool:
        return bool(self.files) and self.result_version != self.sequence.rig_version

    @property
    def is_partial(self) -> bool:
        return self.coverage_pct is not None and self.coverage_pct < 100 - COVERAGE_BAND_PCT

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "runs", str(self.pk))

    @property
    def start_pose_file(self) -> Path:
        return self.folder / "start_pose.trc"

    def action_file(self, name: str) -> Path:
        """A run has its own copy of any action that is not built in."""
        return self.folder / "actions" / f"{name}.npz"

    @property
    def imported_file(self) -> Path:
        return self.folder / f"imported{Path(self.parameters['file']).suffix.lower()}"

    @property
    def result_folder(self) -> Path:
        return self.folder / "result"

    @property
    def review_folder(self) -> Path:
        return self.folder / "review"

    @property
    def overlay_file(self) -> Path:
        return self.folder / f"overlay-{self.result_version}.mp4"

    @property
    def files(self) -> list[str]:
        if self.job.status != Status.DONE:
            return []
        is_jointed = (self.result_folder / POSES_FILE).is_file()
        return [*FILES, *[TRAJECTORY_FILE] * self.is_torus, *JOINTED_FILES * is_jointed]

    @property
    def preview_file(self) -> Path:
        """A re-track's new poses, for as long as the whole of it is being saved and scored."""
        return self.folder / "preview.json"

    @property
    def is_torus(self) -> bool:
        return self.method == "torus"

    @property
    def current_job(self) -> Job:
        hull = self.job.after
        return hull if hull and hull.unfinished and self.job.unfinished else self.job

    @property
    def status(self) -> str:
        return self.current_job.status


class Tag(models.Model):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="tags")
    name = models.CharField(max_length=40, db_index=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


def cancel(runs: models.QuerySet[Run]) -> None:
    """And their hulls, unless another run waits for those."""
    jobs = Job.objects.filter(pk__in=runs.values("job"))
    queue.end(jobs, Status.CANCELLED)
    wanted = Job.objects.filter(status__in=UNFINISHED, after__isnull=False).values("after")
    queue.end(Job.objects.filter(pk__in=jobs.values("after")).exclude(pk__in=wanted), Status.CANCELLED)
