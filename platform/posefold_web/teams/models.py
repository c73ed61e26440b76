import hashlib
import secrets
from typing import Any, ClassVar, Self

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import models


class TeamData(models.Model):
    """Anything that belongs to a team. Every view and API endpoint finds its objects through `visible_to`."""

    path_to_team: ClassVar[str] = "team"

    class Meta:
        abstract = True

    @classmethod
    def visible_to(cls, user: Any) -> models.QuerySet[Self]:
        return cls._default_manager.filter(**{f"{cls.path_to_team}__in": Team.objects.filter(members=user.pk)})


class Team(models.Model):
    name = models.CharField(max_length=100)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="teams")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of(cls, user: Any) -> "Team":
        """The team that a user's new data goes to."""
        team = cls.objects.filter(members=user.pk).order_by("pk").first()
        if team is None:
            raise PermissionDenied("You are not in a team.")
        return team

    @classmethod
    def first(cls) -> "Team":
        """The team that a new server starts with."""
        return cls.objects.order_by("pk").first() or cls.objects.create(name="My team")


class Invitation(models.Model):
    """A link that creates one account in a team. Only a hash of its token is stored."""

    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    token_hash = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return f"Invitation to {self.team}"

    @classmethod
    def issue(cls, team: Team) -> str:
        token = secrets.token_urlsafe(24)
        cls.objects.create(team=team, token_hash=_hash(token))
        return token

    @classmethod
    def matching(cls, token: str) -> "models.QuerySet[Invitation]":
        return cls.objects.filter(token_hash=_hash(token))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
