from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save

_PATH_FROM_RUN = {"run": "pk", "experiment": "experiment", "sequence": "sequence", "dataset": "sequence__dataset"}


class RunsConfig(AppConfig):
    name = "posefold_web.runs"

    def ready(self) -> None:
        post_save.connect(_cancel_what_is_binned)


def _cancel_what_is_binned(instance: Any, update_fields: frozenset[str] | None, **_: Any) -> None:
    """Datasets and sequences know nothing of runs, so this listens for them."""
    from posefold_web.runs.models import Run, cancel

    path = _PATH_FROM_RUN.get(instance._meta.model_name)
    if path and update_fields == {"binned"} and instance.binned:
        cancel(Run.objects.filter(**{path: instance.pk}))
