"""Tables of runs: filtering, sorting, and what sets each run apart."""

import re
from collections.abc import Iterable
from typing import Any

import django_filters
from django.db.models import Case, F, Prefetch, Q, QuerySet, When
from django.db.models.functions import Coalesce, Floor, Least

from posefold.trackers.method import installed_methods, parameter_text
from posefold_web.jobs.models import Status
from posefold_web.runs.models import COVERAGE_BAND_PCT, GAIT_FIELDS, IMPORTED, Run, Tag

_SORTED_BY = {
    "created": "created",
    "sequence": "sequence__name",
    "method": "method",
    "author": "author__username",
    "mean_error_mm": "mean_error_mm",
    "coverage_pct": "coverage_pct",
    "action_pct": "action_pct",
    "seconds": "seconds",
    **{name: name for name in GAIT_FIELDS},
}
_SEARCHED = (
    "method", "parameters__tracker", "parameters__file", "notes", "author__username", "experiment__name",
    "sequence__name", "sequence__dataset__name", "sequence__subject__name", "own_subject__name",
)  # fmt: skip
# An error over a part, or one that is only body-centred, is not ranked with the rest.
_LIKE_WITH_LIKE = [
    Case(When(mean_error_mm=None, then=2), When(method="torus", then=1), default=0),
    Floor(Least(Coalesce("coverage_pct", 100.0), 100.0 - COVERAGE_BAND_PCT) / COVERAGE_BAND_PCT).desc(),
]


def for_listing(runs: QuerySet[Run]) -> QuerySet[Run]:
    joined = runs.select_related("job__after", "author", "sequence__subject", "own_subject")
    joined = joined.prefetch_related("tags", Prefetch("further_people", Run.objects.defer("record", "person")))
    return joined.defer(
        "record", "person", "sequence__proxies", "sequence__layout", "sequence__rig", "sequence__subject__body"
    )


class RunFilter(django_filters.FilterSet):
    search = django_filters.CharFilter(
        method="_search", help_text="Words in its method, tags or notes, or in the name of anything that it is of."
    )
    method = django_filters.CharFilter()
    status = django_filters.ChoiceFilter(choices=Status.choices, method="_status")
    tag = django_filters.CharFilter("tags__name")
    sequence, experiment = django_filters.UUIDFilter(), django_filters.UUIDFilter()
    dataset = django_filters.NumberFilter("sequence__dataset", min_value=0, max_value=2**62)
    subject = django_filters.NumberFilter(
        method="_subject", min_value=0, max_value=2**62, help_text="Only with this are further people listed."
    )
    ordering = django_filters.ChoiceFilter(
        choices=[(sign + key, sign + key) for key in _SORTED_BY for sign in ("", "-")], method="_sort"
    )

    def filter_queryset(self, runs: QuerySet[Run]) -> QuerySet[Run]:
        has_a_subject = self.form.cleaned_data.get("subject") is not None
        filtered: QuerySet[Run] = super().filter_queryset(runs if has_a_subject else runs.filter(lead=None))
        return filtered

    def _subject(self, runs: QuerySet[Run], _: str, subject: int) -> QuerySet[Run]:
        return runs.filter(Q(named=False, sequence__subject=subject) | Q(named=True, own_subject=subject))

    def _search(self, runs: QuerySet[Run], _: str, text: str) -> QuerySet[Run]:
        for word in text.split()[:10]:
            found = Q(pk__in=Tag.objects.filter(name__icontains=word).values("run"))
            for path in _SEARCHED:
                found |= Q(**{f"{path}__icontains": word})
            found |= Q(pk__in=Run.objects.filter(own_subject__name__icontains=word).values("lead"))
            if number := re.fullmatch(r"#([0-9]{1,9})", word):
                found |= Q(number=number[1])
            runs = runs.filter(found)
        return runs

    def _status(self, runs: QuerySet[Run], _: str, status: str) -> QuerySet[Run]:
        on_its_hull = Q(job__status=Status.QUEUED, job__after__status=Status.RUNNING)
        own = Q(job__status=status)
        return runs.filter(own | on_its_hull if status == Status.RUNNING else own & ~on_its_hull)

    def _sort(self, runs: QuerySet[Run], _: str, key: str) -> QuerySet[Run]:
        value = F(_SORTED_BY[key.removeprefix("-")])
        order = (value.desc if key.startswith("-") else value.asc)(nulls_last=True)
        return runs.order_by(*_LIKE_WITH_LIKE if key.endswith("mean_error_mm") else (), order, "-created")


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
    return " ".join([run.title, *(f"{name}={value}" for name, value in changed_parameters(run).items())])


def settings_of(run: Run) -> dict[str, str]:
    """All that could make two runs differ."""
    record, person = run.record or {}, run.person or {}
    return {
        "sequence": run.sequence.name,
        "method": run.label,
        **{name: parameter_text(value).replace(",", ", ") for name, value in run.parameters.items()},
        "actions": ", ".join(run.actions),
        "cameras": ", ".join(run.cameras or run.inputs.camera_names),
        "frames": run.range_text or "all",
        "frames a second": f"{run.inputs.fps:g}",
        "offsets, s": ", ".join(f"{name} {s:g}" for name, s in run.inputs.offsets_s.items() if s),
        "start": run.start_file_name or run.start_source,
        "height_mm": f"{person['height_mm']:g}" if person.get("height_mm") else "",
        "body": "the subject's" if person.get("lengths_mm") else "fitted",
        "seed": str(run.seed),
        "corrections": str(len(run.corrections or []) or ""),
        "frames redone": ", ".join(f"{start}:{stop}" for start, stop in record.get("retracked_frames", [])),
        "version": record.get("version", ""),
        **{f"hash of {name}": digest[:12] for name, digest in record.get("inputs", {}).items()},
    }


def csv_rows(runs: Iterable[Run]) -> list[dict[str, Any]]:
    return [
        {
            "id": run.pk,
            "created": run.created.isoformat(timespec="seconds"),
            "author": run.author and run.author.username,
            "sequence": run.sequence.name,
            "subject": run.subject and run.subject.name,
            "method": run.label,
            "status": run.status,
            **{
                name: getattr(run, name)
                for name in ("mean_error_mm", "action_pct", "seconds", *GAIT_FIELDS, "seed", "notes")
            },
            "actions": " ".join(run.actions),
            "tags": ", ".join(tag.name for tag in run.tags.all()),
            "number": run.number,
            "coverage_pct": run.coverage_pct,
            "person": run.person_number,
            **{f"parameter.{name}": parameter_text(value) for name, value in run.parameters.items()},
        }
        for run in runs
    ]
