from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from rest_framework.routers import SimpleRouter

from posefold_web.actions import views as actions
from posefold_web.datasets import views as datasets
from posefold_web.datasets.api import SequenceViewSet
from posefold_web.runs import views as runs
from posefold_web.runs.api import RunViewSet
from posefold_web.teams import views as teams


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})


api = SimpleRouter(use_regex_path=False)
api.register("sequences", SequenceViewSet, basename="api-sequence")
api.register("runs", RunViewSet, basename="api-run")

urlpatterns = [
    path("healthz", health),
    path("login/", auth.LoginView.as_view(template_name="teams/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("join/<str:token>/", teams.join, name="join"),
    path("", datasets.home, name="home"),
    path("upload/", datasets.upload, name="upload"),
    path("sequences/<uuid:pk>/", runs.sequence_runs, name="sequence"),
    path("sequences/<uuid:pk>/proxies/<int:camera>.mp4", datasets.proxy, name="proxy"),
    path("runs/<uuid:pk>/", runs.run_page, name="run"),
    path("runs/<uuid:pk>/cancel/", runs.cancel_run, name="cancel-run"),
    path("runs/<uuid:pk>/files/<str:name>", runs.run_file, name="run-file"),
    path("actions/", actions.actions, name="actions"),
    path("actions/<uuid:pk>/file", actions.action_file, name="action-file"),
    path("api/v1/", include(api.urls)),
]
