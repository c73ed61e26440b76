import hashlib
import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

INVITATION_LIFE = timedelta(days=7)


class Role(models.TextChoices):
    """From the least to the most."""

    VIEWER = "viewer"
    EDITOR = "editor"
    OWNER = "owner"


class Team(models.Model):
    name = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def first(cls) -> Team:
        """The team that a new server starts with."""
        return cls.objects.order_by("pk").first() or cls.objects.create(name="My team")


class TeamData(models.Model):
    """Anything that belongs to a team. Every page and API endpoint finds its objects through `of`.

    `parents` are the paths to what holds it; it is out of sight while any of them is in the bin.
    """

    path_to_team: ClassVar[str] = "team"
    parents: ClassVar[tuple[str, ...]] = ()

    class Meta:
        abstract = True

    @classmethod
    def of(cls, team: Team) -> models.QuerySet[Self]:
        return cls.with_binned(team).filter(**{f"{parent}__binned": None for parent in cls.parents})

    @classmethod
    def with_binned(cls, team: Team) -> models.QuerySet[Self]:
        return cls._default_manager.filter(**{cls.path_to_team: team.pk})


class Binnable(TeamData):
    """Deleting only sets `binned`. Emptying the bin removes the row and its `folder`."""

    binned = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def of(cls, team: Team) -> models.QuerySet[Self]:
        return super().of(team).filter(binned=None)

    @property
    def folder(self) -> Path | None:
        return None

    def move_to_bin(self) -> None:
        self.binned = timezone.now()
        self.save(update_fields=["binned"])

    def restore(self) -> None:
        self.binned = None
        self.save(update_fields=["binned"])


class Membership(TeamData):
    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"

    def has_role(self, least: str) -> bool:
        return Role.values.index(self.role) >= Role.values.index(least)

    @property
    def can_edit(self) -> bool:
        return self.has_role(Role.EDITOR)

    @property
    def is_owner(self) -> bool:
        return self.has_role(Role.OWNER)


class Secret(TeamData):
    """Something that is opened by a token, of which only a hash is stored."""

    token_hash = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
        ordering = ["-created"]

    @classmethod
    def issue(cls, **fields: Any) -> tuple[Self, str]:
        token = "pf_" + secrets.token_urlsafe(30)  # a token that began with a dash would pass for an option
        return cls._default_manager.create(token_hash=_hash(token), **fields), token

    @classmethod
    def matching(cls, token: str) -> models.QuerySet[Self]:
        return cls._default_manager.filter(token_hash=_hash(token))


class Invitation(Secret):
    """A link that lets one person into a team."""

    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    role = models.CharField(max_length=10, choices=Role, default=Role.EDITOR)
    author = models.ForeignKey(Membership, null=True, on_delete=models.CASCADE, related_name="invitations")

    def __str__(self) -> str:
        return f"Invitation to {self.team}"

    @classmethod
    def of(cls, team: Team) -> models.QuerySet[Self]:
        return super().of(team).filter(created__gt=timezone.now() - INVITATION_LIFE)

    @classmethod
    def matching(cls, token: str) -> models.QuerySet[Self]:
        return super().matching(token).filter(created__gt=timezone.now() - INVITATION_LIFE)


class ApiToken(Secret):
    """It acts as one member in one team, with whatever role they have at the time."""

    path_to_team = "membership__team"

    membership = models.ForeignKey(Membership, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.name


class LoginAttempt(models.Model):
    """One that has not succeeded."""

    username = models.CharField(max_length=150, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"{self.username} from {self.address}"


class Receipt(models.Model):
    """The answer to a request that may be sent again. It has no `status` while that is being carried out."""

    digest = models.CharField(max_length=64, unique=True)
    status = models.PositiveSmallIntegerField(null=True)
    headers = models.JSONField(default=dict)
    body = models.TextField(default="")
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.digest


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
