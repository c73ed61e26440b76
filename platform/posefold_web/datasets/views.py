from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.media import serve_file


def home(request: HttpRequest) -> HttpResponse:
    sequences = Sequence.visible_to(request.user).exclude(job=None).select_related("dataset", "calibration", "job")
    ordered = sequences.annotate(run_count=Count("runs")).order_by("-created")
    return render(request, "datasets/home.html", {"page": Paginator(ordered, 50).get_page(request.GET.get("page"))})


def upload(request: HttpRequest) -> HttpResponse:
    return render(request, "datasets/upload.html", {"datasets": Dataset.visible_to(request.user)})


def proxy(request: HttpRequest, pk: UUID, camera: int) -> HttpResponseBase:
    sequence = get_object_or_404(Sequence.visible_to(request.user), pk=pk)
    return serve_file(request, sequence.proxy_file(camera), "video/mp4")
