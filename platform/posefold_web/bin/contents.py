"""What a team has deleted: listing it, restoring it, and removing it for good."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from posefold_web.actions.models import TrainedAction
from posefold_web.data_folder import without_ballast
from posefold_web.datasets.models import Calibration, Dataset, Sequence, Subject
from posefold_web.jobs.models import Job, Leftover
from posefold_web.runs.models import Experiment, Run
from posefold_web.teams.models import Binnable, Team

# What holds something comes after it.
KINDS: dict[str, type[Binnable]] = {
    "run": Run,
    "experiment": Experiment,
    "sequence": Sequence,
    "dataset": Dataset,
    "action": TrainedAction,
    "subject": Subject,
    "calibration": Calibration,
}
MOST_LISTED = 200
# What is counted of the things that go with each kind.
_HELD = {
    "experiment": {"run": "runs"},
    "sequence": {"run": "runs"},
    "dataset": {"sequence": "sequences", "run": "sequences__runs"},
}


@dataclass(frozen=True)
class Item:
    kind: str
    id: str
    name: str
    binned: datetime
    holds: str


def binned(team: Team, kind: str) -> QuerySet[Any]:
    items: QuerySet[Any] = KINDS[kind].with_binned(team).filter(binned__isnull=False)
    return items.filter(lead=None) if kind == "run" else items


def contents(team: Team) -> list[Item]:
    """The latest of each kind."""
    items = []
    for kind in KINDS:
        counts = {
            f"{held}_count": Count(path, distinct=True, filter=Q(**{f"{path}__lead": None}) if held == "run" else None)
            for held, path in _HELD.get(kind, {}).items()
        }
        latest = binned(team, kind).annotate(**counts).order_by("-binned")
        latest = latest.select_related("sequence").defer("record") if kind == "run" else latest
        for each in latest[:MOST_LISTED]:
            holds = counted({held: getattr(each, f"{held}_count") for held in _HELD.get(kind, {})})
            items.append(Item(kind, str(each.pk), str(each), each.binned, holds))
    return sorted(items, key=attrgetter("binned"), reverse=True)


def counted(counts: dict[str, int]) -> str:
    return get_text_list([f"{count} {kind}{pluralize(count)}" for kind, count in counts.items() if count], "and")


@transaction.atomic
def restore(item: Binnable) -> None:
    """With whatever holds it, or it would stay out of sight."""
    for each in (item, *(attrgetter(path.replace("__", "."))(item) for path in item.parents)):
        if each and each.binned:
            each.restore()


@without_ballast()
def empty(team: Team, seen: list[dict[str, Any]] | None = None) -> None:
    """All of it, or only the items that were `seen`, and have not been out of the bin since."""
    with transaction.atomic():
        chosen = {kind: binned(team, kind) for kind in KINDS}
        if seen is not None:
            wanted = {(each["kind"], each["id"], each["binned"]) for each in seen}
            for kind, items in chosen.items():
                stored = items.select_for_update(of=["self"]).values_list("pk", "binned")
                chosen[kind] = items.filter(pk__in=[pk for pk, since in stored if (kind, str(pk), since) in wanted])
        for kind, model in KINDS.items():
            gone = Q(pk__in=chosen[kind].values("pk"))
            gone |= Q(lead__in=chosen[kind].values("pk")) if model is Run else Q()
            for parent in model.parents:
                gone |= Q(**{f"{parent}__in": chosen[parent.split("__")[-1]].values("pk")})
            # Further people go first, or their lead would take their rows and leave their files.
            rows = model.with_binned(team).filter(gone).order_by("-person_number" if model is Run else "pk")
            _remove(model, list(rows.values_list("pk", flat=True)))
    Leftover.remove_all()


def _remove(model: Any, ids: list[Any]) -> None:
    """Without its row, a running job loses its claim, and stops."""
    for first in range(0, len(ids), 500):
        batch = model._default_manager.filter(pk__in=ids[first : first + 500])
        Leftover.note([each.folder for each in batch.only("pk") if each.folder])
        jobs = list(batch.values_list("job", flat=True)) if hasattr(model, "job") else []
        batch.delete()
        Job.objects.filter(pk__in=jobs).delete()
