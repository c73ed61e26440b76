"""Making accounts, and guarding their passwords."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode
from rest_framework.exceptions import Throttled

from posefold.errors import InputError
from posefold_web.teams.models import LoginAttempt, Membership, Role, Team

_WINDOW_MINUTES = 10
# The most failures in that time: for a name from one address, for a name, and from an address.
_MOST_FAILURES = (5, 30, 50)


@contextmanager
def throttled(request: HttpRequest, username: str) -> Iterator[None]:
    """Round a check of a password, which raises if it is wrong. Counting first holds for guesses sent at once."""
    name, address = username[:150].casefold()[:150], request.META.get("REMOTE_ADDR", "")[:64]
    attempts = LoginAttempt.objects
    attempts.filter(created__lt=timezone.now() - timedelta(minutes=_WINDOW_MINUTES)).delete()
    attempt, own = attempts.create(username=name, address=address), attempts.filter(username=name, address=address)
    counts = (own.count(), attempts.filter(username=name).count(), attempts.filter(address=address).count())
    if any(count > most for count, most in zip(counts, _MOST_FAILURES, strict=True)):
        attempt.delete()
        raise Throttled(detail=f"Too many wrong passwords. Try again in {_WINDOW_MINUTES} minutes.")
    yield
    own.delete()


def password_link(user: User) -> str:
    """Its path. A new password or a login ends it."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[uid, default_token_generator.make_token(user)])


@transaction.atomic
def add_user(name: str, team_name: str, role: str | None) -> Membership:
    """Makes whichever of the two is new. Without a `role`, a team's first member owns it, and later ones edit."""
    if role not in (None, *Role.values):
        raise InputError(f"{role} is not a role. Choose from {', '.join(Role.values)}.")
    teams = list(Team.objects.filter(name=team_name)) or [Team(name=team_name)]
    if len(teams) > 1:
        raise InputError(f"{len(teams)} teams are named {team_name}. Have one renamed, or invite from its Team page.")
    team, user = teams[0], User.objects.filter(username__iexact=name).first() or User(username=name)
    try:
        for new in (each for each in (team, user) if each.pk is None):
            if isinstance(new, User):
                new.set_unusable_password()
            new.full_clean()
            new.save()
    except ValidationError as error:
        raise InputError(f"{name} cannot be added to {team_name!r}. {error.messages[0]}") from error
    usual = Role.EDITOR if team.memberships.exists() else Role.OWNER
    given = {"role": role} if role else {}
    return team.memberships.update_or_create(user=user, defaults=given, create_defaults={"role": role or usual})[0]
