"""Changing a saved sequence's inputs, while its runs keep the ones that they used."""

from typing import Any

from django.db import transaction
from django.db.models import Max
from django.dispatch import Signal
from django.http import Http404, HttpRequest

from posefold_web.datasets.models import EarlierInputs, Inputs, Sequence
from posefold_web.jobs import queue
from posefold_web.jobs.models import Job, Priority, Status
from posefold_web.teams.editing import Conflict

# With the `sequence`, and the same as it was `before`.
inputs_changed = Signal()
INPUT_FIELDS = [field.name for field in Inputs._meta.fields]
_STALE = "Its calibration, videos, offsets or rate have changed since this page was loaded. Load it again."


def require_version(sequence: Sequence, version: int | None) -> None:
    if version not in (None, sequence.rig_version):
        raise Conflict(_STALE)


@transaction.atomic
def store_inputs(sequence: Sequence, *more_fields: str) -> None:
    """Make those that have been set on it the present ones, and prepare its videos again."""
    before = Sequence.locked(sequence.pk)
    require_version(before, sequence.rig_version)
    copy_of(before, before).save()
    queue.end(Job.objects.filter(subject=sequence.pk, kind__in=["proxies", "rig"]), Status.CANCELLED)
    for name, value in fresh_version(sequence).items():
        setattr(sequence, name, value)
    sequence.job = queue.enqueue("proxies", sequence.pk, Priority.QUICK)
    sequence.rig_job = None if before.rig_job and before.rig_job.error else before.rig_job
    sequence.save(update_fields=[*INPUT_FIELDS, "calibration", "job", "rig_job", *more_fields])
    inputs_changed.send(Sequence, sequence=sequence, before=before)


def copy_of(inputs: Inputs, sequence: Sequence, **changes: Any) -> EarlierInputs:
    fields = {name: getattr(inputs, name) for name in INPUT_FIELDS} | {"calibration_toml": inputs.toml}
    return EarlierInputs(sequence=sequence, **fields | changes)


def fresh_version(sequence: Sequence) -> dict[str, Any]:
    """The fields of inputs from which nothing has been made yet."""
    version = 1 + max(sequence.rig_version, sequence.earlier_inputs.aggregate(last=Max("rig_version"))["last"] or 0)
    return {"rig_version": version, "proxy_folder": f"proxies-{version}", "proxies": None, "hashes": None, "rig": None}


def asked_for(sequence: Sequence, request: HttpRequest) -> Inputs:
    """Those of the `version` in the address, or else the present ones."""
    try:
        return sequence.inputs(int(request.GET.get("version", sequence.rig_version)))
    except (ValueError, EarlierInputs.DoesNotExist) as error:
        raise Http404 from error
