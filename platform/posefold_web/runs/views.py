import mimetypes
from uuid import UUID

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from posefold.errors import InputError
from posefold.formats import track
from posefold.formats.trajectory import TRAJECTORY_FILE
from posefold_web.datasets.models import Sequence
from posefold_web.errors import explain
from posefold_web.jobs import queue
from posefold_web.jobs.models import Job, Status
from posefold_web.media import serve_file
from posefold_web.runs.forms import RunForm
from posefold_web.runs.models import Run
from posefold_web.runs.review import REVIEW_FILES, review_data
from posefold_web.runs.starting import start_run


def sequence_runs(request: HttpRequest, pk: UUID) -> HttpResponse:
    sequence = get_object_or_404(Sequence.visible_to(request.user).exclude(job=None), pk=pk)
    submitted = request.method == "POST" and bool(sequence.camera_names)
    form = RunForm(sequence, request.POST, request.FILES) if submitted else RunForm(sequence)
    if form.is_valid():
        try:
            return redirect(start_run(sequence, request.user, form.run_request()))
        except InputError as error:
            form.add_error(None, str(explain(error)))
    page = Paginator(sequence.runs.select_related("job__after", "author"), 50).get_page(request.GET.get("page"))
    return render(request, "runs/sequence.html", {"sequence": sequence, "form": form, "page": page})


def run_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = get_object_or_404(Run.visible_to(request.user), pk=pk)
    proxies = run.sequence.job
    if run.status == Status.DONE and not (proxies and proxies.unfinished):
        template, extra = ("runs/torus.html", [TRAJECTORY_FILE]) if run.is_torus else ("runs/review.html", [])
        return render(request, template, {"run": run, "review": review_data(run), "files": [*track.FILES, *extra]})
    return render(request, "runs/waiting.html", {"run": run})


@require_POST
def cancel_run(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = get_object_or_404(Run.visible_to(request.user), pk=pk)
    queue.end(Job.objects.filter(pk__in=[run.job.pk, run.current_job.pk]), Status.CANCELLED)
    return redirect(run)


def run_file(request: HttpRequest, pk: UUID, name: str) -> HttpResponseBase:
    run = get_object_or_404(Run.visible_to(request.user), pk=pk)
    if name not in (*track.FILES, TRAJECTORY_FILE, *REVIEW_FILES):
        raise Http404
    content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return serve_file(request, run.result_folder / name, content_type, download=True)
