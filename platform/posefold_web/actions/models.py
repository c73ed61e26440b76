import uuid
from pathlib import Path

from django.conf import settings
from django.db import models

from posefold.manifolds.action import BUILT_IN_CYCLES, built_in_actions
from posefold_web.jobs.models import Job, Status
from posefold_web.teams.models import Binnable, Team


class TrainedAction(Binnable):
    """An action that a team learned from its own motion files. It never changes once it is done."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    name = models.CharField(max_length=60)
    kind = models.CharField(max_length=10)
    mirror = models.BooleanField()
    cyclic = models.BooleanField(null=True)
    seconds = models.FloatField(null=True)
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def ready(cls, team: Team) -> models.QuerySet[TrainedAction]:
        return cls.of(team).filter(job__status=Status.DONE)

    @classmethod
    def names_for(cls, team: Team, *, only_cycles: bool = False) -> list[str]:
        """Of the built-in actions and the team's own."""
        own = cls.ready(team).filter(cyclic=True) if only_cycles else cls.ready(team)
        built_in = BUILT_IN_CYCLES if only_cycles else built_in_actions()
        return list(dict.fromkeys([*built_in, *own.values_list("name", flat=True)]))

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR, "actions", str(self.pk))

    @property
    def input_folder(self) -> Path:
        return self.folder / "input"

    @property
    def labels_file(self) -> Path:
        return self.folder / "labels.csv"

    @property
    def file(self) -> Path:
        return self.folder / "action.npz"
