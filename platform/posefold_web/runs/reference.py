"""Which motion a sequence's runs are measured against: the run marked last, or else the uploaded one."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from posefold.errors import InputError
from posefold.formats.run_folder import JOINTS_FILE
from posefold_web.data_folder import check_space
from posefold_web.datasets.models import Sequence
from posefold_web.jobs.models import UNFINISHED, Job, Priority, Status
from posefold_web.jobs.queue import enqueue, wake_workers
from posefold_web.runs.models import Run

_FEW_RUNS = 20


@transaction.atomic
def mark_as_reference(run: Run) -> None:
    if not run.files or run.is_torus:
        raise InputError("Only a finished run that has measured the joints can be the reference.")
    copy = run.sequence.copy_of_reference(run.pk)
    if not copy.exists():
        check_space()
        copy.parent.mkdir(exist_ok=True)
        Path(shutil.copy(run.result_folder / JOINTS_FILE, copy.with_suffix(".part"))).replace(copy)
    Run.objects.filter(pk=run.pk).update(marked=timezone.now())
    settle_reference(run.sequence_id)


@transaction.atomic
def unmark(sequence: Sequence, run: UUID | None) -> None:
    sequence.runs.filter(pk__in=[run] if run else []).update(marked=None)
    settle_reference(sequence.pk)


@transaction.atomic
def settle_reference(pk: UUID) -> None:
    """A run counts only while it is out of the bin."""
    sequence = Sequence.locked(pk)
    marked = sequence.runs.filter(marked__isnull=False, binned=None, experiment__binned=None)
    latest = marked.order_by("marked").values_list("pk", flat=True).last()
    if latest != sequence.reference_run:
        sequence.reference_run = latest
        sequence.save(update_fields=["reference_run"])
        score_all_again(sequence)


def score_all_again(sequence: Sequence) -> None:
    """Meanwhile they have no error, since it would be against the last reference."""
    finished = list(sequence.runs.filter(job__status=Status.DONE).values_list("pk", flat=True))
    sequence.runs.update(mean_error_mm=None, action_pct=None)
    for pk in finished:
        enqueue("score", pk, Priority.QUICK if len(finished) <= _FEW_RUNS else Priority.SWEEP)
    wake_workers(1)


def scorings_to_come(runs: Iterable[Run]) -> QuerySet[Job]:
    ids: Any = runs.values("pk") if isinstance(runs, QuerySet) else [run.pk for run in runs]
    return Job.objects.filter(kind="score", status__in=UNFINISHED, subject__in=ids)
