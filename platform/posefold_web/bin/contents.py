"""What a team has deleted: listing it, restoring it, and removing it for good."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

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
_MOST_LISTED = 200


@dataclass(frozen=True)
class Item:
    kind: str
    id: str
    name: str
    binned: datetime | None


def binned(team: Team, kind: str) -> QuerySet[Any]:
    return KINDS[kind].with_binned(team).filter(binned__isnull=False)


def contents(team: Team) -> list[Item]:
    """The latest of each kind."""
    items = []
    for kind in KINDS:
        latest = binned(team, kind).order_by("-binned")
        latest = latest.select_related("sequence").defer("record") if kind == "run" else latest
        items += [Item(kind, str(each.pk), str(each), each.binned) for each in latest[:_MOST_LISTED]]
    return sorted(items, key=attrgetter("binned"), reverse=True)


@transaction.atomic
def restore(item: Binnable) -> None:
    """With whatever holds it, or it would stay out of sight."""
    for each in (item, *(attrgetter(path.replace("__", "."))(item) for path in item.parents)):
        if each and each.binned:
            each.restore()


@without_ballast()
def empty(team: Team) -> None:
    with transaction.atomic():
        for model in KINDS.values():
            gone = Q(binned__isnull=False)
            for parent in model.parents:
                gone |= Q(**{f"{parent}__binned__isnull": False})
            _remove(model, list(model.with_binned(team).filter(gone).values_list("pk", flat=True)))
    Leftover.remove_all()


def _remove(model: Any, ids: list[Any]) -> None:
    """Without its row, a running job loses its claim, and stops."""
    for first in range(0, len(ids), 500):
        batch = model._default_manager.filter(pk__in=ids[first : first + 500])
        Leftover.note([each.folder for each in batch.only("pk") if each.folder])
        jobs = list(batch.values_list("job", flat=True)) if hasattr(model, "job") else []
        batch.delete()
        Job.objects.filter(pk__in=jobs).delete()
