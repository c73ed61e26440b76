from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from posefold.manifolds.action import built_in_actions
from posefold_web.actions.forms import TrainingForm
from posefold_web.actions.models import TrainedAction
from posefold_web.media import serve_file
from posefold_web.teams.models import Team


def actions(request: HttpRequest) -> HttpResponse:
    team = Team.of(request.user)
    form = TrainingForm(team, request.POST, request.FILES) if request.method == "POST" else TrainingForm(team)
    if form.is_valid():
        form.start_training()
        return redirect("actions")
    trained = TrainedAction.visible_to(request.user).select_related("job")
    return render(request, "actions/actions.html", {"form": form, "trained": trained, "built_in": built_in_actions()})


def action_file(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    action = get_object_or_404(TrainedAction.visible_to(request.user), pk=pk)
    return serve_file(request, action.file, "application/octet-stream", download=True)
