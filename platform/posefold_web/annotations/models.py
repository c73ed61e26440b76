from django.conf import settings
from django.db import models

from posefold_web.datasets.models import Sequence
from posefold_web.teams.models import TeamData


class Revision(TeamData):
    """One edit of one annotation. None is ever changed, so together they are the history.

    The latest for a `key` is the annotation, and its `data` is null if it was removed. Points are in the pixels of
    the camera's own footage. `edit` is the client's mark, which makes a repeated request harmless.
    """

    path_to_team, parents = "sequence__dataset__team", ("sequence", "sequence__dataset")

    sequence = models.ForeignKey(Sequence, on_delete=models.CASCADE, related_name="revisions")
    key = models.CharField(max_length=200)
    kind = models.CharField(max_length=10)
    data = models.JSONField(null=True)
    is_latest = models.BooleanField(default=True)
    edit = models.CharField(max_length=64, blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["sequence", "edit"])]
        constraints = [
            models.UniqueConstraint(fields=["sequence", "key"], condition=models.Q(is_latest=True), name="one_latest")
        ]

    def __str__(self) -> str:
        return self.key

    @classmethod
    def current(cls, sequence: Sequence) -> models.QuerySet[Revision]:
        return cls.objects.filter(sequence=sequence, is_latest=True, data__isnull=False)
