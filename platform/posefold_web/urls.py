from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from django.views.decorators.http import require_safe
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from posefold_web.actions import api as actions_api
from posefold_web.actions import views as actions
from posefold_web.annotations import api as annotations
from posefold_web.bin import views as bin_views
from posefold_web.datasets import api as datasets_api
from posefold_web.datasets import tus
from posefold_web.datasets import views as datasets
from posefold_web.runs import api as runs_api
from posefold_web.runs import curves, rig_api, rig_page
from posefold_web.runs import views as runs
from posefold_web.teams import api as teams_api
from posefold_web.teams import views as teams
from posefold_web.teams.access import ANYONE, needs


@needs(ANYONE)
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


@needs(ANYONE)
class Schema(SpectacularAPIView):
    pass


handler400, handler500 = "posefold_web.errors.handler400", "posefold_web.errors.handler500"

api = SimpleRouter(use_regex_path=False)
for prefix, viewset in {
    "account": teams_api.AccountViewSet,
    "teams": teams_api.TeamsViewSet,
    "members": teams_api.MemberViewSet,
    "invitations": teams_api.InvitationViewSet,
    "tokens": teams_api.TokenViewSet,
    "datasets": datasets_api.DatasetViewSet,
    "subjects": datasets_api.SubjectViewSet,
    "calibrations": datasets_api.CalibrationViewSet,
    "sequences": datasets_api.SequenceViewSet,
    "uploads": tus.UploadViewSet,
    "actions": actions_api.ActionViewSet,
    "methods": runs_api.MethodViewSet,
    "runs": runs_api.RunViewSet,
    "experiments": runs_api.ExperimentViewSet,
}.items():
    api.register(prefix, viewset, basename=f"api-{prefix.removesuffix('s')}")

urlpatterns = [
    path("healthz", health, name="health"),
    path("login/", teams.log_in, name="login"),
    path("logout/", teams.log_out, name="logout"),
    path("join/<str:token>/", teams.join, name="join"),
    path("password/<str:uidb64>/<str:token>/", teams.set_password, name="set-password"),
    path("account/", teams.account, name="account"),
    path("team/", teams.team, name="team"),
    path("", datasets.sequences, name="home"),
    path("datasets/<int:pk>/", datasets.sequences, name="dataset"),
    path("library/", datasets.library, name="library"),
    path("upload/", datasets.upload, name="upload"),
    path("sequences/<uuid:pk>/", runs.sequence_runs, name="sequence"),
    path("sequences/<uuid:pk>/upload/", datasets.draft, name="draft"),
    path("sequences/<uuid:pk>/inputs/", datasets.inputs, name="inputs"),
    path("sequences/<uuid:pk>/cameras/", rig_page.rig_page, name="rig"),
    path("sequences/<uuid:pk>/thumbnail.jpg", datasets.thumbnail, name="thumbnail"),
    path("sequences/<uuid:pk>/proxies/<int:camera>.mp4", datasets.proxy, name="proxy"),
    path("sequences/<uuid:pk>/proxies/<int:camera>/<int:number>.mp4", datasets.clip, name="clip"),
    path("demo/", runs.first_result, name="demo"),
    path("runs/", runs.all_runs, name="runs"),
    path("runs/compare/", runs.compare, name="compare"),
    path("runs/<uuid:pk>/", runs.run_page, name="run"),
    path("runs/<uuid:pk>/report/", runs.report, name="report"),
    path("experiments/", runs.experiments, name="experiments"),
    path("experiments/<uuid:pk>/", runs.experiment_page, name="experiment"),
    path("actions/", actions.actions, name="actions"),
    path("bin/", bin_views.bin_page, name="bin"),
    path("api/schema/", Schema.as_view(), name="schema"),
    path("api/docs/", needs(ANYONE)(TemplateView.as_view(template_name="api.html")), name="api-docs"),
    path("api/v1/sample/", runs_api.SampleView.as_view(), name="api-sample"),
    path("api/v1/bin/", bin_views.BinView.as_view(), name="api-bin"),
    path("api/v1/bin/<str:kind>/<str:pk>/restore/", bin_views.RestoreView.as_view(), name="api-bin-restore"),
    path("api/v1/sequences/<uuid:pk>/reference/", runs_api.ReferenceView.as_view(), name="api-reference"),
    path("api/v1/sequences/<uuid:pk>/annotations/", annotations.AnnotationsView.as_view(), name="api-annotations"),
    path("api/v1/sequences/<uuid:pk>/annotations/history/", annotations.HistoryView.as_view(), name="api-history"),
    path("api/v1/sequences/<uuid:pk>/annotations/file/", annotations.FileView.as_view(), name="api-annotations-file"),
    path("api/v1/sequences/<uuid:pk>/rig/", rig_api.RigView.as_view(), name="api-rig"),
    path("api/v1/runs/<uuid:pk>/curves/", curves.CurvesView.as_view(), name="api-run-curves"),
    path("api/v1/runs/<uuid:pk>/retrack/", annotations.RetrackView.as_view(), name="api-run-retrack"),
    path("api/v1/runs/<uuid:pk>/train/", annotations.TrainView.as_view(), name="api-run-train"),
    path("api/v1/", include(api.urls)),
]
handler404 = "posefold_web.not_found.not_found"
