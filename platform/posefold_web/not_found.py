"""The page for an address that leads nowhere in this team, which offers the user's other team if it leads there."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.runs.models import Experiment, Run
from posefold_web.teams.models import TeamData

_BY_FIRST_FOLDER: dict[str, type[TeamData]] = {
    "datasets": Dataset,
    "sequences": Sequence,
    "runs": Run,
    "experiments": Experiment,
}


def not_found(request: Any, exception: Exception | None = None) -> HttpResponse:
    model = _BY_FIRST_FOLDER.get(request.path_info.split("/")[1])
    pk = request.resolver_match and request.resolver_match.kwargs.get("pk")
    context: dict[str, Any] = {}
    if model and pk:
        for team in (membership.team for membership in request.memberships):
            if model.with_binned(team).filter(pk=pk).exists():
                is_binned = not model.of(team).filter(pk=pk).exists()
                context = {"is_binned": is_binned} if team == request.team else {"other_team": team}
    return render(request, "404.html", context, status=404)
