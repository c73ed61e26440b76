from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.forms import UUIDField, ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from posefold.data.notices import NoticeCode
from posefold.data.record import notices_of
from posefold.errors import InputError
from posefold.trackers.method import installed_methods
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.datasets.proxies import coming_proxies
from posefold_web.datasets.views import names_to_offer
from posefold_web.errors import explain
from posefold_web.jobs.models import UNFINISHED, Job, Status
from posefold_web.paging import IdsFirstPaginator
from posefold_web.runs import listing
from posefold_web.runs.colours import colour_of
from posefold_web.runs.exporting import gait_sections, overlay_job
from posefold_web.runs.forms import RunForm
from posefold_web.runs.models import IMPORTED, Experiment, Run
from posefold_web.runs.reference import scorings_to_come
from posefold_web.runs.review_page import EVALUATION_FILE, MOST_RUNS, file_address, is_reviewable, review_data
from posefold_web.runs.rig_page import plan_of
from posefold_web.runs.starting import start_run
from posefold_web.runs.summary import summarise
from posefold_web.teams.access import TeamRequest

_MOST_COMPARED = 8


@require_http_methods(["GET", "HEAD", "POST"])
def sequence_runs(request: TeamRequest, pk: UUID) -> HttpResponse:
    """With `clone` in the address, the form starts from that run."""
    sequence = get_object_or_404(Sequence.of(request.team), pk=pk)
    if sequence.is_draft:
        return redirect(sequence)
    runs = Run.listed(request.team).filter(sequence=sequence)
    clonable = runs.exclude(method=IMPORTED).filter(corrections__isnull=True, edit__isnull=True)
    source = clonable.filter(pk__in=_ids(request, "clone")).first()
    form = RunForm(sequence, source, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if "frames" in request.GET:
        form.initial["frames"] = request.GET["frames"]
    if form.is_valid():
        try:
            return redirect(start_run(sequence, request.user, form.run_request()))
        except InputError as error:
            form.add_error(None, str(explain(error)))
    context = {
        "sequence": sequence,
        "form": form,
        "source": source,
        "scope": f"sequence={pk}",
        "plan": plan_of(sequence),
        "reference_run": sequence.reference_run and Run.of(request.team).filter(pk=sequence.reference_run).first(),
    }
    return render(request, "runs/sequence.html", context | _table(request, runs) | names_to_offer(request))


@require_safe
def first_result(request: TeamRequest) -> HttpResponse:
    """Where a new server's link leads: to the demo's run, as soon as it has one."""
    sequence = Sequence.of(request.team).filter(demo="walk").first()
    if run := Run.listed(request.team).filter(sequence=sequence).last():
        return redirect(run)
    if sequence and sequence.job and sequence.job.unfinished:
        return render(request, "runs/demo.html", {"job": sequence.job})
    return redirect(sequence or "home")


@require_safe
def all_runs(request: TeamRequest) -> HttpResponse:
    return render(request, "runs/runs.html", _table(request, Run.of(request.team)))


@require_safe
def run_page(request: TeamRequest, pk: UUID) -> HttpResponse:
    """Each `with` in the address is another run of the sequence to show beside it."""
    run = get_object_or_404(Run.of(request.team), pk=pk)
    scoring = Job.objects.filter(kind="score", subject=run.pk).order_by("pk").last()
    coming = coming_proxies(run.inputs) if run.files else None
    others = Run.of(request.team).filter(sequence=run.sequence, job__status=Status.DONE)
    # A run of other cameras or another clock would not lie on these videos.
    versions = [run.sequence, *run.sequence.earlier_inputs.all()]
    others = others.filter(result_version__in=[v.rig_version for v in versions if v.has_the_room_of(run.inputs)])
    others = others.exclude(pk=pk).exclude(method="torus")
    order = _ids(request, "with")
    beside = sorted(filter(is_reviewable, others.filter(pk__in=order)), key=lambda each: order.index(each.pk))
    runs = [run] if run.is_torus else [run, *beside][:MOST_RUNS]
    videos = None if coming or run.inputs.proxies else run.sequence.job
    waiting = [
        job for job in (run.current_job, videos, scorings_to_come(runs + run.people).first()) if job and job.unfinished
    ]
    context: dict[str, Any] = {"run": run, "settings": listing.settings_of(run)}
    if waiting or not is_reviewable(run):
        failed = scoring if run.files else run.job
        return render(request, "runs/waiting.html", context | {"job": waiting[0] if waiting else failed})
    context |= {
        "runs": runs,
        "not_shown": len({pk, *order}) - len(runs),
        "others": others.exclude(pk__in=[*order, *(each.pk for each in run.people)]).defer("record")[:50]
        if len(runs) < MOST_RUNS
        else [],
        "review": review_data(runs, request.membership, coming),
        "gaits": gait_sections(run),
        "saw_others": run.record and any(each.code is NoticeCode.OTHER_PEOPLE for each in notices_of(run.record)),
        **names_to_offer(request),
    }
    return render(request, "runs/torus.html" if run.is_torus else "runs/review.html", context)


@require_safe
def report(request: TeamRequest, pk: UUID) -> HttpResponse:
    run = get_object_or_404(Run.of(request.team), pk=pk, job__status=Status.DONE)
    context = {
        "run": run,
        "gaits": gait_sections(run),
        "overlay": overlay_job(run),
        "has_overlay": run.overlay_file.is_file(),
    }
    return render(request, "runs/report.html", context)


@require_safe
def compare(request: TeamRequest) -> HttpResponse:
    chosen = Run.of(request.team).filter(pk__in=_ids(request, "run")).select_related("sequence", "job__after")
    runs = list(chosen)
    colours = [colour_of(index) for index in range(len(runs))]
    several = len({run.sequence_id for run in runs}) > 1
    in_one_room = not several and all(run.inputs.has_the_room_of(runs[0].inputs) for run in runs)
    settings = [listing.settings_of(run) for run in runs]
    rows = {name: [own.get(name, "") for own in settings] for own in settings for name in own}
    # A parameter that only some of the methods have, and alike, says less than one that was set otherwise.
    rows = dict(sorted(rows.items(), key=lambda row: len(set(row[1]) - {""}) < 2))
    context = {
        "runs": runs,
        "left_out": len(set(request.GET.getlist("run"))) - len(runs),
        "most": _MOST_COMPARED,
        "one_sequence": len(runs) > 1 and in_one_room,
        "coloured": list(zip(runs, colours, strict=True)),
        "waiting": any(run.job.unfinished for run in runs) or scorings_to_come(runs).exists(),
        "differing": [(name, list(zip(runs, own, strict=True))) for name, own in rows.items() if len(set(own)) > 1],
        "shared": {name: values[0] for name, values in rows.items() if len(set(values)) == 1 and values[0]},
        "curves": [
            _curve(run, listing.variant_of(run) + f" on {run.sequence}" * several, colour)
            for run, colour in zip(runs, colours, strict=True)
            if run.mean_error_mm is not None
        ],
    }
    return render(request, "runs/compare.html", context)


@require_safe
def experiments(request: TeamRequest) -> HttpResponse:
    page = Paginator(Experiment.of(request.team).select_related("dataset", "author"), 50).get_page(
        request.GET.get("page")
    )
    counts = Run.objects.filter(experiment__in=list(page), binned=None, lead=None).values("experiment").order_by()
    counts = counts.annotate(runs=Count("pk"), waiting=Count("pk", filter=Q(job__status__in=UNFINISHED)))
    by_experiment = {row["experiment"]: row for row in counts}
    methods = installed_methods()
    context = {
        "page": page,
        "rows": [(experiment, by_experiment.get(experiment.pk)) for experiment in page],
        "datasets": Dataset.of(request.team),
        "methods": methods,
        "parameters": sorted({name for method in methods.values() for name in method.model_fields}),
        "actions": TrainedAction.names_for(request.team),
    }
    return render(request, "runs/experiments.html", context)


@require_safe
def experiment_page(request: TeamRequest, pk: UUID) -> HttpResponse:
    experiment = get_object_or_404(Experiment.of(request.team), pk=pk)
    runs = Run.listed(request.team).filter(experiment=experiment)
    rows = summarise(experiment)
    measured = {row.label: [run for run in row.done if run.mean_error_mm is not None] for row in rows}
    sequences = Sequence.objects.filter(pk__in={run.sequence_id for own in measured.values() for run in own})
    sequences = sequences.order_by("created").only("name")
    plotted = sequences.filter(pk__in=_ids(request, "plot")).first() or sequences.first()
    firsts = [
        (run, row)
        for row in sorted(rows, key=lambda row: row.mean_mm or 0)
        if (run := next((each for each in measured[row.label] if plotted and each.sequence_id == plotted.pk), None))
    ]
    context = {
        "experiment": experiment,
        "scope": f"experiment={pk}",
        "waiting": runs.filter(job__status__in=UNFINISHED).count() + scorings_to_come(runs).count(),
        "rows": rows,
        "points": [
            {"label": row.label, "colour": row.colour, "points": list(map(_time_and_error, measured[row.label]))}
            for row in rows
            if measured[row.label]
        ],
        "plottable": sequences,
        "plotted": plotted,
        "curves": [_curve(Run.objects.get(pk=run.pk), row.label, row.colour) for run, row in firsts[:_MOST_COMPARED]],
    }
    return render(request, "runs/experiment.html", context | _table(request, runs))


def _time_and_error(run: Run) -> tuple[float, float | None]:
    return round(1000 * (run.seconds or 0) / max(run.frame_count, 1), 3), run.mean_error_mm


def _table(request: TeamRequest, runs: QuerySet[Run]) -> dict[str, Any]:
    filtered = listing.RunFilter(request.GET, listing.for_listing(runs)).qs
    page = IdsFirstPaginator(filtered, 50).get_page(request.GET.get("page"))
    has_gait = any(run.cadence_steps_per_min for run in page)
    return {
        "page": page,
        "has_gait": has_gait,
        "being_scored": set(scorings_to_come(page).values_list("subject", flat=True)),
        "method_names": [*installed_methods(), IMPORTED],
        "statuses": Status.values,
    }


def _curve(run: Run, label: str, colour: str) -> dict[str, Any]:
    """Where the page finds its error by frame."""
    return {"label": label, "colour": colour, "evaluation": file_address(run, EVALUATION_FILE), "fps": run.inputs.fps}


def _ids(request: TeamRequest, key: str) -> list[UUID]:
    try:
        return [UUIDField().clean(text) for text in request.GET.getlist(key)[:_MOST_COMPARED]]
    except ValidationError as error:
        raise Http404 from error
