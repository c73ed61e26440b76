import uuid
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from posefold import __version__
from posefold.body.person import ANYONE, HEIGHT_RANGE_MM, Person
from posefold.data.notices import Notice
from posefold.formats import sequence as files
from posefold.formats.calibration import cameras_in_toml
from posefold.formats.layout import Entry, find_entries, find_reference
from posefold.geometry.camera import Camera
from posefold_web.jobs.models import Job
from posefold_web.teams.models import Binnable, Team, TeamData

LAYER_FRAMES = 16
HEIGHT_VALIDATORS = [MinValueValidator(HEIGHT_RANGE_MM[0]), MaxValueValidator(HEIGHT_RANGE_MM[1])]


class Named(Binnable):
    """Found by its name, which is its own among the team's that are not in the bin."""

    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    name = models.CharField(max_length=100)

    class Meta:
        abstract = True
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["team", "name"], condition=models.Q(binned=None), name="one_%(class)s_a_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def restore(self) -> None:
        name, copies = self.name, 1
        while self.of(self.team).filter(name=self.name).exists():
            copies += 1
            self.name = f"{name[:90]} ({copies})"
        self.save(update_fields=["name"])
        super().restore()


class Dataset(Named):
    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])


class Subject(Named):
    """Someone who is filmed. `body` is a run's fitted one, which later runs keep."""

    height_mm = models.FloatField(null=True, blank=True, validators=HEIGHT_VALIDATORS)
    body = models.JSONField(null=True, editable=False)
    body_from = models.UUIDField(null=True, editable=False, help_text="The sequence that it was fitted from.")

    @property
    def person(self) -> Person:
        body = self.body or {}
        return Person(self.height_mm, body.get("lengths_mm"), body.get("sizes_mm"), body.get("shape_mm"))


