from contextlib import closing
from typing import Any
from uuid import UUID

import cv2
from django.core.paginator import Paginator
from django.db.models import Count, F, OuterRef, Q, Subquery
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from posefold.errors import InputError
from posefold.formats.layout import KINDS
from posefold.formats.video.depth import Depth, holds_depth
from posefold.formats.video.footage import open_footage, size_within
from posefold_web.datasets import pairing, receiving
from posefold_web.datasets.api import SequenceFilter
from posefold_web.datasets.models import Calibration, Dataset, Sequence, Subject
from posefold_web.datasets.proxies import clip_file
from posefold_web.datasets.saving import stated_fps
from posefold_web.datasets.versions import asked_for
from posefold_web.errors import explain
from posefold_web.media import serve_file
from posefold_web.teams.access import TeamRequest, needs
from posefold_web.teams.models import Role

_THUMBNAIL_PX = 320
_SEQUENCES_ON_A_PAGE = 24


@require_safe
def sequences(request: TeamRequest, pk: int | None = None) -> HttpResponse:
    """The team's, or one dataset's."""
    datasets = Dataset.of(request.team)
    dataset = pk is not None and get_object_or_404(datasets, pk=pk)
    shown = SequenceFilter(request.GET, Sequence.of(request.team).filter(Q(dataset=dataset) if dataset else Q())).qs
    page = Paginator(shown.select_related("dataset", "subject", "job"), _SEQUENCES_ON_A_PAGE)
    latest = Sequence.objects.filter(dataset=OuterRef("pk"), binned=None, proxies__isnull=False).values("pk")[:1]
    context = {
        "dataset": dataset,
        "datasets": datasets.annotate(
            size=Count("sequences", filter=Q(sequences__binned=None)), cover=Subquery(latest)
        ).order_by("name"),
        "page": page.get_page(request.GET.get("page")),
        "offers_sample": not Sequence.of(request.team).filter(synthetic=False).exists(),
    }
    return render(request, "datasets/sequences.html", context)


@needs(Role.EDITOR)
@require_safe
def upload(request: TeamRequest) -> HttpResponse:
    return render(request, "datasets/upload.html", names_to_offer(request))


def names_to_offer(request: TeamRequest) -> dict[str, Any]:
    return {"datasets": Dataset.of(request.team), "subjects": Subject.of(request.team)}


@require_safe
def draft(request: TeamRequest, pk: UUID) -> HttpResponse:
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    return _check_page(request, sequence) if sequence.is_draft else redirect(sequence)


@require_safe
def inputs(request: TeamRequest, pk: UUID) -> HttpResponse:
    """The same page, for replacing what a saved sequence has."""
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    return _check_page(request, sequence) if sequence.saved else redirect(sequence)


def _check_page(request: TeamRequest, sequence: Sequence) -> HttpResponse:
    """`calibration` in the address is `kept:ID`, `file:PATH` or `none`."""
    kept = {f"kept:{calibration.pk}": calibration for calibration in Calibration.of(request.team)}
    context: dict[str, Any] = {"sequence": sequence, "kinds": KINDS, "unfinished": receiving.unfinished(sequence, 21)}
    found, rig = pairing.Found(sequence.input_folder), []
    try:
        found = pairing.find_files(sequence)
        usual = not request.GET.get("calibration") and found.usual_calibration()
        present = f"kept:{sequence.calibration_id}" if sequence.calibration_id else "none"
        choice = request.GET.get("calibration") or (f"file:{usual}" if usual else present)
        file = choice.removeprefix("file:") if choice.startswith("file:") else ""
        context |= {"choice": choice, "calibration": kept.get(choice), "calibration_file": file}
        rig = found.rig(kept.get(choice), file)
    except InputError as error:
        context["problem"] = explain(error)
    context["choices"] = {
        **{f"file:{path}": f"Uploaded: {path}" for path in found.calibrations},
        **{key: f"Kept: {calibration} ({', '.join(calibration.camera_names)})" for key, calibration in kept.items()},
        "none": "None",
    }
    context |= {"cameras": [camera.name for camera in rig], "proposals": pairing.propose(found, rig), "found": found}
    context |= {"unused": list(found.unused.items()), "stated_fps": stated_fps(sequence) if sequence.saved else None}
    return render(request, "datasets/draft.html", context)


@require_safe
def library(request: TeamRequest) -> HttpResponse:
    count = Count("sequences", filter=Q(sequences__binned=None))
    self_calibrated = Sequence.of(request.team).filter(calibration__found_from=F("pk"))
    self_calibrated = self_calibrated.select_related("subject", "calibration")
    context = {
        "subjects": Subject.of(request.team).annotate(size=count).order_by("name"),
        "calibrations": Calibration.of(request.team).annotate(size=count).defer("toml").order_by("-pk"),
        "misscaled": [each for each in self_calibrated if each.is_scaled_by_another_height],
    }
    return render(request, "datasets/library.html", context)


@require_safe
def proxy(request: TeamRequest, pk: UUID, camera: int) -> HttpResponseBase:
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    return serve_file(request, asked_for(sequence, request).proxy_file(camera), "video/mp4")


@require_safe
def clip(request: TeamRequest, pk: UUID, camera: int, number: int) -> HttpResponseBase:
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    if not (sequence.saved and (path := clip_file(asked_for(sequence, request), camera, number))):
        raise Http404
    return serve_file(request, path, "video/mp4")


@require_safe
def thumbnail(request: TeamRequest, pk: UUID) -> HttpResponse:
    """The first picture of its first proxy or, with `path`, of an uploaded recording."""
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    source = sequence.proxy_file(0)
    if "path" in request.GET:
        found = pairing.find_files(sequence)
        source = next((e.path for e in found.entries if found.relative(e.path) == request.GET["path"]), source)
    if not source.exists():
        raise Http404
    footage = Depth.open(source) if holds_depth(source) else open_footage(source)
    with closing(picture for picture in footage.frames(size_within(footage.size, _THUMBNAIL_PX))) as pictures:
        jpeg = cv2.imencode(".jpg", next(pictures))[1].tobytes()
    caching = "no-store" if "path" in request.GET else "private, max-age=86400"
    return HttpResponse(jpeg, content_type="image/jpeg", headers={"Cache-Control": caching})
