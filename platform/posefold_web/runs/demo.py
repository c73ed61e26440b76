"""Sequences with a run of each, so that a new server has something to show."""

from typing import cast

from django.db import transaction

from posefold.data.notices import Notice, NoticeCode
from posefold.demo.kinds import Kind, make_demo
from posefold.demo.sample import CREDIT
from posefold.trackers.method import DEFAULT_METHOD, make_method
from posefold_web.datasets import saving
from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.jobs.claim import Claim
from posefold_web.jobs.models import Priority
from posefold_web.jobs.queue import enqueue
from posefold_web.runs.starting import RunRequest, start_run
from posefold_web.teams.models import Team

_NAMES = {
    "walk": "Walk in a circle",
    "one-camera": "The walk from one camera",
    "depth": "The walk in depth",
    "real": "Balancing on a beam",
}


@transaction.atomic
def load_demo() -> None:
    """The synthetic ones, unless one is there or in the bin."""
    if not Sequence.objects.filter(synthetic=True).exists():
        for kind in ("walk", "one-camera", "depth"):
            add_demo(Team.first(), kind)


@transaction.atomic
def add_demo(team: Team, kind: str) -> Sequence:
    if known := Sequence.of(team).filter(demo=kind).first():
        return known
    dataset, _ = Dataset.of(team).get_or_create(team=team, name="Demo")
    sequence = Sequence(dataset=dataset, name=_NAMES[kind], demo=kind, synthetic=kind != "real")
    if kind == "real":
        sequence.add_notices(Notice(NoticeCode.OTHER, CREDIT))
    # The first result is not kept waiting by the other two.
    sequence.job = enqueue("demo", sequence.pk, Priority.USUAL if kind in ("walk", "real") else Priority.SWEEP)
    sequence.save()
    return sequence


def make_and_track(claim: Claim) -> None:
    sequence = Sequence.objects.get(pk=claim.job.subject)
    fps = make_demo(cast(Kind, sequence.demo or "walk"), sequence.input_folder, claim.report)
    with claim.finishing():
        saving.save(sequence, fps=fps)
        start_run(sequence, None, RunRequest(make_method(DEFAULT_METHOD, {})))
