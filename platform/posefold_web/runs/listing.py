"""Tables of runs: filtering, sorting, and what sets each run apart."""

import csv
from collections.abc import Iterable
from typing import Any

import django_filters
from django.db.models import F, Q, QuerySet
from django.http import HttpResponse

from posefold.trackers.method import installed_methods, parameter_text
from posefold_web.jobs.models import Status
from posefold_web.runs.models import GAIT_FIELDS, IMPORTED, Run, Tag

_SORTED_BY = {
    "created": "created",
    "sequence": "sequence__name",
    "method": "method",
    "author": "author__username",
    "mean_error_mm": "mean_error_mm",
    "action_pct": "action_pct",
    "seconds": "seconds",
    **{name: name for name in GAIT_FIELDS},
}


def for_listing(runs: QuerySet[Run]) -> QuerySet[Run]:
    joined = runs.select_related("job__after", "author", "sequence__subject").prefetch_related("tags")
    return joined.defer(
        "record", "person", "sequence__proxies", "sequence__layout", "sequence__rig", "sequence__subject__body"
    )


class RunFilter(django_filters.FilterSet):
    search = django_filters.CharFilter(
        method="_search", help_text="Words in its method, sequence, subject, author, notes or tags."
    )
    method = django_filters.CharFilter()
    status = django_filters.ChoiceFilter(choices=Status.choices, method="_status")
    tag = django_filters.CharFilter("tags__name")
    sequence, experiment = django_filters.UUIDFilter(), django_filters.UUIDFilter()
    dataset = django_filters.NumberFilter("sequence__dataset", min_value=0, max_value=2**62)
    subject = django_filters.NumberFilter("sequence__subject", min_value=0, max_value=2**62)
    ordering = django_filters.ChoiceFilter(
        choices=[(sign + key, sign + key) for key in _SORTED_BY for sign in ("", "-")], method="_sort"
    )

    def _search(self, runs: QuerySet[Run], _: str, text: str) -> QuerySet[Run]:
        for word in text.split()[:10]:
            found = Q(pk__in=Tag.objects.filter(name__icontains=word).values("run"))
            for path in ("method", "sequence__name", "sequence__subject__name", "author__username", "notes"):
                found |= Q(**{f"{path}__icontains": word})
            runs = runs.filter(found)
        return runs

    def _status(self, runs: QuerySet[Run], _: str, status: str) -> QuerySet[Run]:
        on_its_hull = Q(job__status=Status.QUEUED, job__after__status=Status.RUNNING)
        own = Q(job__status=status)
        return runs.filter(own | on_its_hull if status == Status.RUNNING else own & ~on_its_hull)

    def _sort(self, runs: QuerySet[Run], _: str, key: str) -> QuerySet[Run]:
        value = F(_SORTED_BY[key.removeprefix("-")])
        return runs.order_by((value.desc if key.startswith("-") else value.asc)(nulls_last=True), "-created")


def changed_parameters(run: Run) -> dict[str, str]:
    """Those that are not the method's defaults, or its preset's."""
    method = installed_methods().get(run.method)
    usual = (
        method.defaults(depth=run.sequence.is_depth, thesis=run.parameters.get("preset") == "thesis") if method else {}
    )
    given = {} if run.method == IMPORTED else run.parameters
    changed = {
        name: parameter_text(value)
        for name, value in given.items()
        if (tuple(value) if isinstance(value, list) else value) != usual.get(name)
    }
    return changed | ({"seed": str(run.seed)} if run.seed else {})


def variant_of(run: Run) -> str:
    return " ".join([run.label, *(f"{name}={value}" for name, value in changed_parameters(run).items())])


def settings_of(run: Run) -> dict[str, str]:
    """All that could make two runs differ."""
    record, person = run.record or {}, run.person or {}
    return {
        "sequence": run.sequence.name,
        "method": run.label,
        **{name: parameter_text(value) for name, value in run.parameters.items()},
        "actions": ", ".join(run.actions),
        "cameras": ", ".join(run.cameras or run.sequence.camera_names),
        "frames": run.range_text or "all",
        "start": run.start_file_name or run.start_source,
        "height_mm": f"{person['height_mm']:g}" if person.get("height_mm") else "",
        "body": "the subject's" if person.get("lengths_mm") else "fitted",
        "seed": str(run.seed),
        "corrections": str(len(run.corrections or []) or ""),
        "frames redone": ", ".join(f"{start}:{stop}" for start, stop in record.get("retracked_frames", [])),
        "version": record.get("version", ""),
        **{f"hash of {name}": digest[:12] for name, digest in record.get("inputs", {}).items()},
    }


def as_csv(runs: Iterable[Run]) -> HttpResponse:
    rows = [
        {
            "id": run.pk,
            "created": run.created.isoformat(timespec="seconds"),
            "author": run.author and run.author.username,
            "sequence": run.sequence.name,
            "subject": run.sequence.subject and run.sequence.subject.name,
            "method": run.label,
            "status": run.status,
            **{
                name: getattr(run, name)
                for name in ("mean_error_mm", "action_pct", "seconds", *GAIT_FIELDS, "seed", "notes")
            },
            "actions": " ".join(run.actions),
            "tags": ", ".join(tag.name for tag in run.tags.all()),
            **{f"parameter.{name}": parameter_text(value) for name, value in run.parameters.items()},
        }
        for run in runs
    ]
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8")  # the mark tells Excel that it is UTF-8
    response.headers["Content-Disposition"] = 'attachment; filename="runs.csv"'
    table = csv.DictWriter(response, list(dict.fromkeys(name for row in rows for name in row)) or ["id"])
    table.writeheader()
    table.writerows({name: _not_a_formula(value) for name, value in row.items()} for row in rows)
    return response


def _not_a_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
