"""Who is asking, in which team, and whether they may. Every request passes through here.

Reading takes a viewer and changing takes an editor, unless the view says otherwise with `needs`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from posefold_web.errors import is_api, refusal
from posefold_web.teams.models import ApiToken, Membership, Role, Team

TEAM_IN_SESSION = "team"
# Below the roles: anyone at all, and anyone who is logged in, with or without a team.
ANYONE, ANY_USER = "anyone", "any user"


class TeamRequest(HttpRequest):
    """As views get it, unless they need less than a role."""

    membership: Membership
    team: Team


@dataclass(frozen=True)
class _Needs:
    to_read: str = Role.VIEWER
    to_change: str = Role.EDITOR


def needs[View: Callable[..., Any]](to_read: str, to_change: str | None = None) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.needs = _Needs(to_read, to_change or to_read)  # type: ignore[attr-defined]
        return view

    return mark


class AccessMiddleware(MiddlewareMixin):
    def process_request(self, request: Any) -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        request.by_token = scheme.lower() == "bearer" and is_api(request)
        memberships = Membership.objects.select_related("team", "user").filter(user__is_active=True)
        if request.by_token:
            request.membership = memberships.filter(tokens__in=ApiToken.matching(token.strip())).first()
            request.user = request.membership and request.membership.user
        else:
            request.memberships = list(memberships.filter(user=request.user.pk)) if request.user.pk else []
            chosen = [m for m in request.memberships if m.team_id == request.session.get(TEAM_IN_SESSION)]
            request.membership = next(iter(chosen or request.memberships), None)
        request.team = request.membership and request.membership.team

    def process_view(self, request: Any, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        return turn_away(request, least_role(request, view))


def least_role(request: HttpRequest, view: Any) -> str:
    wanted = getattr(getattr(view, "cls", view), "needs", _Needs())
    return wanted.to_read if request.method in ("GET", "HEAD", "OPTIONS") else wanted.to_change


def turn_away(request: Any, least: str) -> HttpResponse | None:
    """The answer to someone who has less than that role, or None if they may go on."""
    if least == ANYONE:
        return None
    if not (request.user and request.user.is_authenticated):
        if not is_api(request):
            return redirect_to_login(request.get_full_path())
        response = refusal(request, 401, "Log in, or send a valid API token as `Authorization: Bearer TOKEN`.")
        response["WWW-Authenticate"] = "Bearer"
        return response
    if least == ANY_USER or (request.membership and request.membership.has_role(least)):
        return None
    detail = (
        f"This takes an {least}, and your role in {request.team} is {request.membership.role}. Ask an owner."
        if request.membership
        else "You are not in a team. Ask one of its owners for an invitation."
    )
    return refusal(request, 403, detail, title="Not allowed")
