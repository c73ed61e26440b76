"""Queueing an experiment: every method, with every mix of the swept values, on every sequence of a dataset."""

from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from django.db import transaction

from posefold.errors import InputError
from posefold.trackers.method import installed_methods, make_method
from posefold_web.datasets.models import Sequence
from posefold_web.errors import explain
from posefold_web.jobs.queue import wake_workers
from posefold_web.runs.models import LARGEST_SEED, Experiment
from posefold_web.runs.starting import RunRequest, Sweep, start_run

MOST_RUNS = 1000


@transaction.atomic
def start_experiment(experiment: Experiment, *, actions: list[str], start_source: str) -> None:
    """A swept parameter applies to the methods that have it. `seed` can be swept too."""
    saved = Sequence.of(experiment.dataset.team).filter(dataset=experiment.dataset, frame_count__isnull=False)
    sequences = list(saved.select_related("dataset__team", "subject").order_by("created"))
    if not sequences:
        raise InputError(f"The dataset {experiment.dataset} has no saved sequence. Upload one first.")
    variants = _variants(experiment.methods, experiment.sweep, MOST_RUNS // len(sequences))
    experiment.save()
    sweep, skipped, started = Sweep(experiment), [], 0
    for sequence, variant in product(sequences, variants):
        try:
            request = replace(variant, actions=actions, start_source=start_source)
            start_run(sequence, experiment.author, request, sweep)
            started += 1
        except InputError as error:
            skipped.append(f"{variant.method.name} on {sequence}: {explain(error)}")
    if not started:
        raise InputError(f"Nothing could be run. {skipped[0]}")
    experiment.skipped = list(dict.fromkeys(skipped))
    experiment.save(update_fields=["skipped"])
    wake_workers(started)


def _variants(methods: list[str], sweep: dict[str, list[Any]], most: int) -> list[RunRequest]:
    fields = {name: [*type(make_method(name, {})).model_fields, "seed"] for name in methods}
    for parameter in sweep:
        if not any(parameter in own for own in fields.values()):
            owners = [name for name, method in installed_methods().items() if parameter in method.model_fields]
            hint = f"It belongs to {', '.join(owners)}." if owners else "Check its spelling."
            raise InputError(f"None of the chosen methods has a parameter {parameter}. {hint}")
    swept = {name: {key: values for key, values in sweep.items() if key in own} for name, own in fields.items()}
    if sum(prod(map(len, own.values())) for own in swept.values()) > most:
        raise InputError(f"That is over the limit of {MOST_RUNS} runs. Sweep fewer values, or a smaller dataset.")
    variants = []
    for name, own in swept.items():
        for values in product(*own.values()):
            parameters = dict(zip(own, values, strict=True))
            seed = str(parameters.pop("seed", 0))
            if not (seed.isascii() and seed.isdigit() and len(seed) < 11 and int(seed) <= LARGEST_SEED):
                raise InputError(f"{seed} is not a seed. Use whole numbers from 0 to {LARGEST_SEED}.")
            variants.append(RunRequest(make_method(name, parameters), seed=int(seed)))
    return list({(repr(each.method), each.seed): each for each in variants}.values())  # 1 and 1.0 are one setting
