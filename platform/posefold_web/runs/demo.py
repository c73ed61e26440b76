"""A synthetic sequence and a run of it, so that a new server has something to show."""

from django.db import transaction

from posefold.trackers.method import DEFAULT_METHOD, make_method
from posefold_web.datasets import saving
from posefold_web.datasets.models import Dataset, Sequence
from posefold_web.jobs.claim import Claim
from posefold_web.jobs.queue import enqueue
from posefold_web.runs.starting import RunRequest, start_run
from posefold_web.teams.models import Team


@transaction.atomic
def load_demo() -> None:
    """Unless it is there, or in the bin."""
    if not Sequence.objects.filter(synthetic=True).exists():
        dataset, _ = Dataset.of(Team.first()).get_or_create(team=Team.first(), name="Demo")
        sequence = Sequence(dataset=dataset, name="Walk in a circle", synthetic=True)
        sequence.job = enqueue("demo", sequence.pk)
        sequence.save()


def render_and_track(claim: Claim) -> None:
    from posefold.demo.scene import render_demo  # brings in numba, which the web server does without

    sequence = Sequence.objects.get(pk=claim.job.subject)
    render_demo(sequence.input_folder, progress=claim.report)
    with claim.finishing():
        saving.save(sequence)
        start_run(sequence, None, RunRequest(make_method(DEFAULT_METHOD, {})))