class Calibration(Binnable):
    """`toml` holds the cameras as they were understood: anipose-style, in millimetres."""

    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    name = models.CharField(max_length=200)
    camera_names = models.JSONField()
    toml = models.TextField()
    up = models.JSONField(null=True, help_text="The vertical, as a run with this calibration was last given it.")
    floor_mm = models.FloatField(null=True, help_text="Likewise, the floor's height along the vertical.")
    found_from = models.UUIDField(null=True, help_text="The sequence from whose person it was found, if it was.")
    height_mm = models.FloatField(null=True, help_text="That person's, which gave it its scale.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def cameras(self) -> list[Camera]:
        return cameras_in_toml(self.toml, Path(self.name))


class Inputs(models.Model):
    """What a run reads: which of a sequence's files is what, its cameras, and their clock.

    The files stay as they were uploaded, and `layout` says which is what; without one they are a sequence folder.
    `proxies` describes the browser's videos, once they are made: the up direction, and each one's pinhole camera.
    """

    layout = models.JSONField(null=True)
    hashes = models.JSONField(null=True)
    camera_names = models.JSONField(default=list)
    is_depth = models.BooleanField(default=False, help_text="Whether it is of one depth camera.")
    fps = models.FloatField(null=True)
    frame_count = models.PositiveIntegerField(null=True)
    offsets_s = models.JSONField(default=dict, help_text="When each camera starts on the sequence's clock.")
    rig = models.JSONField(null=True, help_text="What the last check or calibration of its cameras found.")
    rig_version = models.PositiveIntegerField(default=0, help_text="It rises whenever its inputs change.")
    proxies = models.JSONField(null=True)
    proxy_folder = models.CharField(max_length=30, default="proxies")

    class Meta:
        abstract = True

    @property
    def folder(self) -> Path:
        raise NotImplementedError

    @property
    def toml(self) -> str:
        """The calibration; empty without one."""
        raise NotImplementedError

    @property
    def shown_frames(self) -> int:
        """Of its longest proxy."""
        return (self.proxies or {}).get("frame_count") or self.frame_count or 0

    @property
    def input_folder(self) -> Path:
        return self.folder / "input"

    @property
    def hull_cache(self) -> Path:
        return self.folder / "hulls"

    @property
    def entries(self) -> list[Entry]:
        if self.layout is None:
            return find_entries(self.input_folder, self.camera_names)
        return [
            Entry(each["kind"], each["camera"], self.input_folder / each["path"]) for each in self.layout["entries"]
        ]

    @property
    def has_rig(self) -> bool:
        """Whether its cameras can measure the joints."""
        return self.is_depth or (len(self.camera_names) > 1 and bool(self.toml))

    def has_the_frames_of(self, other: Inputs) -> bool:
        """Whether a frame's number means the same pictures in both."""
        has_its_footage = (set(self.entries), self.fps) == (set(other.entries), other.fps)
        return has_its_footage and self._in_step(other) == len(self.camera_names)

    def has_the_room_of(self, other: Inputs) -> bool:
        """Whether a motion of one lies on the pictures of the other, but for a few cameras that were out of sync."""
        return (self.toml, self.fps) == (other.toml, other.fps) and 2 * self._in_step(other) >= len(self.camera_names)

    def _in_step(self, other: Inputs) -> int:
        shifts_s = (self.offsets_s.get(name, 0) - other.offsets_s.get(name, 0) for name in self.camera_names)
        return sum(abs(seconds) * (self.fps or 1) <= 0.5 for seconds in shifts_s)

    def layers_file(self, chunk: int) -> Path:
        return self.hull_cache / f"layers-{__version__}-{self.rig_version}" / f"{chunk}.json"

    @property
    def clip_folder(self) -> Path:
        return self.hull_cache / f"clips-{__version__}-{self.rig_version}"

    def proxy_file(self, camera: int) -> Path:
        return self.folder / self.proxy_folder / f"{camera}.mp4"

    def cameras(self) -> list[Camera]:
        return cameras_in_toml(self.toml, Path("The calibration")) if self.toml else []

    def open(self, cameras: Collection[str] = ()) -> files.Sequence:
        """Any of its cameras keep the clock of all, which the proxies and the annotations go by."""
        assemble = partial(
            files.assemble, self.input_folder, self.cameras(), self.entries, fps=self.fps, offsets_s=self.offsets_s
        )
        chosen = assemble(cameras=cameras)
        if chosen.is_depth:
            return chosen
        whole = assemble() if cameras and len(chosen.views) < len(self.camera_names) else chosen
        return replace(whole.only(chosen.offsets_s), notices=chosen.notices, unused_cameras=chosen.unused_cameras)


class Sequence(Inputs, Binnable):
    """An upload in progress until it is saved, which gives it `camera_names`. Its inputs are the present ones."""

    path_to_team, parents = "dataset__team", ("dataset",)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="sequences")
    name = models.CharField(max_length=100)
    subject = models.ForeignKey(Subject, null=True, on_delete=models.SET_NULL, related_name="sequences")
    synthetic = models.BooleanField(default=False)
    demo = models.CharField(max_length=20, blank=True, help_text="Which of the demos it is, if any.")
    upload_key = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="A client's own mark, by which it finds this upload again."
    )
    calibration = models.ForeignKey(Calibration, null=True, on_delete=models.PROTECT, related_name="sequences")
    has_reference = models.BooleanField(default=False, help_text="Whether a reference motion was uploaded with it.")
    reference_run = models.UUIDField(null=True, help_text="A run whose poses are the reference instead.")
    height_mm = models.FloatField(null=True, help_text="The person's, if it was given for the cameras' sake.")
    rig_job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    notices = models.JSONField(default=list, help_text="Each warning's `code` and `text`.")
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("draft" if self.is_draft else "sequence", args=[self.pk])

    @classmethod
    def locked(cls, pk: uuid.UUID) -> Sequence:
        """As it is now, and will stay until the transaction ends."""
        return cls.objects.select_for_update().get(pk=pk)

    @property
    def folder(self) -> Path:
        return _folder_of(self.pk)

    @property
    def toml(self) -> str:
        return self.calibration.toml if self.calibration else ""

    @property
    def warnings(self) -> list[str]:
        return [notice["text"] for notice in self.notices]

    def add_notices(self, *notices: Notice) -> None:
        self.notices += [notice.record() for notice in notices if notice.record() not in self.notices]

    @property
    def needs_calibrating(self) -> bool:
        return len(self.camera_names) > 1 and not self.calibration_id

    @property
    def next_page(self) -> str:
        """Of one that has just been saved."""
        return reverse("rig", args=[self.pk]) if self.needs_calibrating else self.get_absolute_url()

    @property
    def saved(self) -> bool:
        return bool(self.camera_names)

    @property
    def is_draft(self) -> bool:
        return not (self.saved or self.synthetic or self.demo)

    @property
    def present_subject(self) -> Subject | None:
        return self.subject if self.subject and not self.subject.binned else None

    @property
    def person(self) -> Person:
        person = self.present_subject.person if self.present_subject else ANYONE
        return replace(person, height_mm=self.height_mm or person.height_mm)

    @property
    def scaled_by_mm(self) -> float | None:
        """The height that gave its cameras their scale, if they were found from its own person."""
        return self.calibration.height_mm if self.calibration and self.calibration.found_from == self.pk else None

    @property
    def is_scaled_by_another_height(self) -> bool:
        """Than its subject has now: they have grown, or it was mistyped."""
        stated_mm = self.present_subject and self.present_subject.height_mm
        return bool(stated_mm and self.scaled_by_mm and abs(stated_mm - self.scaled_by_mm) >= 1)

    @property
    def reference_file(self) -> Path | None:
        """A motion file, or a folder with one for each person."""
        if self.reference_run:
            return self.copy_of_reference(self.reference_run)
        if not self.has_reference:
            return None
        return (
            find_reference(self.input_folder) if self.layout is None else self.input_folder / self.layout["reference"]
        )

    @property
    def has_a_start_pose(self) -> bool:
        return bool(self.reference_file and not self.reference_file.is_dir())

    def copy_of_reference(self, run: uuid.UUID) -> Path:
        return self.folder / "references" / f"{run}.trc"

    def inputs(self, version: int | None) -> Inputs:
        """The present ones for None."""
        return self if version in (None, self.rig_version) else self.earlier_inputs.get(rig_version=version)

    def forget_its_body(self) -> None:
        """Any subject whose body was fitted from it has theirs fitted afresh."""
        Subject.objects.filter(body_from=self.pk).update(body=None, body_from=None)


