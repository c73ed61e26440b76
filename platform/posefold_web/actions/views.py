from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from posefold.manifolds.action import built_in_actions
from posefold_web.actions.api import TRAINING_SUFFIXES
from posefold_web.actions.models import TrainedAction
from posefold_web.teams.access import TeamRequest


@require_safe
def actions(request: TeamRequest) -> HttpResponse:
    trained = TrainedAction.of(request.team).select_related("job")
    context = {"trained": trained, "built_in": built_in_actions(), "suffixes": TRAINING_SUFFIXES}
    return render(request, "actions/actions.html", context)
