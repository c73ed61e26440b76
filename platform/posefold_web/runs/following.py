"""What runs do when something that they depend on changes. Datasets and sequences know nothing of runs."""

from typing import Any

from posefold_web.datasets.models import Sequence
from posefold_web.jobs.models import Leftover
from posefold_web.runs.models import Run, cancel
from posefold_web.runs.reference import score_all_again, settle_reference

_PATH_FROM_RUN = {"run": "pk", "experiment": "experiment", "sequence": "sequence", "dataset": "sequence__dataset"}


def follow_the_bin(instance: Any, update_fields: frozenset[str] | None, **_: Any) -> None:
    path = _PATH_FROM_RUN.get(instance._meta.model_name)
    if not (path and update_fields == {"binned"}):
        return
    runs = Run.objects.filter(**{path: instance.pk})
    if isinstance(instance, Run):
        instance.further_people.update(binned=instance.binned)
        runs |= instance.further_people.all()
    if instance.binned:
        cancel(runs)
    for sequence in set(runs.filter(marked__isnull=False).values_list("sequence", flat=True)):
        settle_reference(sequence)


def follow_new_inputs(sequence: Sequence, before: Sequence, **_: Any) -> None:
    used = {version for pair in sequence.runs.values_list("rig_version", "result_version") for version in pair}
    for unused in sequence.earlier_inputs.exclude(rig_version__in=[each for each in used if each is not None]):
        Leftover.note([unused.folder / unused.proxy_folder])
        unused.delete()
    if sequence.reference_file != before.reference_file:
        score_all_again(sequence)