class EarlierInputs(Inputs):
    """What a sequence had, for as long as a run needs it. It never changes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    sequence = models.ForeignKey(Sequence, on_delete=models.CASCADE, related_name="earlier_inputs")
    calibration_toml = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sequence", "rig_version"], name="one_of_each_version")]

    def __str__(self) -> str:
        return f"Version {self.rig_version} of {self.sequence}"

    @property
    def folder(self) -> Path:
        return _folder_of(self.sequence_id)

    @property
    def toml(self) -> str:
        return self.calibration_toml


def _folder_of(sequence: uuid.UUID) -> Path:
    return Path(settings.DATA_DIR, "sequences", str(sequence))


class Upload(TeamData):
    """One file on its way into a sequence. The disk alone says how much has arrived, so a crash cannot miscount."""

    path_to_team, parents = "sequence__dataset__team", ("sequence", "sequence__dataset")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    sequence = models.ForeignKey(Sequence, on_delete=models.CASCADE, related_name="uploads")
    path = models.CharField(max_length=1700)
    within = models.CharField(max_length=30, default="", help_text="A folder that keeps it off a saved one's files.")
    length = models.BigIntegerField()
    metadata = models.TextField(default="", help_text="The Upload-Metadata header, which tus gives back as it came.")

    class Meta:
        indexes = [models.Index(fields=["sequence", "path"])]

    def __str__(self) -> str:
        return self.path

    @property
    def part_file(self) -> Path:
        """It is there from before the row is, until the whole file moves to its `destination`."""
        return self.sequence.folder / "parts" / str(self.pk)

    @property
    def destination(self) -> Path:
        return self.sequence.input_folder / self.within / self.path

    @property
    def offset(self) -> int:
        with suppress(FileNotFoundError):
            return self.part_file.stat().st_size
        return self.length
